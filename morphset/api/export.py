"""`morphset.export`."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from morphset.manifests.permissions import usable_for_work
from morphset.pipelines.dataset import Dataset
from morphset.pipelines.review.worksheet import request_for_retouching
from morphset.pipelines.round_trips.editing import SAME_TRIP, export_for_editing
from morphset.pipelines.round_trips.selection import Selection
from morphset.sharing import exports
from morphset.sharing.exports import Credits, Exported
from morphset.support.arguments import as_names
from morphset.support.errors import MorphsetError
from morphset.support.progress import Tell, quiet


def export(
    dataset: str | PathLike[str],
    out: str | PathLike[str],
    format: str,
    *,
    splits: str | Sequence[str] = (),
    test_labels: bool = False,
    easy: bool = False,
    medium: str | None = None,
    attributes: str | Sequence[str] = (),
    real_ids: bool = False,
    creator: str | None = None,
    url: str | None = None,
    methods: str | Sequence[str] = (),
    quality: str | None = None,
    ids: str | PathLike[str] | None = None,
    in_house: bool = False,
    tell: Tell = quiet,
) -> Exported:
    """Copy a dataset into a new folder in another tool's format, or with `editing` its morphs for retouching."""
    form = format.strip().lower()
    target = Path(out).expanduser()
    if form != "editing":
        exports.format_named(form)
    if (creator or url) and form != "croissant":
        raise MorphsetError('`creator=` and `url=` go with `format="croissant"`.')
    if (attributes or real_ids) and form not in ("huggingface", "croissant"):
        raise MorphsetError("`attributes=` and `real_ids=True` go with the formats huggingface and croissant.")
    if (methods or quality or ids or in_house) and form != "editing":
        raise MorphsetError('`methods=`, `quality=`, `ids=` and `in_house=True` go with `format="editing"`.')
    if form == "editing" and medium and exports.chosen_media(medium) != ["digital"]:
        raise MorphsetError("Only digital morphs can be edited; leave out `medium=`.")

    opened = Dataset.open(dataset)
    if form == "editing":
        sent = not (methods or quality or ids) and any(map(request_for_retouching, opened))
        default_splits = () if ids or sent else exports.OPEN_SPLITS
        id_file = Path(ids).expanduser() if ids else None
        selection = Selection(
            as_names(splits) or default_splits, as_names(methods), quality, id_file, sent_for_retouching=sent
        )
        exported = _for_editing(opened, selection, target, in_house)
    else:
        exported = exports.export(
            opened,
            target,
            form,
            test_labels=test_labels,
            easy=easy,
            splits=as_names(splits),
            medium=medium,
            credits=Credits(creator, url),
            attributes=as_names(attributes),
            real_ids=real_ids,
        )
    for note in exported.notes:
        tell(note)
    return exported


def _for_editing(dataset: Dataset, selection: Selection, target: Path, in_house: bool) -> Exported:
    chosen = [record for record in selection.of(dataset) if record.kind == "morph"]
    morphs = usable_for_work(dataset, chosen, in_house)
    count = export_for_editing(dataset, morphs, target)
    notes = ["Keep each id in its file's name for `morphset.import_files()`.", SAME_TRIP]
    if selection.sent_for_retouching:
        notes.append("These are the morphs that a review sent for retouching. worksheet.html has the notes.")
    return Exported(target, count, held_back=len(chosen) - len(morphs), notes=notes)
