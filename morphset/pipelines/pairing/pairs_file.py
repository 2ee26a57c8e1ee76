"""Pairs that the user has chosen."""

from collections.abc import Sequence
from pathlib import Path

from morphset.manifests.inputs.columns import GivenColumns
from morphset.manifests.inputs.subjects import Subject
from morphset.manifests.inputs.tables import read_table
from morphset.manifests.ledger import Ledger
from morphset.pipelines.pairing.lookalikes import Couple
from morphset.support.errors import MorphsetError, some_of

COLUMNS = ("subject_a", "subject_b")
_ALIASES = {
    "subject_a": ("subject_1", "subjecta", "subject1", "id_a", "id_1", "ida", "id1", "a", "1"),
    "subject_b": ("subject_2", "subjectb", "subject2", "id_b", "id_2", "idb", "id2", "b", "2"),
}


def read_pairs(
    path: Path, subjects: Sequence[Subject], ledger: Ledger, columns: GivenColumns = None
) -> tuple[list[Couple], str]:
    """The pairs, and a line that says how they were read."""
    table = read_table(path, COLUMNS, _ALIASES, columns)
    table.require_one_reading(_ALIASES, COLUMNS)
    known = {subject.id for subject in subjects}
    pairs: dict[frozenset[str], Couple] = {}
    for number, row in table.rows:
        a, b = row["subject_a"], row["subject_b"]
        if not (a and b):
            raise table.error(number, "a subject is empty")
        for name in (a, b):
            if name not in known and not ledger.has_withdrawn(Subject(name)):
                raise table.error(number, f"the subjects table has no subject {name!r}{_hint(name, sorted(known))}")
        if a == b:
            raise table.error(number, f"{a!r} is paired with itself")
        pairs.setdefault(frozenset((a, b)), (a, b))
    if not pairs:
        raise MorphsetError(f"{path} has a header but no pairs")
    return list(pairs.values()), table.reading(COLUMNS)


def _hint(name: str, known: list[str]) -> str:
    if with_site := [repr(other) for other in known if other.partition("/")[2] == name]:
        return f"; with several tables an id starts with its site: {some_of(with_site, ' or ')}"
    for other in known:
        if other.casefold().lstrip("0") == name.casefold().lstrip("0"):
            return f"; it has {other!r} (a spreadsheet drops leading zeros unless the column is text)"
    return ""
