"""One of our own datasets."""

from collections import defaultdict
from functools import cached_property
from pathlib import Path

from morphset.manifests.disguise import Disguise
from morphset.manifests.folder import MANIFEST, PROTOCOLS, DatasetFolder
from morphset.manifests.inputs.attributes import split_name
from morphset.manifests.journal import read_journal
from morphset.manifests.ledger import first_ids
from morphset.manifests.protocols.detection import Task, detection_lists, read_tasks
from morphset.manifests.protocols.mask_matrix import NAME as VERIFICATION
from morphset.manifests.protocols.mask_matrix import MaskMatrix, dataset_matrix
from morphset.manifests.protocols.specs import HEADLINE
from morphset.manifests.records import SPLITS, Split
from morphset.sets.readers.records import Describer, resolve_own
from morphset.sets.trial import Trial
from morphset.sets.trial_set import ALL, TrialSet
from morphset.support.errors import MorphsetError, unknown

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
        self._exports = [
            set(one.photos) for one in read_journal(self.dataset) if (one.kind, one.use) == ("export", "open")
        ]
        self.protocols += [name + _EXPORTED for name in self.default_protocols() if self._left_in_part(name)]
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
        return resolve_own(protocol, self.protocols, split)

    def splits(self, protocol: str) -> list[str]:
        listed = protocol.removesuffix(_EXPORTED)
        return [split for split in SPLITS if f"{PROTOCOLS}/{listed}/{split}.csv" in self.dataset.info.files]

    def listed(self, protocol: str, split: str) -> list[Trial]:
        if protocol.endswith(_EXPORTED):
            return self._exported(self.listed(protocol.removesuffix(_EXPORTED), split))
        if split == ALL:
            return self._as_if_all_in("test", protocol)
        file = f"{PROTOCOLS}/{protocol}/{split}.csv"
        tasks = read_tasks(self.root / file) if file in self.dataset.info.files else []
        return [self.describer.trial(task) for task in tasks]

    def _left_in_part(self, protocol: str) -> bool:
        """Whether an export holds only some of a protocol's test."""
        if self._disguise and HEADLINE[protocol].task == "dmad":
            return True
        if not self._exports:
            return False
        test = self.listed(protocol, "test")
        return len(self._of_people_who_left(test)) < len(test)

    def _of_people_who_left(self, trials: list[Trial]) -> list[Trial]:
        """Without those that the last export of these people held back."""
        sources = [self.dataset.by_path[trial.image].sources for trial in trials]
        for photos in reversed(self._exports):
            if left := [trial for trial, own in zip(trials, sources, strict=True) if photos.issuperset(own)]:
                return left
        return trials

    def _exported(self, trials: list[Trial]) -> list[Trial]:
        """An export without labels holds one attempt for each image."""
        trials = self._of_people_who_left(trials)
        if self._disguise is None or not any(trial.probe for trial in trials):
            return trials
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
        return self.describer.photos()

    def mask_matrix(self, protocol: str, split: str) -> tuple[str, MaskMatrix]:
        if protocol.strip().lower() != VERIFICATION:
            raise MorphsetError(
                f"Matchers are scored in a run of their own: {unknown('protocol', protocol, [VERIFICATION])}"
            )
        part = split_name(split) or split.lower() or "test"
        if part not in (*SPLITS, ALL):
            raise MorphsetError(unknown("split", split, (*SPLITS, ALL)))
        records = [record for record in self.dataset if part in (record.split, ALL)]
        matrix = dataset_matrix(records, self.dataset.ledger, self.dataset.info.easy_methods)
        if not matrix.columns:
            raise MorphsetError(f"The {part} part of {self.root} has no probes, so there is nothing to compare.")
        return part, matrix


def protocol_names(dataset: DatasetFolder, *prefixes: str) -> list[str]:
    names = {Path(file).parent.name for file in dataset.info.files if file.startswith(f"{PROTOCOLS}/")}
    return sorted(name for name in names if name.startswith(prefixes))
