"""The columns of a subjects table: their names, their cells, and the headers that leave a doubt."""

import re

from morphset.manifests.inputs.attributes import (
    OLDEST,
    ROLES,
    Role,
    gender_name,
    role_name,
    split_name,
    standard_age,
    standard_value,
)
from morphset.manifests.inputs.consent import PERMISSIONS
from morphset.manifests.inputs.tables import Table, is_missing
from morphset.support.errors import MorphsetError, unknown

CORE_ATTRIBUTES = ("gender", "age", "ethnicity")
SITE = "site"
COLUMNS = ("subject", "path", "role", *CORE_ATTRIBUTES, SITE, "split", *PERMISSIONS)
"""Those that mean something to morphset. Any other is kept as an attribute."""
ALIASES = {
    "subject": ("subject_id", "subjectid", "person", "person_id", "identity", "participant", "id"),
    "path": ("file", "filename", "file_name", "filepath", "file_path", "image", "image_path", "photo"),
    "gender": ("sex",),
    "age": ("age_years", "age_(years)", "age_range"),
    "ethnicity": ("ethnic_group", "race"),
}
_TELLING_WORDS = {"gender": {"gender", "sex"}, "ethnicity": {"ethnicity", "ethnic", "eth", "race"}}


def refuse_unnamed_columns(table: Table) -> None:
    """Stop where a column that matters is absent, and another may be it. Only the user can say."""
    others = [name for name in table.columns if name not in COLUMNS and name not in table.given]
    wanted = [name for name in COLUMNS if name not in table.columns and table.given.headers.get(name) != ()]
    doubts = {}
    for name in wanted:
        if candidates := [table.header(other) for other in others if _may_be(name, table, other)]:
            doubts[name] = candidates
    if doubts:
        found = "; ".join(f"{name} may be {' or '.join(map(repr, headers))}" for name, headers in doubts.items())
        agreeing = ",".join(f"{name}={headers[0]}" for name, headers in doubts.items())
        declining = ",".join(f"{name}=" for name in doubts)
        raise MorphsetError(
            f"{table.path} can be read in two ways: {found}. "
            f'If so, add `columns="{agreeing}"`. If not, add `columns="{declining}"`'
        )


def _may_be(name: str, table: Table, column: str) -> bool:
    words = {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", table.header(column))}
    if words & _TELLING_WORDS.get(name, set()):
        return True
    if name == "age" and "age" in words:
        return all(map(standard_age, table.values(column)))
    choice_of = {"gender": gender_name, "role": role_name, "split": split_name}.get(name)
    if choice_of is None:
        return False
    choices = set()
    for _, row in table.rows:
        if not is_missing(row[column]):
            if (choice := choice_of(row[column])) is None:
                return False
            choices.add(choice)
    return len(choices) > 1


def read_role(table: Table, number: int, row: dict[str, str]) -> Role | None:
    given = row.get("role", "")
    if is_missing(given):
        return None
    if (role := role_name(given)) is None:
        raise table.error(number, f'{unknown("role", given, ROLES)}. To ignore the column, add `columns="role="`')
    return "probe" if role == "probe" else "enrolment"


class AttributeReader:
    """Reads one column, so that spellings of one value fall into one group."""

    def __init__(self, table: Table, name: str) -> None:
        self.table = table
        self.name = name
        self.known: dict[str, str | None] = {}
        self.first_spellings: dict[str, str] = {}

    def read(self, number: int, cell: str) -> str | None:
        if cell not in self.known:
            self.known[cell] = None if is_missing(cell) else self._standard(number, " ".join(cell.split()))
        return self.known[cell]

    def _standard(self, number: int, cell: str) -> str:
        if self.name == "age":
            if (age := standard_age(cell)) is None:
                cause = f"the age {cell!r} is neither a number of years from 0 to {OLDEST} nor a range such as 40-49"
                raise self.table.error(number, f'{cause}. To ignore the column, add `columns="age="`')
            return age
        standard = standard_value(self.name, cell)
        if self.name in CORE_ATTRIBUTES:
            return standard
        return self.first_spellings.setdefault(standard, cell)
