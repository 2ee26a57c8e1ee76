"""Checking what a dataset's handouts have left behind, and whether they are safe beside each other."""

from collections.abc import Iterator
from pathlib import Path

from morphset.manifests.folder import HANDOUTS, DatasetFolder, read_json
from morphset.sharing import format_1
from morphset.sharing.handout import Handout
from morphset.sharing.journal import read_journal
from morphset.sharing.safety import past_conflicts
from morphset.support.files import PARTIAL_SUFFIX, sha256_file
from morphset.support.folders import is_partial


def journal_problems(dataset: DatasetFolder) -> Iterator[str]:
    journal = read_journal(dataset)
    yield from past_conflicts(journal, dataset)
    for handout in journal:
        path = Path(handout.path)
        if is_partial(path):
            yield f"writing {handout.title} was cut short; run the same command again"
    for folder in abandoned_copies(dataset, journal):
        yield f"{folder} holds faces from a seal or an export that was cut short; delete it"
    stored = read_json(dataset.root / HANDOUTS, list[Handout | format_1.Entry]) if journal else []
    for entry in stored:
        if isinstance(entry, format_1.Entry):
            yield from _format_1_problems(entry, dataset)


def _format_1_problems(entry: format_1.Entry, dataset: DatasetFolder) -> Iterator[str]:
    path = Path(entry.path)
    if not dataset.ledger.members.keys() >= set(entry.subjects):
        yield f"the {entry.kind} {path} was written during a withdrawal, and shows the person who withdrew; reissue it"
    if entry.reissue and not dataset.ledger.withdrawn:
        yield "a withdrawal was cut short before it was recorded, and the person is still here; withdraw them again"
    if path.is_dir() and not any(path.iterdir()):
        yield f"the {entry.kind} {path} is in the journal, but its folder is empty; write it again"


def abandoned_copies(dataset: DatasetFolder, journal: list[Handout]) -> list[Path]:
    """Hidden folders with this dataset's images, which format 1 left beside a copy's target when it was killed."""
    places = {Path.cwd(), dataset.root, dataset.root.parent, *(Path(handout.path).parent for handout in journal)}
    folders = {path.resolve() for place in places for path in place.glob(f".*{PARTIAL_SUFFIX}") if path.is_dir()}
    ours = {record.sha256 for record in dataset}
    return [
        folder
        for folder in sorted(folders)
        if any(path.is_file() and sha256_file(path) in ours for path in folder.rglob("*"))
    ]
