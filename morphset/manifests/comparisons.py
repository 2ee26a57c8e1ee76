"""For a matcher that morphset cannot call: the list of comparisons to make, and the scores that come back."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import Literal, NamedTuple

from morphset.manifests.inputs.columns import GivenColumns
from morphset.manifests.inputs.tables import Table, count_of, is_missing, parse_number, read_table, to_csv
from morphset.manifests.ledger import first_ids
from morphset.manifests.records import Record, captures_by_subject, probes_by_subject
from morphset.support.errors import MorphsetError
from morphset.support.files import write_atomic
from morphset.support.seeds import digest

COLUMNS = ("image", "probe", "score")
_ALIASES = {
    "image": ("reference", "image_path"),
    "probe": ("probe_image", "probe_path"),
    "score": ("similarity", "distance", "match_score"),
}
_FALSE_MATCHES_WANTED = 30
"""So many put a false-match rate within about a third of its true value, 19 times in 20."""
_MOST_IMPOSTORS = 300_000

Kind = Literal["morph", "genuine", "impostor"]


class Comparison(NamedTuple):
    image: Record
    probe: Record
    kind: Kind


def list_comparisons(records: Sequence[Record], same_people: list[list[str]], fmr: float) -> list[Comparison]:
    """Each image with its own people's probes and captures, for labels and tiers; then impostors, for a threshold."""
    probes = probes_by_subject(records)
    captures = captures_by_subject(records)
    comparisons = []
    for record in records:
        if record.kind != "probe":
            kind: Kind = "morph" if record.kind == "morph" else "genuine"
            for subject in record.subjects:
                own = probes.get(subject, []) + captures.get(subject, [])
                comparisons += [Comparison(record, probe, kind) for probe in own]
    wanted = min(round(_FALSE_MATCHES_WANTED / fmr), _MOST_IMPOSTORS)
    return comparisons + list(itertools.islice(_impostors(records, same_people), wanted))


def _impostors(records: Sequence[Record], same_people: list[list[str]]) -> Iterator[Comparison]:
    """Every portrait meets one more probe in each round, so a list that is cut short still covers everyone."""
    person = first_ids(same_people)
    portraits: dict[str, Record] = {}
    for record in records:
        if record.is_portrait:
            portraits.setdefault(record.holder, record)
    probes = [record for record in records if record.kind == "probe" and not record.gate]
    probes.sort(key=lambda probe: digest("impostor", probe.id))
    for shift in range(len(probes)):
        for place, portrait in enumerate(portraits.values()):
            probe = probes[(place + shift) % len(probes)]
            if person.get(probe.holder, probe.holder) != person.get(portrait.holder, portrait.holder):
                yield Comparison(portrait, probe, "impostor")


def write_comparisons(
    path: Path, records: Sequence[Record], same_people: list[list[str]], fmr: float
) -> list[Comparison]:
    """A matcher's scores may have taken days, so a file that holds any is never replaced."""
    if path.exists() and any(score is not None for score in _read_values(_read(path, None)).values()):
        raise MorphsetError(f"{path} already holds scores; name a new file.")
    comparisons = list_comparisons(records, same_people, fmr)
    if not comparisons:
        raise MorphsetError("The dataset has no probes, so there is nothing to compare its images with.")
    rows = [(image.path, probe.path, kind, "") for image, probe, kind in comparisons]
    write_atomic(path, to_csv([("image", "probe", "kind", "score"), *rows]))
    return comparisons


@dataclass(frozen=True)
class ReturnedScores:
    path: Path
    values: dict[tuple[str, str], float | None]
    """By the names of the image's and the probe's file, without folder or suffix. None where the matcher failed."""
    reading: str

    @property
    def distinct_values(self) -> set[float]:
        return {score for score in self.values.values() if score is not None}

    def has(self, image: Record, probe: Record) -> bool:
        return _names(image, probe) in self.values

    def get(self, image: Record, probe: Record) -> float | None:
        return self.values.get(_names(image, probe))

    def genuine_and_impostor(
        self, records: Sequence[Record], same_people: list[list[str]]
    ) -> tuple[list[float], list[float]]:
        """The scores of portraits against real probes, of the same person and of others."""
        person = first_ids(same_people)
        portraits = {_name(r.path): person.get(r.holder, r.holder) for r in records if r.is_portrait}
        real_probes = [record for record in records if record.kind == "probe" and not record.gate]
        probes = {_name(r.path): person.get(r.holder, r.holder) for r in real_probes}
        genuine: list[float] = []
        impostor: list[float] = []
        for (image, probe), score in self.values.items():
            if score is not None and image in portraits and probe in probes:
                scores = genuine if portraits[image] == probes[probe] else impostor
                scores.append(score)
        return genuine, impostor

    def is_about(self, records: Sequence[Record]) -> bool:
        names = {_name(record.path) for record in records}
        return any(image in names and probe in names for image, probe in self.values)


def read_returned_scores(path: Path, columns: GivenColumns = None) -> ReturnedScores | None:
    """None while the file does not exist, or has no score filled in."""
    if not path.exists():
        return None
    table = _read(path, columns)
    values = _read_values(table)
    failures = sum(score is None for score in values.values())
    if failures == len(values):
        return None
    if 2 * failures > len(values):
        raise MorphsetError(
            f"{path}: {failures:,} of {len(values):,} scores are empty, which would count as refusals. "
            "Fill them in, or delete the rows that are not compared yet."
        )
    reading = table.reading(COLUMNS)
    if failures:
        reading += f" {count_of(failures, 'empty score counts', 'empty scores count')} as refused."
    return ReturnedScores(path, values, reading)


def _read(path: Path, columns: GivenColumns) -> Table:
    table = read_table(path, COLUMNS, _ALIASES, columns, one_of_several=True)
    table.require_one_reading(_ALIASES, COLUMNS)
    return table


def _read_values(table: Table) -> dict[tuple[str, str], float | None]:
    values: dict[tuple[str, str], float | None] = {}
    for number, row in table.rows:
        score = parse_number(row["score"])
        if score is None and not is_missing(row["score"]):
            raise table.error(number, f"the score {row['score']!r} is no number; leave it empty if the matcher failed")
        if values.setdefault((_name(row["image"]), _name(row["probe"])), score) != score:
            raise table.error(number, "an earlier row gives this comparison another score")
    return values


def _names(image: Record, probe: Record) -> tuple[str, str]:
    return _name(image.path), _name(probe.path)


@lru_cache(maxsize=1 << 16)
def _name(path: str) -> str:
    """A matcher's software may have been given copies in another folder or format."""
    return PureWindowsPath(path).stem.lower()
