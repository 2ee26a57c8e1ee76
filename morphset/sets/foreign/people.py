"""Giving a foreign set's images their people from names, where the faces do not speak against it."""

import re
from collections.abc import Sequence

from morphset.sets.foreign.entries import MORPH, Entry
from morphset.sets.foreign.faces import agreement
from morphset.sets.foreign.names import Naming, namings, people_by_pattern
from morphset.support.errors import MorphsetError, some_of

_ADVICE = "To name the people, give a pattern with `people=`, or describe the set by a table."
_AGAINST = {"joins": "one id has several faces", "splits": "one face has several ids"}


def name_people(entries: Sequence[Entry], of_morphs: bool) -> str:
    """Fill in the people by the one naming that holds, if there is one. Returns a line for the user."""
    photos = [entry for entry in entries if entry.kind != MORPH]
    attacks = [entry for entry in entries if entry.kind == MORPH]
    fitting: dict[tuple[int, ...], Naming] = {}
    for naming in namings([entry.path for entry in photos]):
        if naming.fits([entry.path for entry in attacks], people=2 if of_morphs else 1):
            fitting.setdefault(_grouping(naming, photos), naming)
    if not fitting:
        return f"The files' names do not say who is in them. {_ADVICE}"

    agreed = []
    unchecked = []
    for naming in fitting.values():
        verdict = agreement({entry.path: name for entry in photos for name in naming.person_of(entry.path)})
        if verdict == "agrees":
            agreed.append(naming)
        elif verdict == "unchecked":
            unchecked.append(naming)
    if agreed:  # of two that a sample allows, the coarser keeps more of one person's images together
        naming = min(agreed, key=lambda one: len(one.ids))
    elif of_morphs and len(unchecked) == len(fitting) == 1:  # that morphs name two of the ids is a second sign
        naming = unchecked[0]
    else:
        cause = "no face could be read to check them" if unchecked else "the faces do not agree with them"
        return f"The names may hold ids, but {cause}, so the people are unknown. {_ADVICE}"
    if doubt := naming.lookalike_ids():
        return f"{' and '.join(doubt)} may be one person or two, so the people are unknown. {_ADVICE}"

    for entry in photos:
        entry.subjects = naming.person_of(entry.path)
    for entry in attacks:
        entry.subjects = naming.people_in(entry.path)
    return _example(attacks)


def name_people_by(pattern: str, entries: Sequence[Entry]) -> str:
    """Fill in the people by the user's regular expression."""
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise MorphsetError(f"`people=` takes a regular expression, and {pattern!r} is none: {error}") from error
    misfits = []
    for entry in entries:
        entry.subjects = people_by_pattern(compiled, entry.name)
        if not 1 <= len(entry.subjects) <= (2 if entry.kind == MORPH else 1):
            misfits.append(f"{entry.name} ({', '.join(entry.subjects) or 'nobody'})")
    if misfits:
        raise MorphsetError(
            f"The pattern {pattern!r} must find one person in the name of a photo, and one or two in that of an "
            f"attack. It finds: {some_of(misfits, '; ')}."
        )
    require_faces_to_agree(entries, f"the pattern {pattern!r}", "Give another with `people=`.")
    return _example([entry for entry in entries if entry.kind == MORPH] or entries)


def require_faces_to_agree(entries: Sequence[Entry], source: str, advice: str) -> None:
    verdict = agreement({entry.path: entry.subjects[0] for entry in entries if entry.kind != MORPH and entry.subjects})
    if verdict in _AGAINST:
        raise MorphsetError(f"Going by {source}, {_AGAINST[verdict]}, so it does not tell the people. {advice}")


def _grouping(naming: Naming, photos: Sequence[Entry]) -> tuple[int, ...]:
    """Equal for two namings that put the same photos together."""
    numbers: dict[tuple[str, ...], int] = {}
    return tuple(numbers.setdefault(naming.place.words_in(entry.path), len(numbers)) for entry in photos)


def _example(entries: Sequence[Entry]) -> str:
    example = max(entries, key=lambda entry: len(entry.subjects))
    return f"People are read from names: {example.name} is of {' and '.join(example.subjects)}."
