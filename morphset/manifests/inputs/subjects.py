"""The people and their photos, from a subjects table, a folder, or one of those for each site."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from morphset.manifests.inputs.attributes import AGE_BANDS, Role, age_group, role_name, typical_age
from morphset.manifests.inputs.attributes import standard_value as standard_value
from morphset.manifests.inputs.cells import MAX_ROWS
from morphset.manifests.inputs.columns import SET_ASIDE, Columns, GivenColumns, name_columns
from morphset.manifests.inputs.consent import CONSENT, NO, PERMISSIONS, PUBLISH, YES, read_answers
from morphset.manifests.inputs.subject_columns import (
    ALIASES,
    COLUMNS,
    CORE_ATTRIBUTES,
    SITE,
    AttributeReader,
    read_role,
    refuse_unnamed_columns,
)
from morphset.manifests.inputs.tables import Table, count_of, read_table, require_named_columns
from morphset.manifests.verdicts import PhotoVerdict
from morphset.support.errors import MorphsetError, some_of
from morphset.support.files import IMAGE_SUFFIXES, sha256_file, visible_files
from morphset.support.paths import find_file

MISSING = "missing"

Source = str | os.PathLike[str]


@dataclass
class Photo:
    path: str
    """As given, with forward slashes: relative to the table or the folder. With several sites, relative to the
    folder that holds them all."""
    role: Role
    row: int | None = None
    sha256: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    """Further columns that differ between one person's photos."""
    check: PhotoVerdict | None = None
    """Of an enrolment photo that a build has checked."""


@dataclass
class Subject:
    id: str
    photos: list[Photo] = field(default_factory=list)
    attributes: dict[str, str] = field(default_factory=dict)
    """What is not known has no key."""
    split: str | None = None

    @property
    def age(self) -> float | None:
        """At enrolment. A range counts as its middle."""
        return typical_age(self.attributes["age"]) if "age" in self.attributes else None

    @property
    def site(self) -> str | None:
        return self.attributes.get(SITE)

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
    sources: dict[str, Path] = field(default_factory=dict)
    """Each site's table or folder, if several were read."""
    roles_assumed: bool = False
    """Whether some photos were taken as probes only because they came after a person's first."""
    without_consent: list[Subject] = field(default_factory=list)
    """Those whom `read_subjects` has left out of `subjects`."""
    inputs: list[Path] = field(default_factory=list)
    columns: Columns = field(default_factory=Columns)
    """With `inputs`, what `read_subjects` was given."""

    @property
    def reading(self) -> list[str]:
        """How the input was read, in a few lines for the user."""
        counts = count_of(len(self.subjects), "person", "people")
        if sites := Counter(subject.site for subject in self.subjects if subject.site):
            counts += f" ({some_of([f'{count:,} at {site}' for site, count in sites.items()])})"
        if roles := Counter(photo.role for subject in self.subjects for photo in subject.photos if photo.path):
            counts += f", {count_of(roles['enrolment'], 'enrolment photo')}, {count_of(roles['probe'], 'probe')}"
        return [*self.layout, f"{counts}.", *self.notes]

    def locate(self, photo: Photo) -> Path:
        return find_file(self.root, photo.path)

    def hashes_of(self, subject: Subject) -> set[str]:
        """Of those of a person's photos that are there."""
        return {sha256_file(path) for path in map(self.locate, subject.photos) if path.is_file()}


def read_subjects(source: Source | Sequence[Source], columns: GivenColumns = None) -> Population:
    """With several tables or folders, each is a site, and a subject's id is `<site>/<id>`."""
    given = Columns.parse(columns).in_terms_of(ALIASES)
    given.require_known(COLUMNS)
    paths = [_table_or_folder(path) for path in as_paths(source)]
    tables = {
        path: read_table(path, ("subject", "path"), ALIASES, columns, one_of_several=len(paths) > 1)
        for path in paths
        if not path.is_dir()
    }
    if given and not tables:
        raise MorphsetError(f"`columns=` is for tables, and {paths[0]} is a folder with no subjects.csv")
    if len(paths) > 1:
        require_named_columns(columns, list(tables.values()))
    populations = [_with_photos(tables[path]) if path in tables else _from_folder(path) for path in paths]
    population = populations[0] if len(paths) == 1 else _join_sites(paths, populations)
    return _consenting(replace(population, inputs=paths, columns=given))


def _consenting(population: Population) -> Population:
    """Whoever is listed again with the same photo under another id has not consented there either."""
    refusing = {subject.id for subject in population.subjects if subject.attributes.get(CONSENT) == NO}
    if refusing:
        hashes = {subject.id: population.hashes_of(subject) for subject in population.subjects}
        barred = {photo for name in refusing for photo in hashes[name]}
        refusing |= {name for name, own in hashes.items() if own & barred}
    staying = [subject for subject in population.subjects if subject.id not in refusing]
    if not staying:
        raise MorphsetError(f"Nobody in {population.inputs[0]} has a yes for consent in all their rows.")
    notes = list(population.notes)
    if refusing:
        count = count_of(len(refusing), "person", "people")
        notes.append(f"Left out {count} without a yes for consent in all their rows: {some_of(sorted(refusing))}.")
    if private := [subject.id for subject in staying if subject.attributes.get(PUBLISH) == NO]:
        count = count_of(len(private), "person", "people")
        notes.append(f"Exports, public releases and galleries will not show {count}: {some_of(private)}.")
    left_out = [subject for subject in population.subjects if subject.id in refusing]
    return replace(population, subjects=staying, without_consent=left_out, notes=notes)


