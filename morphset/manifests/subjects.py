"""The people and their photos, from a subjects table or a folder."""

import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from morphset.manifests.cells import MAX_ROWS
from morphset.manifests.columns import Columns, GivenColumns, name_columns
from morphset.manifests.tables import Table, count_of, is_missing, one_of, parse_number, read_table
from morphset.support.errors import MorphsetError, some_of, unknown
from morphset.support.files import IMAGE_SUFFIXES, visible_files
from morphset.support.paths import find_file

Role = Literal["enrolment", "probe"]
CORE_ATTRIBUTES = ("gender", "age", "ethnicity")
MISSING = "missing"
AGE_BANDS = (18, 36, 56, 76)
"""Where each band starts. SOTAMD's are 18-35, 36-55 and 56-75."""
ALIASES = {
    "subject": ("subject_id", "subjectid", "person", "person_id", "identity", "participant", "id"),
    "path": ("file", "filename", "file_name", "filepath", "file_path", "image", "image_path", "photo"),
    "gender": ("sex",),
    "age": ("age_years", "age_(years)"),
    "ethnicity": ("ethnic_group", "race"),
}
_ROLES = {
    "enrolment": ("enrollment", "enrol", "enroll", "enrolled", "reference", "passport"),
    "probe": ("probes", "live", "gate"),
}
_role = one_of(_ROLES)
_gender = one_of({"female": ("f", "w", "woman", "women", "fem"), "male": ("m", "man", "men")})


@dataclass
class Photo:
    path: str
    """As given, with forward slashes: relative to the table or the folder."""
    role: Role
    row: int | None = None
    sha256: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    """Further columns that differ between one person's photos."""


@dataclass
class Subject:
    id: str
    photos: list[Photo] = field(default_factory=list)
    attributes: dict[str, str] = field(default_factory=dict)
    """What is not known has no key."""
    split: str | None = None

    @property
    def age(self) -> float | None:
        return float(self.attributes["age"]) if "age" in self.attributes else None

    def with_role(self, role: Role) -> list[Photo]:
        return [photo for photo in self.photos if photo.role == role]


@dataclass(frozen=True)
class Population:
    root: Path
    subjects: list[Subject]
    """In order of id."""
    notes: list[str]
    """What was assumed."""
    layout: list[str] = field(default_factory=list)
    """Which column or folder was taken for what."""

    @property
    def reading(self) -> list[str]:
        """How the input was read, in a few lines for the user."""
        roles = [photo.role for subject in self.subjects for photo in subject.photos if photo.path]
        counts = count_of(len(self.subjects), "person", "people")
        if roles:
            counts += f", {count_of(roles.count('enrolment'), 'enrolment photo')}"
            counts += f", {count_of(roles.count('probe'), 'probe')}"
        return [*self.layout, f"{counts}.", *self.notes]

    def locate(self, photo: Photo) -> Path:
        return find_file(self.root, photo.path)


def read_subjects(source: Path, columns: GivenColumns = None) -> Population:
    source = source.expanduser().absolute()
    if (source / "subjects.csv").is_file():
        source /= "subjects.csv"
    if source.is_dir():
        return _from_folder(source)
    table = read_table(source, ("subject", "path"), ALIASES, columns)
    for number, row in table.rows:
        if not row["path"]:
            raise table.error(number, "the path is empty")
    return from_table(table)


def from_table(table: Table) -> Population:
    if not table.rows:
        raise MorphsetError(f"{table.path} has a header but no rows")
    names = [name for name in table.columns if name not in ("subject", "path", "role")]
    readers = {name: _Column(table, name) for name in names}
    subjects: dict[str, Subject] = {}
    said_in: dict[tuple[str, str], int] = {}
    by_photo: set[str] = set()
    unstated = []
    for number, row in table.rows:
        if not row["subject"]:
            raise table.error(number, "the subject is empty")
        subject = subjects.get(row["subject"]) or subjects.setdefault(row["subject"], Subject(row["subject"]))
        photo = Photo(row.get("path", "").replace("\\", "/"), _read_role(table, number, row) or "probe", number)
        if is_missing(row.get("role", "")):
            unstated.append((subject, photo))
        subject.photos.append(photo)
        for name in names:
            if (value := readers[name].read(number, row[name])) is None:
                continue
            photo.attributes[name], first = value, said_in.setdefault((subject.id, name), number)
            if (before := subject.attributes.setdefault(name, value)) != value:
                if name in CORE_ATTRIBUTES:
                    cause = f"subject {subject.id} has {name} {value!r} here but {before!r} in row {first}"
                    raise table.error(number, cause)
                by_photo.add(name)
    for subject in subjects.values():
        subject.attributes = {k: subject.attributes[k] for k in sorted(subject.attributes) if k not in by_photo}
        for photo in subject.photos:
            photo.attributes = {k: photo.attributes[k] for k in sorted(by_photo) if k in photo.attributes}
    notes = [f"The column {name!r} differs within a subject, so it describes photos." for name in sorted(by_photo)]
    notes += _give_roles(unstated)
    layout = table.reading(("subject", "path", "role", "split", *CORE_ATTRIBUTES), "Further attributes")
    return Population(table.path.parent, [subjects[key] for key in sorted(subjects)], notes, [layout])


