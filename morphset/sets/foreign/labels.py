"""Which class each label of a table means. Tools disagree on whether 1 is a morph, so that is never assumed."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath

from morphset.manifests.inputs.columns import standard_name
from morphset.manifests.inputs.tables import Table, is_missing, parse_number
from morphset.sets.foreign import words
from morphset.sets.foreign.entries import BONA_FIDE, MORPH, PROBE
from morphset.support.errors import MorphsetError, some_of

TRUE_MEANS = {
    **dict.fromkeys(("is_morph", "is_morphed", "is_attack", "is_spoof", "is_fake"), MORPH),
    **dict.fromkeys(("is_bona_fide", "is_bonafide", "is_genuine", "is_live", "is_real"), BONA_FIDE),
}
"""Headers of yes-or-no columns, with the class that a yes means."""
_OTHER = {MORPH: BONA_FIDE, BONA_FIDE: MORPH}
_WORDS = {MORPH: "a morph", BONA_FIDE: "bona fide"}
_STRAY = 0.1
"""The share of a class that may carry the other class's sign."""

Row = dict[str, str]


def yes_or_no(cell: str) -> bool | None:
    """bob writes -1 for no."""
    if (number := parse_number(cell)) is not None:
        return number == 1 if number in (1, 0, -1) else None
    return {"true": True, "yes": True, "false": False, "no": False}.get(cell.casefold())


def has_both_classes(table: Table) -> bool:
    cells = table.values("label")
    return {True, False} <= set(map(yes_or_no, cells)) or {BONA_FIDE, MORPH} <= set(map(words.class_of_label, cells))


def read_labels(table: Table, stated: str | None = None) -> tuple[dict[str, str], list[str]]:
    """The class of each cell in the column `label`, and lines that say how a 1 was read.

    `stated` is the class that the user says a 1 means.
    """
    classes: dict[str, str] = {}
    answers: dict[str, bool] = {}
    for number, row in table.rows:
        cell = row["label"]
        if cell in classes or cell in answers:
            continue
        if kind := words.class_of_label(cell):
            classes[cell] = kind
        elif (answer := yes_or_no(cell)) is not None:
            answers[cell] = answer
        else:
            raise table.error(
                number,
                f"unknown label {cell!r}. The labels are {_listed(table)}. Say which are bona fide with `bona_fide=`, "
                'or name the column that holds the class with `columns="label=HEADER"`.',
            )
    if not answers:
        return classes, []
    if {0, -1} <= set(map(parse_number, answers)):
        raise MorphsetError(f"{table.path} has the labels 0 and -1. Say which is bona fide with `bona_fide=`.")
    yes, reason = (stated, "as `columns=` says") if stated else _meaning_of_yes(table, answers)
    classes |= {cell: yes if answer else _OTHER[yes] for cell, answer in answers.items()}
    meanings = ", ".join(f"{cell} is {_WORDS[classes[cell]]}" for cell in sorted(answers))
    return classes, [f"In {table.header('label')}, {meanings}, {reason}."]


def stated_labels(table: Table, bona_fide: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """The same where the user lists the labels of bona fide images. Any other is an attack's, unless it says probe."""
    named = {_plain(label): label for label in bona_fide}
    classes = {}
    for number, row in table.rows:
        cell = row["label"]
        if cell in classes:
            continue
        if _plain(cell) in named:
            classes[cell] = BONA_FIDE
        elif is_missing(cell):
            raise table.error(number, "it has no label")
        else:
            classes[cell] = PROBE if words.class_of_label(cell) == PROBE else MORPH
    if absent := [label for plain, label in named.items() if plain not in map(_plain, classes)]:
        raise MorphsetError(f"{table.path} has no label {absent[0]!r}. Its labels are {_listed(table)}.")
    attacks = sorted(cell for cell, kind in classes.items() if kind == MORPH)
    return classes, [f"In {table.header('label')}, bona fide: {', '.join(bona_fide)}. Attacks: {some_of(attacks)}."]


def _plain(label: str) -> str | float:
    """`+1` and `1.0` are one label, and so are `Live` and `live`."""
    number = parse_number(label.strip())
    return standard_name(label) if number is None else number


def _listed(table: Table) -> str:
    return some_of(sorted(table.values("label")), most=12)


def _meaning_of_yes(table: Table, answers: dict[str, bool]) -> tuple[str, str]:
    header = table.header("label")
    shown = {}
    if by_header := TRUE_MEANS.get(standard_name(header)):
        shown["the header"] = by_header
    signs = {"the second subjects": _by_subjects, "the methods": _by_method, "the paths": _by_path}
    for source, class_of in signs.items():
        if meaning := _shown_by(class_of, table, answers):
            shown[source] = meaning
    if len(set(shown.values())) == 1:
        return next(iter(shown.values())), f"going by {' and '.join(shown)}"
    found = "; ".join(f"by {source} it is {_WORDS[kind]}" for source, kind in shown.items()) or "nothing shows which"
    raise MorphsetError(
        f"{table.path}: in {header!r}, 1 could be a morph or bona fide, and {found}. "
        "Say which label is bona fide with `bona_fide=`."
    )


def _shown_by(class_of: Callable[[Row], str | None], table: Table, answers: dict[str, bool]) -> str | None:
    """The class of a yes, if a sign that some rows carry goes with one answer and not with the other."""
    rows = [row for _, row in table.rows if row["label"] in answers]
    sizes = Counter(answers[row["label"]] for row in rows)
    votes = Counter((answers[row["label"]], class_of(row)) for row in rows)
    for yes in (MORPH, BONA_FIDE):
        no = _OTHER[yes]
        in_favour = 2 * votes[True, yes] > sizes[True] or 2 * votes[False, no] > sizes[False]
        against = votes[True, no] > _STRAY * sizes[True] or votes[False, yes] > _STRAY * sizes[False]
        if in_favour and not against:
            return yes
    return None


def _by_subjects(row: Row) -> str | None:
    return MORPH if len(subjects_in(row)) > 1 else None


def _by_method(row: Row) -> str | None:
    method = row.get("method", "")
    if is_missing(method) or method.casefold() == "none":
        return None
    return BONA_FIDE if words.class_of_label(method) == BONA_FIDE else MORPH


def _by_path(row: Row) -> str | None:
    """The last part of the path that names a class."""
    for part in reversed(PurePosixPath(row["path"].replace("\\", "/")).parts):
        found = words.words_in(part)
        if found & words.SURELY_BONA_FIDE:
            return BONA_FIDE
        if words.names_morphs(found):
            return MORPH
        if words.class_of_label(part) == BONA_FIDE:
            return BONA_FIDE
    return None


def subjects_in(row: Row) -> list[str]:
    """From `subject` and `subject_b`, or from one cell such as `001;113`."""
    cells = f"{row.get('subject', '')};{row.get('subject_b', '')}"
    names = map(str.strip, cells.replace("|", ";").replace("+", ";").split(";"))
    return [sys.intern(name) for name in dict.fromkeys(names) if not is_missing(name)]
