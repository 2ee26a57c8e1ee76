"""The frame around every import: lock the dataset, finish what was cut short, and publish what was added."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from morphset.manifests.imported import read_imported
from morphset.manifests.lock import reopened_locked
from morphset.pipelines.build.labelling import Labeller
from morphset.pipelines.dataset import Dataset
from morphset.pipelines.round_trips.imports import take_in
from morphset.pipelines.withdrawal import finish_pending
from morphset.support.progress import Report, silent


@contextmanager
def importing(root: Path, report: Report, forget_missing: bool = False) -> Iterator[Dataset]:
    with reopened_locked(Dataset.open(root, to_finish=True), to_finish=True) as dataset:
        if dataset.info.pending and dataset.info.pending.command == "withdraw":
            dataset = finish_pending(dataset)
        Labeller.of_dataset(dataset)  # stops before anything is stored, if a matcher is not at hand
        yield dataset
        take_in(dataset, report, forget_missing)


def forget_missing_imports(root: Path, report: Report = silent) -> int:
    """Take imports whose files are lost off the manifest. Returns their number."""
    with importing(root, report, forget_missing=True) as dataset:
        return sum(not dataset.file(record).exists() for record in read_imported(dataset.root))
