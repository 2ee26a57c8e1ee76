"""One protocol's trials, and the folder that holds their images."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from morphset.manifests.inputs.columns import GivenColumns
from morphset.sets.open import open_set
from morphset.sets.people import People
from morphset.sets.release import is_release
from morphset.sets.trial import Trial
from morphset.sets.trial_set import Origin, Sealed, TrialSet, file_in
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError


@dataclass(frozen=True)
class Benchmark:
    root: Path
    protocol: str
    split: str
    tasks: list[Trial]
    origin: Origin = "foreign"
    """Only a dataset may be written to, as for a cache."""
    sealed: Sealed | None = None
    """Results on a sealed release must not give its answers away."""
    notes: list[str] = field(default_factory=list)
    """What the reader of its results should know."""
    title: str = ""
    sha256: str = ""
    """Of the whole set."""
    other_names: dict[str, str] = field(default_factory=dict)
    """For the name that an export gave an image, the image's path here."""
    photos: dict[str, set[str]] = field(default_factory=dict)
    """For each person, the SHA-256 of their photos, where the set records them."""

    @classmethod
    def open(
        cls,
        root: Path,
        protocol: str,
        split: str = "test",
        key: Path | None = None,
        *,
        columns: GivenColumns = None,
        morphs: Sequence[Path] = (),
    ) -> "Benchmark":
        """`root` is a dataset, a release, or someone else's table or folder."""
        if key is None and is_release(root):
            raise MorphsetError(f"{root} is a sealed release; its labels need `key=`.")
        return cls.of(open_set(root, key, columns, morphs), protocol, split)

    @classmethod
    def of(cls, source: TrialSet, protocol: str, split: str) -> "Benchmark":
        benchmark = cls.as_listed(source, protocol, split)
        if len({task.is_attack for task in benchmark.tasks}) < 2:
            where = f"The {benchmark.split} part of {benchmark.protocol} in {source.path}"
            raise MorphsetError(f"{where} does not have both classes.")
        return benchmark

    @classmethod
    def as_listed(cls, source: TrialSet, protocol: str, split: str) -> "Benchmark":
        """Whatever its classes, as for a release without its key."""
        name, split = source.resolve(protocol, split)
        trials = source.listed(name, split)
        return cls(
            root=source.root,
            protocol=name,
            split=split,
            tasks=trials,
            origin=source.origin,
            sealed=source.sealed,
            title=source.title,
            sha256=source.sha256,
            other_names=source.other_names(),
            photos=source.photos(),
        )

    @cached_property
    def morph(self) -> Array:
        """For each task, whether it is an attack of any kind."""
        return np.array([task.is_attack for task in self.tasks], bool)

    @cached_property
    def people(self) -> People:
        return People(self.tasks, self.file, self.photos, ids_are_checked=self.origin != "foreign")

    @property
    def differential(self) -> bool:
        return any(task.probe for task in self.tasks)

    def file(self, path: str) -> Path:
        return file_in(self.root, self.origin, path)

    def files(self, task: Trial) -> list[Path]:
        """The suspect image, any further images of it, and in D-MAD last the probe."""
        return [self.file(path) for path in task.paths]

    def with_tasks(self, tasks: Iterable[Trial]) -> "Benchmark":
        return replace(self, tasks=list(tasks))