def _read_role(table: Table, number: int, row: dict[str, str]) -> Role | None:
    given = row.get("role", "")
    if is_missing(given):
        return None
    if (role := _role(given)) is None:
        raise table.error(number, unknown("role", given, _ROLES))
    return "probe" if role == "probe" else "enrolment"


class _Column:
    """Reads one attribute, so that spellings of one value fall into one group."""

    def __init__(self, table: Table, name: str) -> None:
        self.table, self.name = table, name
        self.known: dict[str, str | None] = {}
        self.spellings: dict[str, str] = {}

    def read(self, number: int, cell: str) -> str | None:
        if cell not in self.known:
            self.known[cell] = None if is_missing(cell) else self._standard(number, " ".join(cell.split()))
        return self.known[cell]

    def _standard(self, number: int, cell: str) -> str:
        if self.name == "age":
            age = parse_number(cell)
            if age is None or not 0 <= age <= 120:
                raise self.table.error(number, f"the age {cell!r} is not a number of years from 0 to 120")
            return f"{age:g}"
        standard = standard_value(self.name, cell)
        return standard if self.name in CORE_ATTRIBUTES else self.spellings.setdefault(standard, cell)


def standard_value(attribute: str, value: str) -> str:
    if attribute == "ethnicity":
        return "_".join(value.casefold().split())
    return (attribute == "gender" and _gender(value)) or value.casefold()


def attribute_name(given: str) -> str:
    return name_columns([given], ALIASES, Columns())[0]


def _give_roles(unstated: list[tuple[Subject, Photo]]) -> list[str]:
    for subject, photo in unstated:
        if not subject.with_role("enrolment"):
            photo.role = "enrolment"
    count = sum(photo.role == "probe" for _, photo in unstated)
    note = f"No role was given for {count} further photos of the same people; they were taken as probes."
    return [note] if count else []


def _from_folder(folder: Path) -> Population:
    """A photo at the top is one person; a sub-folder is one person. `enrolment` or `probe` in a path is its role."""
    subjects: dict[str, Subject] = {}
    unstated, others = [], []
    for count, file in enumerate(visible_files(folder)):
        if count >= MAX_ROWS:
            raise MorphsetError(f"{folder} is over the limit of {MAX_ROWS:,} photos")
        relative = file.relative_to(folder)
        if file.suffix.lower() not in IMAGE_SUFFIXES:
            others += [relative.as_posix()] * (file.suffix.lower() != ".tem")
            continue
        if re.search(r"[\ud800-\udfff]", str(relative)):
            raise MorphsetError(f"The name of {str(file)!r} is not UTF-8; rename the file.")
        parts = [part for part in relative.with_suffix("").parts if not _role(part)] or [file.stem]
        name = unicodedata.normalize("NFC", parts[0])
        subject = subjects.setdefault(name, Subject(name))
        within = relative.with_suffix("").as_posix().replace(parts[0], "", 1)
        words = re.findall(r"[^\W\d_]+", within)[::-1]
        role = next(filter(None, map(_role, words)), None)
        stated = role is not None and len(relative.parts) > 1
        subject.photos.append(Photo(relative.as_posix(), "enrolment" if stated and role == "enrolment" else "probe"))
        if not stated:
            unstated.append((subject, subject.photos[-1]))
    if not subjects:
        raise MorphsetError(f"{folder} holds no photos")
    notes = _give_roles(unstated)
    if others:
        notes.append(f"These are not photos by their names, and were passed over: {some_of(others)}.")
    return Population(folder, [subjects[key] for key in sorted(subjects)], notes)


def require_files(population: Population, table: Path) -> None:
    missing = [
        f"row {photo.row}: there is no file {photo.path}"
        for subject in population.subjects
        for photo in subject.photos
        if not population.locate(photo).is_file()
    ]
    if missing:
        raise MorphsetError(f"{table}, {some_of(missing, '; ')}. Paths are relative to the table.")


def age_band(age: float, starts: tuple[int, ...] = AGE_BANDS) -> str:
    if age < starts[0]:
        return f"under {starts[0]}"
    low = max(start for start in starts if start <= age)
    return f"{low}+" if low == starts[-1] else f"{low}-{starts[starts.index(low) + 1] - 1}"


def group_of(subject: Subject, attribute: str, bands: tuple[int, ...] = AGE_BANDS) -> str:
    if attribute not in subject.attributes:
        return MISSING
    value = subject.attributes[attribute]
    return age_band(float(value), bands) if attribute == "age" else value
