"""A foreign set in a table of paths and labels."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from morphset.manifests.inputs import subjects
from morphset.manifests.inputs.attributes import role_name, split_name
from morphset.manifests.inputs.columns import Columns, GivenColumns, standard_name
from morphset.manifests.inputs.subjects import CORE_ATTRIBUTES, Subject, from_table
from morphset.manifests.inputs.tables import NoHeader, Table, is_missing, read_table
from morphset.sets.foreign.entries import BONA_FIDE, MORPH, PROBE, UNNAMED_METHOD, Entry, ForeignSet
from morphset.sets.foreign.labels import TRUE_MEANS, has_both_classes, read_labels, stated_labels, subjects_in
from morphset.sets.foreign.people import name_people_by, require_faces_to_agree
from morphset.sets.foreign.wide import image_columns, with_a_row_an_image
from morphset.support.errors import MorphsetError
from morphset.support.paths import FileFinder, find_file

ALIASES = {
    **subjects.ALIASES,
    "subject": ("subject_a", "subject_1", "subject1", "subjects", "holder", *subjects.ALIASES["subject"]),
    "label": ("class", "kind", *TRUE_MEANS),
    "subject_b": ("subject_2", "subject2", "hidden"),
    "method": ("species", "algorithm", "attack_type", "subset"),
    "split": ("partition",),
    "probe": ("probe_path", "probe_image"),
}
_READ_HERE = ("path", "label", "subject", "subject_b", "method", "split", "probe", "role")
"""Every other column goes into an entry's cells."""


def read_labelled_table(
    path: Path, columns: GivenColumns = None, bona_fide: Sequence[str] = (), pattern: str | None = None
) -> ForeignSet | None:
    """None if it has no labels, as a table of people has not. Its files need not exist.

    `bona_fide` are the labels of that class, where the user gives them, and `pattern` finds the people in the paths.
    """
    path = path.expanduser().absolute()
    given, stated = _with_meaning_of_one(Columns.parse(columns))
    table = _read(path, given, has_labels=bool(bona_fide or given.headers.get("label")))
    if table is None:
        return None
    if "subject" in table.columns and not ("label" in given or bona_fide or has_both_classes(table)):
        return None  # a subjects table may have a `label` or a `class` for another purpose
    table.require_one_reading(ALIASES, ("path", "label", "subject", "subject_b", "split"))
    if bona_fide:
        classes, notes = stated_labels(table, bona_fide)
        table = _with_labels_as_species(table, classes)
    else:
        classes, notes = read_labels(table, stated)
    entries = _entries(table, classes)
    layout = table.reading((*_READ_HERE, *CORE_ATTRIBUTES), others="Further attributes")
    notes += [name_people_by(pattern, entries)] if pattern else _check_guessed_ids(table, entries)
    people, about_people = _people(table, entries)
    reading = [layout, *notes, *about_people]
    return ForeignSet(path, path.parent, entries, people, reading, _of_morphs(table, entries), table)


def _read(path: Path, given: Columns, has_labels: bool) -> Table | None:
    """With a row for each image."""
    try:
        table = read_table(path, ("path", "label"), ALIASES, given)
    except NoHeader as no_paths:
        with suppress(NoHeader):
            table = read_table(path, ("label",), ALIASES, given)
            if by_modality := image_columns(table):
                return with_a_row_an_image(table, by_modality)
        if has_labels:
            raise no_paths
        return None
    by_modality = image_columns(table)
    return with_a_row_an_image(table, by_modality) if by_modality else table


def _with_labels_as_species(table: Table, classes: dict[str, str]) -> Table:
    """Several labels of attacks are their species, unless a column gives those."""
    if "method" in table.columns or list(classes.values()).count(MORPH) < 2:
        return table
    return replace(table, rows=[(number, row | {"method": row["label"]}) for number, row in table.rows])


def _check_guessed_ids(table: Table, entries: list[Entry]) -> list[str]:
    """A column that is only called something like `id` may number the rows, or name something else than people."""
    header = table.header("subject")
    if "subject" not in table.columns or "subject" in table.given or standard_name(header) == "subject":
        return []
    if standard_name(header) == "id" and table.numbers_rows("subject"):
        for entry in entries:
            entry.subjects = []
        return [
            f"The column {header} only numbers the rows, so the people are unknown. "
            'Name them with `columns="subject=HEADER"`.'
        ]
    advice = f'Name another column with `columns="subject=HEADER"`, or insist with `columns="subject={header}"`.'
    require_faces_to_agree(entries, f"the column {header!r} of {table.path}", advice)
    return []


