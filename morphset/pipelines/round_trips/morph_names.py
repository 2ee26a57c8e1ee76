"""Which of a dataset's pairs another tool's morph is said to show: by its file's name, or by a table's row."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from morphset.manifests.folder import DatasetFolder
from morphset.manifests.inputs.columns import GivenColumns
from morphset.manifests.inputs.subjects import ALIASES as SUBJECT_ALIASES
from morphset.manifests.inputs.subjects import Photo, Subject
from morphset.manifests.inputs.tables import is_missing, parse_number, read_table
from morphset.manifests.ledger import Pair
from morphset.pipelines.build.intake import source_of
from morphset.pipelines.round_trips.imports import files_in
from morphset.support.paths import find_file

Words = tuple[str, ...]
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
_ALIASES = {
    "path": (*SUBJECT_ALIASES["path"], "morph", "output", "output_filename"),
    "subject_a": ("subject", "subject_1", "subject1", "holder", "image1", "image_1"),
    "subject_b": ("subject_2", "subject2", "hidden", "image2", "image_2"),
    "alpha": ("factor", "blending_factor"),
}
_UBO_PERCENT = re.compile(r"_B(\d\d)_W\d\d")
_DECIMAL = re.compile(r"(?:(?<![\d.])|(?<=alpha))(0\.\d+)")


@dataclass(frozen=True)
class MorphFile:
    path: Path
    people: str
    """Text that names the two people, the holder first."""
    alpha: float | None
    """None where neither its name nor its row says."""


@dataclass(frozen=True)
class Mention:
    """A person, found among the words of a name."""

    subject: Subject
    photo: Photo
    start: int
    end: int


@dataclass(frozen=True)
class Claim:
    pair: Pair
    holder: Mention
    hidden: Mention


def morph_files(paths: Sequence[Path], columns: GivenColumns = None) -> tuple[list[MorphFile], list[str]]:
    """From images, folders and tables. The lines say how each table was read."""
    files: list[MorphFile] = []
    reading = []
    for path in paths:
        if path.suffix.lower() not in _TABLE_SUFFIXES or path.is_dir():
            files += [_described_by_name(file) for file in files_in([path])]
            continue
        table = read_table(path, ("path", "subject_a", "subject_b"), _ALIASES, columns)
        reading.append(table.reading(used=_ALIASES))
        for number, row in table.rows:
            alpha = parse_number(row.get("alpha", ""))
            if not is_missing(row.get("alpha", "")) and (alpha is None or not 0 < alpha < 1):
                raise table.error(number, f"alpha lies between 0 and 1, unlike {row['alpha']!r}")
            file = find_file(path.absolute().parent, row["path"].replace("\\", "/"))
            files.append(MorphFile(file, f"{row['subject_a']} {row['subject_b']}", alpha))
    return files, reading


def _described_by_name(path: Path) -> MorphFile:
    alpha = None
    people = path.stem
    if match := _UBO_PERCENT.search(people):
        alpha = int(match[1]) / 100
    elif match := _DECIMAL.search(people):
        alpha = float(match[1])
        people = people.replace(match[1], " ", 1)
    return MorphFile(path, people, alpha)


def _words(text: str) -> Words:
    """Without leading zeros, which spreadsheets drop."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", text).casefold())
    return tuple(word.lstrip("0") if word.isdecimal() else word for word in words)


class PairNames:
    """A person may be named by their id, by the name of one of their photos, or by the id of their bona fide image."""

    def __init__(self, dataset: DatasetFolder) -> None:
        self._pairs = {frozenset(pair.subjects): pair for pair in dataset.ledger.pairs}
        self._named: dict[Words, list[tuple[Subject, Photo]]] = defaultdict(list)
        images: dict[str, list[str]] = defaultdict(list)
        for record in dataset:
            if record.kind == "bona_fide":
                images[record.sources[0]].append(record.id)
        for subject in dataset.subjects.values():
            if subject.split is None:
                continue
            for name in (subject.id, subject.id.rpartition("/")[2]):
                self._named[_words(name)].append((subject, source_of(subject)))
            for photo in subject.photos:
                for name in (PurePosixPath(photo.path).stem, *images[photo.sha256]):
                    self._named[_words(name)].append((subject, photo))
        self._longest = max(map(len, self._named), default=0)

    def claims(self, text: str) -> list[Claim]:
        """Every pair whose two people the text names, the reading that explains most words first."""
        mentions = list(self._mentions(_words(text)))
        claims = []
        for holder in mentions:
            for hidden in mentions:
                pair = self._pairs.get(frozenset((holder.subject.id, hidden.subject.id)))
                if pair and holder.end <= hidden.start:
                    claims.append(Claim(pair, holder, hidden))
        return sorted(claims, key=_words_explained, reverse=True)

    def _mentions(self, words: Words) -> Iterator[Mention]:
        for start in range(len(words)):
            for end in range(start + 1, min(start + self._longest, len(words)) + 1):
                for subject, photo in self._named.get(words[start:end], []):
                    yield Mention(subject, photo, start, end)


def _words_explained(claim: Claim) -> int:
    return sum(mention.end - mention.start for mention in (claim.holder, claim.hidden))
