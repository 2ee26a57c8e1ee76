"""One protocol's tasks with their truth, from a dataset or from a sealed release and its key."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from morphset.manifests.folder import PROTOCOLS, DatasetFolder
from morphset.manifests.protocols.detection import Task, read_tasks, resolve_name
from morphset.manifests.records import Record
from morphset.manifests.sharing.release import is_release, open_truth
from morphset.manifests.subjects import Subject
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError
from morphset.support.files import inside


@dataclass(frozen=True)
class Benchmark:
    root: Path
    protocol: str
    split: str
    tasks: list[Task]
    by_path: dict[str, Record]
    subjects: dict[str, Subject]

    @classmethod
    def open(cls, root: Path, protocol: str, split: str = "test", key: Path | None = None) -> "Benchmark":
        if is_release(root):
            if key is None:
                raise MorphsetError(f"{root} is a sealed release; its labels need --key FILE.")
            truth = open_truth(root, key)
            name, split = resolve_name(protocol, sorted(truth.protocols), split)
            tasks = truth.protocols[name] if split == "test" else []
            records, subjects = truth.records, {subject.id: subject for subject in truth.subjects}
        else:
            dataset = DatasetFolder.open(root)
            name, split = resolve_name(protocol, protocol_names(dataset, "smad", "dmad"), split)
            file = f"{PROTOCOLS}/{name}/{split}.csv"
            tasks = read_tasks(root / file) if file in dataset.info.files else []
            records, subjects = dataset.records, dataset.subjects
        if len({task.label for task in tasks}) < 2:
            raise MorphsetError(f"The {split} part of {name} in {root} does not have both classes.")
        return cls(root.absolute(), name, split, tasks, {record.path: record for record in records}, subjects)

    @cached_property
    def records(self) -> list[Record]:
        return [self.by_path[task.image] for task in self.tasks]

    @cached_property
    def morph(self) -> Array:
        return np.array([task.label == "morph" for task in self.tasks])

    def files(self, task: Task) -> list[Path]:
        """The suspect image, and in D-MAD the probe."""
        return [inside(self.root, path) for path in (task.image, task.probe) if path]


def protocol_names(dataset: DatasetFolder, *prefixes: str) -> list[str]:
    names = {Path(file).parent.name for file in dataset.info.files if file.startswith(f"{PROTOCOLS}/")}
    return sorted(name for name in names if name.startswith(prefixes))
