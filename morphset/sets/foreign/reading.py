"""The one call that reads a foreign set."""

from collections.abc import Sequence
from pathlib import Path

from morphset.manifests.inputs.columns import Columns, GivenColumns
from morphset.sets.foreign.entries import ForeignSet
from morphset.sets.foreign.folders import read_folders
from morphset.sets.foreign.table import read_labelled_table
from morphset.support.errors import MorphsetError


def read_foreign(
    source: Path, morphs: Sequence[Path] = (), columns: GivenColumns = None, probes: Sequence[Path] = ()
) -> ForeignSet | None:
    """None if `source` names no classes, as a table or a folder of people does not.

    With `morphs`, which are a folder for each method, `source` is the folder of bona fide images. `columns` applies
    to tables only. It stops where two readings are possible, and where a class is absent.
    """
    if source.expanduser().is_dir():
        found = read_folders(source, morphs, probes)
    elif morphs or probes:
        raise MorphsetError(f"--morphs and --probes go with a folder of bona fide images, and {source} is no folder.")
    else:
        found = read_labelled_table(source, Columns.parse(columns))
    if found:
        found.require_both_classes()
    return found
