"""The one call that reads a foreign set."""

from collections.abc import Sequence
from pathlib import Path

from morphset.manifests.inputs.columns import Columns, GivenColumns
from morphset.sets.foreign.entries import ForeignSet
from morphset.sets.foreign.folders import read_folders
from morphset.sets.foreign.table import read_labelled_table
from morphset.support.errors import MorphsetError


def read_foreign(
    source: Path,
    morphs: Sequence[Path] = (),
    columns: GivenColumns = None,
    probes: Sequence[Path] = (),
    bona_fide: Sequence[str] = (),
    people: str | None = None,
) -> ForeignSet | None:
    """None if `source` names no classes, as a table or a folder of people does not.

    With `morphs`, which are a folder for each method, `source` is the folder of bona fide images. `columns` and
    `bona_fide` apply to tables only. It stops where two readings are possible, and where a class is absent.
    """
    if source.expanduser().is_dir():
        if bona_fide:
            raise MorphsetError(f"`bona_fide=` names a table's labels. In {source}, name the attacks with `morphs=`.")
        found = read_folders(source, morphs, probes, people)
    elif morphs or probes:
        raise MorphsetError(f"`morphs=` and `probes=` go with a folder of bona fide images, and {source} is no folder.")
    else:
        found = read_labelled_table(source, Columns.parse(columns), bona_fide, people)
    if found:
        found.require_both_classes()
    return found
