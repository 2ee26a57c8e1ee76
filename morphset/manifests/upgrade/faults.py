"""The faults that commands could leave in a dataset of format 1."""

from collections.abc import Iterator
from pathlib import Path

from morphset.manifests.folder import SHEETS, DatasetFolder, read_json
from morphset.manifests.imported import PrintedPage
from morphset.manifests.upgrade.entries import Format1Entry, stored_entries
from morphset.manifests.upgrade.latents import doubtful_latents
from morphset.support.files import PARTIAL_SUFFIX, sha256_file

_UNRECORDED = "a withdrawal was cut short before it was recorded, and the person is still here; withdraw them again"


def format_1_problems(dataset: DatasetFolder) -> Iterator[str]:
    for entry in stored_entries(dataset):
        if isinstance(entry, Format1Entry):
            yield from _problems_of(entry, dataset)
    pages = (read_json(path, PrintedPage) for path in (dataset.root / SHEETS).glob("*.json"))
    if not dataset.ledger.withdrawn and any(None in page.photos for page in pages):
        yield _UNRECORDED
    for folder in abandoned_copies(dataset):
        yield f"{folder} holds faces from a seal or an export that was cut short; delete it"
    for latent in doubtful_latents(dataset.root):
        yield f"{latent.name} may have been fitted to a stream's downscaled face; build again"


def _problems_of(entry: Format1Entry, dataset: DatasetFolder) -> Iterator[str]:
    path = Path(entry.path)
    if not dataset.ledger.members.keys() >= set(entry.subjects):
        yield f"the {entry.kind} {path} was written during a withdrawal, and shows the person who withdrew; reissue it"
    if entry.reissue and not dataset.ledger.withdrawn:
        yield _UNRECORDED
    if path.is_dir() and not any(path.iterdir()):
        yield f"the {entry.kind} {path} is in the journal, but its folder is empty; write it again"


def abandoned_copies(dataset: DatasetFolder) -> list[Path]:
    """Hidden folders with this dataset's images, which a killed copy left beside the dataset or a known handout."""
    if dataset.info.format != 1:
        return []
    places = {dataset.root, dataset.root.parent, *(Path(entry.path).parent for entry in stored_entries(dataset))}
    folders = {path.resolve() for place in places for path in place.glob(f".*{PARTIAL_SUFFIX}") if path.is_dir()}
    ours = {record.sha256 for record in dataset}
    return [
        folder
        for folder in sorted(folders)
        if any(path.is_file() and sha256_file(path) in ours for path in folder.rglob("*"))
    ]
