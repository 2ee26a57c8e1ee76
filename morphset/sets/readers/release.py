"""A sealed release, of a dataset or of a table."""

from pathlib import Path

from morphset.manifests.protocols.mask_matrix import MaskMatrix
from morphset.manifests.protocols.specs import HEADLINE
from morphset.sets.attacks import disguises
from morphset.sets.readers.records import Describer, resolve_own
from morphset.sets.release import open_table_truth, open_truth, read_public_list, read_release
from morphset.sets.trial import Trial
from morphset.sets.trial_set import ALL, TrialSet
from morphset.support.errors import MorphsetError, unknown


class ReleaseSet(TrialSet):
    origin = "release"

    def __init__(self, path: Path, key: Path | None) -> None:
        """Without the key, its trials have no labels."""
        release = read_release(path)
        self.root = path.absolute()
        self.path = path.resolve()
        self.sha256 = release.commitment
        self.sealed = "hosted" if release.hosted else "public"
        self.has_answers = key is not None
        self.kind = release.table or "morphs"
        self.protocols = release.protocols
        self.reading = [f"Read {path} as a sealed release, {'with' if key else 'without'} its key."]
        self._is_of_table = release.table is not None
        self._describer = Describer([], [])
        self._answers: dict[str, list[Trial]] | None = None
        if key and self._is_of_table:
            self._answers = open_table_truth(path, key).protocols
        elif key:
            truth = open_truth(path, key)
            self._describer = Describer(truth.records, truth.subjects)
            self._answers = {name: list(map(self._describer.trial, tasks)) for name, tasks in truth.protocols.items()}

    def default_protocols(self) -> list[str]:
        if self.kind == "verification":
            return self.protocols
        if self._is_of_table:
            return self.protocols[:1]
        return [name for name in HEADLINE if name in self.protocols] or self.protocols

    def resolve(self, protocol: str, split: str) -> tuple[str, str]:
        if self._is_of_table:
            name = disguises.protocol_named(protocol) or protocol.strip().lower().replace("_", "-")
            part = split.lower()
            if name not in self.protocols:
                name = name.removesuffix("-digital")
            if name not in self.protocols:
                raise MorphsetError(unknown("protocol", protocol, self.protocols))
        else:
            name, part = resolve_own(protocol, self.protocols, split)
        if part not in ("test", ALL):
            raise MorphsetError(f"{self.root} is a sealed release, so it has a test split and no other.")
        return name, part

    def splits(self, protocol: str) -> list[str]:
        return ["test"]

    def listed(self, protocol: str, split: str) -> list[Trial]:
        return read_public_list(self.root, protocol) if self._answers is None else self._answers[protocol]

    def training_pool(self, protocol: str) -> list[Trial]:
        raise MorphsetError(f"{self.root} is a sealed release, so nothing may be trained on it. Use `train=`.")

    def images(self) -> list[Trial]:
        return super().images() if self._is_of_table else self._describer.images()

    def other_trials(self, protocol: str) -> list[Trial]:
        if not self._is_of_table or any(trial.more_images for trial in self.listed(protocol, "test")):
            return []
        return self.listed(self.protocols[0], "test")

    def photos(self) -> dict[str, set[str]]:
        return self._describer.photos()

    def mask_matrix(self, protocol: str, split: str) -> tuple[str, MaskMatrix]:
        if self.kind != "verification":
            return super().mask_matrix(protocol, split)
        name, _ = self.resolve(protocol, split or "test")
        return "test", disguises.mask_matrix(self.listed(name, "test"), name)
