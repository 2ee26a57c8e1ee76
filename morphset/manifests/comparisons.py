"""For a matcher that morphset cannot call: the list of comparisons to make, and the scores that come back."""

import itertools
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Literal, NamedTuple

from morphset.manifests.columns import GivenColumns
from morphset.manifests.records import Record, probes_by_subject
from morphset.manifests.tables import count_of, is_missing, parse_number, read_table, to_csv
from morphset.support.errors import MorphsetError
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


class Comparison(NamedTuple):
    image: Record
    probe: Record
    kind: Literal["morph", "genuine", "impostor"]


def list_comparisons(records: Sequence[Record], same_people: Sequence[Sequence[str]], fmr: float) -> list[Comparison]:
    """Each image with its own people's probes, for the labels; then impostors, for the threshold."""
    probes = probes_by_subject(list(records))
    comparisons = [
        Comparison(record, probe, "morph" if record.kind == "morph" else "genuine")
        for record in records
        if record.kind != "probe"
        for subject in record.subjects
        for probe in probes.get(subject, [])
    ]
    wanted = min(round(_FALSE_MATCHES_WANTED / fmr), _MOST_IMPOSTORS)
    return comparisons + list(itertools.islice(_impostors(records, same_people), wanted))


def _impostors(records: Sequence[Record], same_people: Sequence[Sequence[str]]) -> Iterator[Comparison]:
    """Every portrait meets one more probe in each round, so a list that is cut short still covers everyone."""
    person = {name: group[0] for group in same_people for name in group}
    portraits: dict[str, Record] = {}
    for record in records:
        if record.kind == "bona_fide" and record.medium == "digital" and record.purpose == "detection":
            portraits.setdefault(record.holder, record)
    probes = [record for record in records if record.kind == "probe" and record.parent is None]
    probes.sort(key=lambda probe: digest("impostor", probe.id))
    for shift in range(len(probes)):
        for place, portrait in enumerate(portraits.values()):
            probe = probes[(place + shift) % len(probes)]
            if person.get(probe.holder, probe.holder) != person.get(portrait.holder, portrait.holder):
                yield Comparison(portrait, probe, "impostor")


def comparisons_csv(comparisons: Sequence[Comparison]) -> str:
    rows = [(image.path, probe.path, kind, "") for image, probe, kind in comparisons]
    return to_csv([("image", "probe", "kind", "score"), *rows])


@dataclass(frozen=True)
class ReturnedScores:
    path: Path
    values: dict[tuple[str, str], float | None]
    """By the names of the image's and the probe's file, without folder or suffix. None where the matcher failed."""
    reading: str

    def has(self, image: Record, probe: Record) -> bool:
        return (_name(image.path), _name(probe.path)) in self.values

    def get(self, image: Record, probe: Record) -> float | None:
        return self.values.get((_name(image.path), _name(probe.path)))

    def of_kind(self, kind: str, comparisons: Sequence[Comparison]) -> list[float]:
        scores = (self.get(one.image, one.probe) for one in comparisons if one.kind == kind)
        return [score for score in scores if score is not None]

    def require_plausible(self, name: str, comparisons: Sequence[Comparison], distance: bool) -> None:
        """Stop if the scores are another dataset's, or run the other way than the recipe says."""
        if not any(self.has(one.image, one.probe) for one in comparisons):
            raise MorphsetError(f"No row of {self.path} is a comparison of this dataset; run `morphset comparisons`.")
        genuine, impostor = self.of_kind("genuine", comparisons), self.of_kind("impostor", comparisons)
        if not genuine or not impostor:
            return
        usual_genuine, usual_impostor = statistics.median(genuine), statistics.median(impostor)
        if usual_genuine != usual_impostor and (usual_genuine < usual_impostor) != distance:
            raise MorphsetError(
                f"{self.path}: genuine comparisons score about {usual_genuine:g} and impostors {usual_impostor:g}, so "
                f"a {'high' if distance else 'low'} score means a match. "
                f"Set distance = {'false' if distance else 'true'} in [matchers.{name}]."
            )


def read_returned_scores(path: Path, columns: GivenColumns = None) -> ReturnedScores | None:
    """None while the file does not exist, or has no score filled in."""
    if not path.exists():
        return None
    table = read_table(path, COLUMNS, _ALIASES, columns, one_of_several=True)
    table.require_one_reading(_ALIASES, COLUMNS)
    values: dict[tuple[str, str], float | None] = {}
    for number, row in table.rows:
        score = parse_number(row["score"])
        if score is None and not is_missing(row["score"]):
            raise table.error(number, f"the score {row['score']!r} is no number; leave it empty if the matcher failed")
        if values.setdefault((_name(row["image"]), _name(row["probe"])), score) != score:
            raise table.error(number, "an earlier row gives this comparison another score")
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


def _name(path: str) -> str:
    """A matcher's software may have been given copies in another folder or format."""
    return PureWindowsPath(path).stem.lower()
