"""Our own datasets and sealed releases as sources of trials."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from morphset.manifests.folder import MANIFEST, PROTOCOLS, DatasetFolder
from morphset.manifests.ledger import first_ids
from morphset.manifests.protocols.detection import Task, detection_lists, read_tasks, resolve_name
from morphset.manifests.protocols.specs import HEADLINE
from morphset.manifests.records import Record, Split
from morphset.sets.readers.records import Describer
from morphset.sets.release import open_truth, read_release
from morphset.sets.trial import Trial
from morphset.sets.trial_set import ALL, TrialSet
from morphset.sharing.exports.disguise import Disguise
from morphset.support.errors import MorphsetError
from morphset.support.files import inside

_EXPORTED = "-exported"


class DatasetSet(TrialSet):
    origin = "dataset"

    def __init__(self, path: Path) -> None:
        self.dataset = DatasetFolder.open(path)
        self.root = self.dataset.root
        self.path = self.root.resolve()
        self.sha256 = self.dataset.info.files.get(MANIFEST, "")
        self.protocols = protocol_names(self.dataset, "smad", "dmad")
        self._disguise = Disguise.of(self.dataset)
        if self._disguise:
            self.protocols += [name + _EXPORTED for name in self.default_protocols() if HEADLINE[name].task == "dmad"]
        self.reading = [f"Read {path} as a morphset dataset."]
        self._of_everyone: dict[Split, dict[str, list[Task]]] = {}

    @cached_property
    def describer(self) -> Describer:
        return Describer(
            self.dataset.records, self.dataset.subjects.values(), first_ids(self.dataset.ledger.duplicate_ids)
        )

    def default_protocols(self) -> list[str]:
        return [name for name in HEADLINE if name in self.protocols]

    def resolve(self, protocol: str, split: str) -> tuple[str, str]:
        return _resolve(protocol, self.protocols, split)

    def trials(self, protocol: str, split: str) -> list[Trial]:
        if protocol.endswith(_EXPORTED):
            return self._exported(self.trials(protocol.removesuffix(_EXPORTED), split))
        if split == ALL:
            return self._as_if_all_in("test", protocol)
        file = f"{PROTOCOLS}/{protocol}/{split}.csv"
        tasks = read_tasks(self.root / file) if file in self.dataset.info.files else []
        return [self.describer.trial(task) for task in tasks]

    def _exported(self, trials: list[Trial]) -> list[Trial]:
        """The one attempt that an export without labels holds for each image."""
        assert self._disguise
        by_path = self.dataset.by_path
        attempts: dict[str, dict[str, Trial]] = defaultdict(dict)
        for trial in trials:
            attempts[trial.image][trial.probe] = trial
        return [
            own[self._disguise.one_probe(by_path[image], [by_path[probe] for probe in own]).path]
            for image, own in attempts.items()
        ]

    def other_names(self) -> dict[str, str]:
        if self._disguise is None:
            return {}
        return {self._disguise.name_of(record): record.path for record in self.dataset if record.split == "test"}

    def training_pool(self, protocol: str) -> list[Trial]:
        return self._as_if_all_in("train", protocol.removesuffix(_EXPORTED))

    def _as_if_all_in(self, split: Split, protocol: str) -> list[Trial]:
        """A protocol may train on one kind of image and test on another, so its lists cannot simply be joined."""
        if split not in self._of_everyone:
            info = self.dataset.info
            records = [record.replace(split=split) for record in self.dataset]
            lists = detection_lists(records, info.easy_methods, info.thresholds)
            self._of_everyone[split] = {name: tasks for name, part, tasks in lists if part == split}
        return [self.describer.trial(task) for task in self._of_everyone[split].get(protocol, [])]

    def images(self) -> list[Trial]:
        return self.describer.images()

    def photos(self) -> dict[str, set[str]]:
        return _photos_in(self.dataset.records, self.describer)


class ReleaseSet(TrialSet):
    origin = "release"

    def __init__(self, path: Path, key: Path | None) -> None:
        """Without the key, its trials have no labels."""
        self.root = path.absolute()
        self.path = path.resolve()
        release = read_release(path)
        self.sha256 = release.commitment
        self.sealed = "hosted" if release.hosted else "public"
        self.protocols = release.protocols
        self._truth = open_truth(path, key) if key else None
        self._describer = Describer(self._truth.records, self._truth.subjects) if self._truth else Describer([], [])
        self.reading = [f"Read {path} as a sealed release, {'with' if key else 'without'} its key."]

    def default_protocols(self) -> list[str]:
        return [name for name in HEADLINE if name in self.protocols] or self.protocols

    def resolve(self, protocol: str, split: str) -> tuple[str, str]:
        return _resolve(protocol, self.protocols, split)

    def trials(self, protocol: str, split: str) -> list[Trial]:
        if split not in ("test", ALL):
            return []
        if self._truth is None:
            tasks = read_tasks(inside(self.root, f"{PROTOCOLS}/{protocol}.csv"))
            return [Trial(task.task, task.image, task.probe) for task in tasks]
        return [self._describer.trial(task) for task in self._truth.protocols[protocol]]

    def training_pool(self, protocol: str) -> list[Trial]:
        raise MorphsetError(f"{self.root} is a sealed release, so nothing may be trained on it. Use --train DIR.")

    def images(self) -> list[Trial]:
        return self._describer.images()

    def photos(self) -> dict[str, set[str]]:
        return _photos_in(self._truth.records if self._truth else [], self._describer)


def protocol_names(dataset: DatasetFolder, *prefixes: str) -> list[str]:
    names = {Path(file).parent.name for file in dataset.info.files if file.startswith(f"{PROTOCOLS}/")}
    return sorted(name for name in names if name.startswith(prefixes))


def _resolve(protocol: str, available: list[str], split: str) -> tuple[str, str]:
    if protocol.lower() == "pad":
        protocol = "smad"
    if protocol.lower() in ("smad", "dmad"):  # as the protocols of other people's sets are called
        protocol = f"{protocol}-digital"
    if split.lower() == ALL:
        return resolve_name(protocol, available, "test")[0], ALL
    return resolve_name(protocol, available, split)


def _photos_in(records: Iterable[Record], describer: Describer) -> dict[str, set[str]]:
    photos: dict[str, set[str]] = defaultdict(set)
    for record in records:
        for person, source in zip(describer.people(record), record.sources, strict=False):
            photos[person].add(source)
    return photos