def as_paths(source: Source | Sequence[Source]) -> list[Path]:
    sources = [source] if isinstance(source, str | os.PathLike) else source
    if not sources:
        raise MorphsetError("Give at least one subjects table or folder.")
    return [Path(one).expanduser().absolute() for one in sources]


def _table_or_folder(path: Path) -> Path:
    return path / "subjects.csv" if (path / "subjects.csv").is_file() else path


def _with_photos(table: Table) -> Population:
    for number, row in table.rows:
        if not row["path"]:
            raise table.error(number, "the path is empty")
    return from_table(table)


def from_table(table: Table) -> Population:
    """The table needs a `subject` column. Without `path`, each row is a photo with an empty path."""
    if not table.rows:
        raise MorphsetError(f"{table.path} has a header but no rows")
    table.require_one_reading(ALIASES, COLUMNS)
    refuse_unnamed_columns(table)
    answers = {name: by_row for name in PERMISSIONS if (by_row := read_answers(table, name))}
    described = [name for name in table.columns if name not in ("subject", "path", "role", *PERMISSIONS)]
    readers = [AttributeReader(table, name) for name in described]
    subjects: dict[str, Subject] = {}
    without_role = []
    for number, row in table.rows:
        if not row["subject"]:
            raise table.error(number, "the subject is empty")
        if row["subject"] not in subjects:
            subjects[row["subject"]] = Subject(row["subject"])
        subject = subjects[row["subject"]]
        role = read_role(table, number, row)
        photo = Photo(row.get("path", "").replace("\\", "/"), role or "probe", number)
        for reader in readers:
            if (value := reader.read(number, row[reader.name])) is not None:
                photo.attributes[reader.name] = value
        subject.photos.append(photo)
        if role is None:
            without_role.append((subject, photo))
    role_notes = _give_roles(without_role)
    notes = _move_attributes_to_people(table, list(subjects.values())) + role_notes
    for subject in subjects.values():
        for name, by_row in answers.items():
            subject.attributes[name] = YES if all(by_row[photo.row or 0] for photo in subject.photos) else NO
    layout = table.reading(COLUMNS, others="Further attributes")
    if absent := [name for name in CORE_ATTRIBUTES if name not in table.columns]:
        layout += f" No column for {', '.join(absent)}."
    in_order = [subjects[name] for name in sorted(subjects)]
    return Population(table.path.parent, in_order, notes, [layout], roles_assumed=bool(role_notes))


def _move_attributes_to_people(table: Table, subjects: list[Subject]) -> list[str]:
    """A column describes people if it never differs within one. Otherwise it stays with the photos."""
    of_photos = set()
    for subject in subjects:
        first_said: dict[str, Photo] = {}
        for photo in subject.photos:
            for name, value in photo.attributes.items():
                first = first_said.setdefault(name, photo)
                if first.attributes[name] == value:
                    continue
                if name in ("gender", "ethnicity"):
                    cause = f"has {name} {value!r} here but {first.attributes[name]!r} in row {first.row}"
                    raise table.error(photo.row or 0, f"subject {subject.id} {cause}")
                of_photos.add(name)
    for subject in subjects:
        enrolment_first = sorted(subject.photos, key=lambda photo: photo.role != "enrolment")
        values: dict[str, str] = {}
        for photo in enrolment_first:
            values = photo.attributes | values
            photo.attributes = {name: photo.attributes[name] for name in sorted(of_photos & photo.attributes.keys())}
        subject.attributes = {
            name: values[name] for name in sorted(values) if name not in of_photos or name in ("age", SITE)
        }
    return [
        f"The column {name!r} differs within a subject, so "
        + ("the enrolment photo's is the person's." if name in ("age", SITE) else "it describes photos.")
        for name in sorted(of_photos)
    ]


def attribute_name(given: str) -> str:
    return name_columns([given], ALIASES, Columns())[0]


def _give_roles(without_role: list[tuple[Subject, Photo]]) -> list[str]:
    """A person's first photo is the enrolment photo, unless another is said to be."""
    enrolled = set()
    for subject, photo in without_role:
        if subject.id not in enrolled and not subject.with_role("enrolment"):
            photo.role = "enrolment"
        enrolled.add(subject.id)
    count = sum(photo.role == "probe" and bool(photo.path) for _, photo in without_role)
    if not count:
        return []
    return [f"Where no role is given, a person's photos after the first are taken as probes: {count:,} in all."]


