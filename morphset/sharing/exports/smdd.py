"""The lists that the training script of the SMDD dataset reads."""

from pathlib import Path

from morphset.manifests.inputs.tables import to_csv
from morphset.sharing.exports.contents import Contents
from morphset.support.files import write_atomic

_LABELS = {"bona_fide": "bonafide", "morph": "attack"}


def write(contents: Contents, folder: Path) -> None:
    """The script opens paths from its current folder, so they are absolute.

    It takes every label but `bonafide` for an attack, even an empty one. So a list without labels has no such column.
    """
    for split in contents.splits:
        records = contents.of_split(split)
        paths = [(contents.target / contents.path_of(record)).as_posix() for record in records]
        if contents.has_labels(split):
            rows = [[path, _LABELS[record.kind]] for path, record in zip(paths, records, strict=True)]
            write_atomic(folder / f"{split}.csv", to_csv([["image_path", "label"], *rows]))
        else:
            write_atomic(folder / f"{split}-unlabelled.csv", to_csv([["image_path"], *([path] for path in paths)]))
