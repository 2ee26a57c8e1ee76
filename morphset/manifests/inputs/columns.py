"""Which column of a table is what: by the user's word (`columns=`), by our own name for it, or by a synonym."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

from morphset.support.errors import MorphsetError, some_of, unknown

Aliases = Mapping[str, Sequence[str]]
"""For each column's name, the other headers that mean it."""

SET_ASIDE = "other_"
"""Goes in front of a header that has one of our names, where the user says that it is not that column."""


def standard_name(header: str) -> str:
    """`Subject ID`, `subject-id` and `subject_id` are one header."""
    return re.sub(r"[\s_-]+", "_", header.casefold()).strip("_")


@dataclass(frozen=True)
class Columns:
    """The columns that a user has named."""

    headers: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For each of our names, its header. Several tables may need several headers. No header means no column."""

    @classmethod
    def parse(cls, given: "GivenColumns") -> "Columns":
        """From `"subject=face_id,gender=sex_self"`, a list of such texts, or `{"subject": "face_id"}`."""
        if isinstance(given, Columns):
            return given
        if isinstance(given, Mapping):
            pairs = [(name, str(header or "")) for name, header in given.items()]
        else:
            texts = [given] if isinstance(given, str) else given or []
            pairs = [pair for text in texts for pair in _pairs_in(text)]
        headers: dict[str, tuple[str, ...]] = {}
        for name, header in pairs:
            key = standard_name(name)
            headers.setdefault(key, ())
            if header.strip():
                headers[key] += (header.strip(),)
        return cls(headers)

    def require_known(self, names: Sequence[str]) -> None:
        """Stop at a name that is nearly one of `names`, and at a header that is given for two of them."""
        meanings: dict[str, str] = {}
        for name, headers in self.headers.items():
            if name not in names and get_close_matches(name, names, cutoff=0.8):
                raise MorphsetError(f"`columns=`: {unknown('column', name, names)}")
            for header in headers:
                if (first := meanings.setdefault(standard_name(header), name)) != name:
                    raise MorphsetError(f"`columns=` names {header!r} twice: as {first} and as {name}")

    def __bool__(self) -> bool:
        return bool(self.headers)

    def __contains__(self, name: str) -> bool:
        return name in self.headers

    def only(self, names: Collection[str]) -> "Columns":
        """The part that is meant for one kind of table, where a command reads several kinds."""
        return Columns({name: headers for name, headers in self.headers.items() if name in names})

    def without(self, names: Collection[str]) -> "Columns":
        return Columns({name: headers for name, headers in self.headers.items() if name not in names})

    def in_terms_of(self, aliases: Aliases) -> "Columns":
        """`sex=col3` names the gender, since `sex` is a synonym of it."""
        meanings = {synonym: name for name, synonyms in reversed(list(aliases.items())) for synonym in synonyms}
        return Columns(
            {name if name in aliases else meanings.get(name, name): own for name, own in self.headers.items()}
        )

    def positions(self) -> dict[str, int] | None:
        """For a table with no header row, each column's place from 0. None unless all are given as numbers."""
        numbers = {name: headers[0] for name, headers in self.headers.items() if headers}
        if numbers and all(re.fullmatch("[1-9][0-9]{0,2}", number) for number in numbers.values()):
            return {name: int(number) - 1 for name, number in numbers.items()}
        return None

    def require_among(self, found: Sequence[str], where: str) -> None:
        """Stop unless every named header is one of those `found`."""
        known = {standard_name(header) for header in found}
        for name, headers in self.headers.items():
            for header in headers:
                if standard_name(header) not in known:
                    raise MorphsetError(
                        f'`columns="{name}={header}"`: there is no column {header!r} in {where}. '
                        f"The headers are: {list_headers(found)}."
                    )


GivenColumns = Columns | str | Sequence[str] | Mapping[str, str] | None
"""Whatever `Columns.parse` takes."""


def _pairs_in(text: str) -> list[tuple[str, str]]:
    pairs = []
    for part in re.split(r",(?=\s*[\w -]+=)", text.strip(" ,")):  # a header may itself hold a comma
        name, equals, header = part.partition("=")
        if not equals or not name.strip():
            raise MorphsetError(f"Write `columns=` as NAME=HEADER, such as subject=face_id,gender=sex; not {part!r}")
        pairs.append((name, header))
    return pairs


def name_columns(headers: Sequence[str], aliases: Aliases, given: Columns) -> list[str]:
    """Our name for each header. The user's word comes first, then our own name, then the first synonym that fits."""
    standard = [standard_name(header) for header in headers]
    names = [SET_ASIDE + name if name in given else name for name in standard]
    settled = set()
    for name, candidates in given.headers.items():
        places = [standard.index(key) for key in map(standard_name, candidates) if key in standard]
        if places:
            names[places[0]] = name
            settled.add(places[0])
        elif candidates and name in standard:  # the named header is another table's
            names[standard.index(name)] = name
    for name, synonyms in aliases.items():
        if name in names or given.headers.get(name) == ():
            continue
        for synonym in synonyms:
            if synonym in names and names.index(synonym) not in settled:
                names[names.index(synonym)] = name
                break
    return names


def list_headers(headers: Iterable[str]) -> str:
    return some_of([header[:40] for header in headers if header], most=30)
