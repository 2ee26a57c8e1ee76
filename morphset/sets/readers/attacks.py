"""A table of presentation attacks as a source of trials, and a release that was sealed from a table."""

from pathlib import Path

from morphset.manifests.inputs.tables import count_of
from morphset.sets.attacks.presentations import Presentations
from morphset.sets.attacks.protocols import PAD
from morphset.sets.foreign.entries import UNNAMED_METHOD, ForeignSet
from morphset.sets.readers.morphs import MorphSet
from morphset.sets.release import open_table_truth, read_public_list, read_release
from morphset.sets.trial import Trial
from morphset.sets.trial_set import ALL, TrialSet
from morphset.support.errors import MorphsetError, some_of, unknown


class AttackSet(MorphSet):
    def __init__(self, found: ForeignSet) -> None:
        super().__init__(found)
        self.presentations = Presentations(self.lists.single())
        self.protocols = list(self.presentations.protocols)
        self.default_split = ""  # each protocol has its own
        self.reading = [*found.layout, self._counts(), *self.presentations.reading]

    def _counts(self) -> str:
        images = self.presentations.images
        attacks = sum(image.is_attack for image in images)
        people = count_of(len(self.found.people), "person", "people") if self.found.people else "people unknown"
        line = f"{count_of(len(images) - attacks, 'bona fide image')}, {count_of(attacks, 'attack')}, {people}."
        if self.found.methods != [UNNAMED_METHOD]:
            line += f" Species: {some_of(self.presentations.species, most=8)}."
        if self.found.splits:
            line += f" Splits: {some_of(self.found.splits)}."
        return line

    def default_protocols(self) -> list[str]:
        return [PAD]

    def resolve(self, protocol: str, split: str) -> tuple[str, str]:
        try:
            named = self.presentations.protocol_named(protocol)
            return named.name, self.presentations.part_named(named, split)
        except MorphsetError as error:
            raise MorphsetError(f"{self.path}: {error}") from error

    def trials(self, protocol: str, split: str) -> list[Trial]:
        return self.presentations.trials(self.presentations.protocols[protocol], split)

    def training_pool(self, protocol: str) -> list[Trial]:
        return self.presentations.of_kind(self.presentations.protocols[protocol], "train")

    def images(self) -> list[Trial]:
        return self.presentations.images

    def other_trials(self, protocol: str) -> list[Trial]:
        """A file with a score for every image of the table serves each protocol that scores images one by one."""
        return [] if self.presentations.protocols[protocol].together else self.images()


class TableReleaseSet(TrialSet):
    origin = "release"

    def __init__(self, path: Path, key: Path | None) -> None:
        """Without the key, its trials have no labels."""
        release = read_release(path)
        if release.table == "verification":
            raise MorphsetError(f"{path} is a test for face matchers; score it in a run of `evaluate` of its own.")
        self.root = path.absolute()
        self.path = path.resolve()
        self.sha256 = release.commitment
        self.sealed = "hosted" if release.hosted else "public"
        self.protocols = release.protocols
        self._truth = open_table_truth(path, key) if key else None
        self.reading = [f"Read {path} as a sealed release, {'with' if key else 'without'} its key."]

    def default_protocols(self) -> list[str]:
        return self.protocols[:1]

    def resolve(self, protocol: str, split: str) -> tuple[str, str]:
        name = protocol.strip().lower().replace("_", "-")
        if name not in self.protocols:
            name = name.removesuffix("-digital")
        if name not in self.protocols:
            raise MorphsetError(unknown("protocol", protocol, self.protocols))
        if split.lower() not in ("test", ALL):
            raise MorphsetError(f"{self.root} is a sealed release, so it has a test split and no other.")
        return name, split.lower()

    def trials(self, protocol: str, split: str) -> list[Trial]:
        return self._truth.protocols[protocol] if self._truth else read_public_list(self.root, protocol)

    def training_pool(self, protocol: str) -> list[Trial]:
        raise MorphsetError(f"{self.root} is a sealed release, so nothing may be trained on it. Use --train DIR.")

    def other_trials(self, protocol: str) -> list[Trial]:
        if any(trial.more_images for trial in self.trials(protocol, "test")):
            return []
        return self.trials(self.protocols[0], "test")
