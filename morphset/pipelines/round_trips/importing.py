"""The frame around every import: lock the dataset, finish what was cut short, and publish what was added."""

from collections.abc import Iterator, Set
from contextlib import contextmanager
from pathlib import Path

from morphset.manifests.imported import read_imported
from morphset.manifests.lock import reopened_locked
from morphset.manifests.records import Record
from morphset.pipelines.build.labelling import Labeller
from morphset.pipelines.dataset import Dataset
from morphset.pipelines.round_trips.imports import take_in
from morphset.pipelines.withdrawal import finish_pending
from morphset.support.progress import Report, silent


@contextmanager
def importing(root: Path, report: Report, without: Set[str] = frozenset()) -> Iterator[Dataset]:
    """The caller may add to `without`, the ids of the imports that are to leave the manifest."""
    with reopened_locked(Dataset.open(root, to_finish=True), to_finish=True) as dataset:
        if dataset.info.pending and dataset.info.pending.command == "withdraw":
            dataset = finish_pending(dataset)
        dataset.require_caught_up()
        Labeller.of_dataset(dataset)  # stops before anything is stored, if a matcher is not at hand
        yield dataset
        take_in(dataset, report, without)


def forget_missing_imports(root: Path, report: Report = silent) -> list[Record]:
    """Take imports whose files are lost off the manifest, and return them."""
    without: set[str] = set()
    with importing(root, report, without) as dataset:
        lost = [record for record in read_imported(dataset.root) if not dataset.file(record).exists()]
        without.update(record.id for record in lost)
    return lost
