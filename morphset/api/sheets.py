"""`morphset.sheets`."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from morphset.api.outputs import refuse_overwriting
from morphset.manifests.permissions import usable_for_work
from morphset.pipelines.dataset import Dataset
from morphset.pipelines.round_trips.paper import write_sheets
from morphset.pipelines.round_trips.selection import Selection
from morphset.support.arguments import as_names
from morphset.support.progress import Report, silent


@dataclass(frozen=True)
class Sheets:
    file: Path
    images: int
    pages: int
    held_back: int
    """Images that were left out, since someone in them has not agreed to publication."""


def sheets(
    dataset: str | PathLike[str],
    out: str | PathLike[str],
    *,
    paper: str = "a4",
    splits: str | Sequence[str] = (),
    methods: str | Sequence[str] = (),
    quality: str | None = None,
    ids: str | PathLike[str] | None = None,
    in_house: bool = False,
    report: Report = silent,
) -> Sheets:
    """Lay images out at 35 x 45 mm in a PDF, for a real printer. `in_house` says that the sheets stay in the lab."""
    target = Path(out).expanduser()
    id_file = Path(ids).expanduser() if ids else None
    refuse_overwriting([target], [id_file])
    opened = Dataset.open(dataset)
    chosen = Selection(as_names(splits), as_names(methods), quality, id_file).of(opened)
    records = usable_for_work(opened, chosen, in_house)
    pages = write_sheets(opened, records, target, paper, report)
    return Sheets(target, len(records), pages, held_back=len(chosen) - len(records))