def _from_folder(folder: Path) -> Population:
    """A photo at the top is one person; a sub-folder is one person. `enrolment` or `probe` in a path is its role."""
    subjects: dict[str, Subject] = {}
    without_role, passed_over, layouts = [], [], set()
    for count, file in enumerate(visible_files(folder)):
        if count >= MAX_ROWS:
            raise MorphsetError(f"{folder} is over the limit of {MAX_ROWS:,} photos")
        relative = file.relative_to(folder)
        if file.suffix.lower() not in IMAGE_SUFFIXES:
            if file.suffix.lower() != ".tem":
                passed_over.append(relative.as_posix())
            continue
        if re.search(r"[\ud800-\udfff]", str(relative)):
            raise MorphsetError(f"The name of {str(file)!r} is not UTF-8; rename the file.")
        name, role = _person_and_role(relative)
        layouts.add("each sub-folder is one person" if name in relative.parts[:-1] else "a file's name is its person")
        name = unicodedata.normalize("NFC", name)
        subject = subjects.setdefault(name, Subject(name))
        photo = Photo(relative.as_posix(), "enrolment" if role == "enrolment" else "probe")
        subject.photos.append(photo)
        if role is None:
            without_role.append((subject, photo))
    if not subjects:
        raise MorphsetError(f"{folder} holds no photos")
    notes = _give_roles(without_role)
    roles_assumed = bool(notes)
    if passed_over:
        notes.append(f"These are not photos by their names, and were passed over: {some_of(passed_over)}.")
    layout = f"Read the folder {folder.name}: {'; at the top, '.join(sorted(layouts, reverse=True))}."
    in_order = [subjects[name] for name in sorted(subjects)]
    return Population(folder, in_order, notes, [layout], roles_assumed=roles_assumed)


def _person_and_role(relative: Path) -> tuple[str, str | None]:
    """The person is the first part of the path that is no role. The last role in the rest of it counts."""
    path = relative.with_suffix("")
    name = next((part for part in path.parts if not role_name(part)), relative.stem)
    if len(relative.parts) == 1:
        return name, None
    words = re.findall(r"[^\W\d_]+", path.as_posix().replace(name, "", 1))
    roles = [role for word in words if (role := role_name(word))]
    return name, roles[-1] if roles else None


def _join_sites(paths: list[Path], populations: list[Population]) -> Population:
    sites = _site_names(paths)
    root = Path(os.path.commonpath([population.root.resolve() for population in populations]))
    subjects, notes, layout = [], [], []
    for site, population in zip(sites, populations, strict=True):
        folder = population.root.resolve().relative_to(root).as_posix()
        for subject in population.subjects:
            attributes = {**subject.attributes, SITE: site}
            if subject.site not in (None, site):
                attributes[SET_ASIDE + SITE] = subject.attributes[SITE]
            photos = [replace(photo, path=str(PurePosixPath(folder, photo.path))) for photo in subject.photos]
            subjects.append(Subject(f"{site}/{subject.id}", photos, dict(sorted(attributes.items()))))
        layout += [f"Site {site}: {line}" for line in population.layout]
        notes += [f"Site {site}: {note}" for note in population.notes]
        if any(subject.site not in (None, site) for subject in population.subjects):
            notes.append(f"Site {site}: The table's own column of sites is kept as {SET_ASIDE + SITE}.")
    subjects.sort(key=lambda subject: subject.id)
    roles_assumed = any(population.roles_assumed for population in populations)
    return Population(root, subjects, notes, layout, dict(zip(sites, paths, strict=True)), roles_assumed)


def _site_names(paths: list[Path]) -> list[str]:
    """A table's name, or its folder's where the name is `subjects` or is another table's too."""
    own_names = [path.resolve().name if path.is_dir() else path.stem for path in paths]
    uses = Counter(name.casefold() for name in own_names)
    sites: dict[str, Path] = {}
    for path, name in zip(paths, own_names, strict=True):
        if uses[name.casefold()] > 1 or name.casefold() == "subjects":
            name = path.parent.resolve().name or name
        name = unicodedata.normalize("NFC", name)
        for other, other_path in sites.items():
            if other_path.resolve() == path.resolve():
                raise MorphsetError(f"{path} is given twice.")
            if other.casefold() == name.casefold():
                raise MorphsetError(f"{other_path} and {path} would both be the site {name!r}; rename one of them.")
        sites[name] = path
    return list(sites)


def require_files(population: Population, table: Path) -> None:
    """`table` is named in the message, unless the population comes from several."""
    missing: dict[Path, list[str]] = {}
    for subject in population.subjects:
        for photo in subject.photos:
            if not population.locate(photo).is_file():
                source = population.sources.get(subject.site or "", table)
                missing.setdefault(source, []).append(f"row {photo.row}: there is no file {photo.path}")
    if missing:
        causes = "; ".join(f"{source}, {some_of(rows, '; ')}" for source, rows in missing.items())
        raise MorphsetError(f"{causes}. Paths are relative to the table.")


def group_of(subject: Subject, attribute: str, bands: tuple[int, ...] = AGE_BANDS) -> str:
    if attribute not in subject.attributes:
        return MISSING
    value = subject.attributes[attribute]
    return age_group(value, bands) if attribute == "age" else value
