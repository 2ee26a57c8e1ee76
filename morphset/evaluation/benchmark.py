"""One protocol's trials, and the folder that holds their images."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from morphset.evaluation.sources.records import Describer
from morphset.manifests.folder import PROTOCOLS, DatasetFolder
from morphset.manifests.protocols.detection import read_tasks, resolve_name
from morphset.manifests.records import Record
from morphset.manifests.sharing.release import is_release, open_truth
from morphset.manifests.trials import Trial
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError
from morphset.support.files import inside


@dataclass(frozen=True)
class Benchmark:
    root: Path
    protocol: str
    split: str
    tasks: list[Trial]
    origin: Literal["dataset", "release", "foreign"] = "foreign"
    """Only a dataset may be written to, as for a cache."""
    notes: list[str] = field(default_factory=list)
    """How the input was read, for the user."""
    by_path: dict[str, Record] = field(default_factory=dict)

    @classmethod
    def open(cls, root: Path, protocol: str, split: str = "test", key: Path | None = None) -> "Benchmark":
        origin: Literal["dataset", "release"]
        if is_release(root):
            if key is None:
                raise MorphsetError(f"{root} is a sealed release; its labels need --key FILE.")
            truth = open_truth(root, key)
            name, split = resolve_name(protocol, sorted(truth.protocols), split)
            tasks = truth.protocols[name] if split == "test" else []
            records, subjects, origin = truth.records, truth.subjects, "release"
        else:
            dataset = DatasetFolder.open(root)
            name, split = resolve_name(protocol, protocol_names(dataset, "smad", "dmad"), split)
            file = f"{PROTOCOLS}/{name}/{split}.csv"
            tasks = read_tasks(root / file) if file in dataset.info.files else []
            records, subjects, origin = dataset.records, list(dataset.subjects.values()), "dataset"
        if len({task.label for task in tasks}) < 2:
            raise MorphsetError(f"The {split} part of {name} in {root} does not have both classes.")
        describer = Describer(records, subjects)
        trials = [describer.trial(task) for task in tasks]
        return cls(root.absolute(), name, split, trials, origin, by_path={record.path: record for record in records})

    @cached_property
    def morph(self) -> Array:
        """For each task, whether it is an attack of any kind."""
        return np.array([task.is_attack for task in self.tasks], bool)

    @property
    def differential(self) -> bool:
        return any(task.probe for task in self.tasks)

    def file(self, path: str) -> Path:
        """Someone's own table may name files anywhere. A dataset or release may name only its own."""
        return self.root / path if self.origin == "foreign" else inside(self.root, path)

    def files(self, task: Trial) -> list[Path]:
        """The suspect image, any further images of it, and in D-MAD last the probe."""
        return [self.file(path) for path in task.paths]

    def with_tasks(self, tasks: Iterable[Trial]) -> "Benchmark":
        return replace(self, tasks=list(tasks))


def training_set(test: Benchmark, train: "Benchmark | Path | None") -> Benchmark:
    """What a detector learns from before it is tried on `test`: by default the train part of the same protocol."""
    if isinstance(train, Benchmark):
        return train
    if train is None and test.origin == "release":
        raise MorphsetError("A release has no train split; name the dataset to learn from with --train DIR.")
    return Benchmark.open(train or test.root, test.protocol, "train")


def protocol_names(dataset: DatasetFolder, *prefixes: str) -> list[str]:
    names = {Path(file).parent.name for file in dataset.info.files if file.startswith(f"{PROTOCOLS}/")}
    return sorted(name for name in names if name.startswith(prefixes))