def _of_morphs(table: Table, entries: list[Entry]) -> bool:
    if any("morph" in word.casefold() for word in (table.header("label"), *table.values("label"))):
        return True
    if any(len(entry.subjects) > 1 or entry.kind == PROBE for entry in entries):
        return True
    above_all = os.path.commonpath([entry.path for entry in entries])  # its folders say nothing of a class
    return all(
        "morph" in str(entry.path).removeprefix(above_all).casefold() for entry in entries if entry.kind == MORPH
    )


def _with_meaning_of_one(given: Columns) -> tuple[Columns, str | None]:
    """`--columns is_bona_fide=y` says both that `y` is the label, and what a 1 in it means."""
    named = [name for name in TRUE_MEANS if given.headers.get(name)]
    if not named:
        return given, None
    if len({TRUE_MEANS[name] for name in named}) > 1:
        raise MorphsetError(f"`columns=` has both {' and '.join(named)}; give one of them.")
    return Columns(given.without(named).headers | {"label": given.headers[named[0]]}), TRUE_MEANS[named[0]]


def _entries(table: Table, classes: dict[str, str]) -> list[Entry]:
    """An image that stands in several rows, each with another probe, is one entry."""
    entries: dict[tuple[str, str | None], Entry] = {}
    first_listed: dict[str, Entry] = {}
    find = FileFinder(table.path.parent)
    for number, row in table.rows:
        entry = _entry(table, number, row, classes[row["label"]], find)
        first = first_listed.setdefault(entry.name, entry)
        if (first.kind == MORPH) != (entry.kind == MORPH):
            raise table.error(number, f"{entry.name} has another label in row {first.row}")
        entry = entries.setdefault((entry.name, entry.split), entry)
        probe = row.get("probe", "").replace("\\", "/")
        if not is_missing(probe) and probe not in entry.probes:
            entry.probes.append(probe)
    listed = list(entries.values())
    return listed + _probes_without_rows(table, listed)


def _entry(table: Table, number: int, row: dict[str, str], kind: str, find: FileFinder) -> Entry:
    if not row["path"]:
        raise table.error(number, "the path is empty")
    name = row["path"].replace("\\", "/")
    if kind == BONA_FIDE and role_name(row.get("role", "")) == "probe":
        kind = PROBE
    entry = Entry(name, find(name), kind, subjects_in(row), row=number)
    if not is_missing(row.get("split", "")):
        entry.split = split_name(row["split"]) or row["split"].casefold()
    if kind == MORPH:
        entry.method = UNNAMED_METHOD if is_missing(row.get("method", "")) else row["method"].casefold()
    entry.cells = {column: cell for column, cell in row.items() if column not in _READ_HERE}
    return entry


def _probes_without_rows(table: Table, entries: list[Entry]) -> list[Entry]:
    """Those that only the `probe` column names. One that meets a bona fide image shows that image's person."""
    listed = {entry.name for entry in entries}
    probes: dict[str, Entry] = {}
    for document in entries:
        for name in document.probes:
            if name in listed:
                continue
            if name not in probes:
                path = find_file(table.path.parent, name)
                probes[name] = Entry(name, path, PROBE, split=document.split, row=document.row)
            if document.kind == BONA_FIDE:
                probes[name].subjects = document.subjects[:1]
    return list(probes.values())


def _people(table: Table, entries: list[Entry]) -> tuple[list[Subject], list[str]]:
    """Attributes come from the rows that show one person. The notes say which columns describe photos instead."""
    people = {name: Subject(name) for entry in entries for name in entry.subjects}
    rows = [
        (
            entry.row or 0,
            {"subject": entry.subjects[0], "role": "probe" if entry.kind == PROBE else "enrolment"} | cells,
        )
        for entry in entries
        if entry.kind != MORPH and len(entry.subjects) == 1 and (cells := entry.cells)
    ]
    notes = []
    if rows:
        further = [name for name in table.columns if name not in (*_READ_HERE, "alpha")]
        settled = Columns(dict.fromkeys(("path", "split"), ()) | table.given.headers)
        population = from_table(replace(table, columns=["subject", "role", *further], rows=rows, given=settled))
        people |= {subject.id: subject for subject in population.subjects}
        notes = population.notes
    return [people[name] for name in sorted(people)], notes
