"""`check`: which photos would be accepted for a passport, and why not."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from morphset.api.outputs import refuse_overwriting
from morphset.faces.decode import PhotoRejected, read_image
from morphset.manifests.inputs.columns import GivenColumns
from morphset.manifests.inputs.subject_columns import ALIASES
from morphset.manifests.inputs.subjects import read_subjects
from morphset.manifests.inputs.tables import NoHeader, read_table, to_csv
from morphset.manifests.verdicts import Verdict
from morphset.measurements.photo_checks.checking import check_image, no_single_face
from morphset.measurements.photo_checks.rules import MEASURES
from morphset.sets.open import GivenPath, GivenPaths, as_paths
from morphset.support.errors import MorphsetError
from morphset.support.files import IMAGE_SUFFIXES, visible_files, write_atomic
from morphset.support.paths import find_file
from morphset.support.progress import Report, Tell, quiet, silent

_GROUPED_BY = ("gender", "ethnicity")


@dataclass(frozen=True)
class PhotoCheck:
    image: str
    """As it was given."""
    verdict: Verdict
    reasons: list[str]
    scores: dict[str, int]
    """From 0 to 100, by measure. Under 50 is doubtful, and under 25 fails."""
    groups: dict[str, str] = field(default_factory=dict)
    """The gender and ethnicity of an enrolment photo, where a table gives them."""


class PhotoChecks(list[PhotoCheck]):
    def table(self) -> list[dict[str, object]]:
        """The rows of the CSV file."""
        return [
            {
                "image": photo.image,
                "verdict": photo.verdict,
                "reasons": " ".join(photo.reasons),
                **{measure: photo.scores.get(measure) for measure in MEASURES},
            }
            for photo in self
        ]

    def by_group(self) -> dict[str, Counter[Verdict]]:
        counts: dict[str, Counter[Verdict]] = {}
        for photo in self:
            for column, value in photo.groups.items():
                counts.setdefault(f"{column}: {value}", Counter())[photo.verdict] += 1
        return dict(sorted(counts.items()))


@dataclass(frozen=True)
class _Photo:
    name: str
    path: Path
    groups: dict[str, str] = field(default_factory=dict)


def check(
    photos: GivenPaths,
    out: GivenPath | None = None,
    *,
    columns: GivenColumns = None,
    report: Report = silent,
    tell: Tell = quiet,
) -> PhotoChecks:
    """Check photos, folders of them, or the photos of tables against the rules for passports. `out` is a CSV file."""
    sources = as_paths(photos)
    listed = [photo for source in sources for photo in _photos_in(source, columns, tell)]
    if not listed:
        raise MorphsetError(f"There is no photo in {', '.join(map(str, sources)) or 'an empty list'}.")
    target = Path(out).expanduser() if out else None
    if target and target.suffix.lower() in IMAGE_SUFFIXES:
        raise MorphsetError(f"`out=` writes a table, so name a .csv file and not {target}.")
    refuse_overwriting([target], [*sources, *(photo.path for photo in listed)])
    checks = PhotoChecks()
    for photo in listed:
        checks.append(_checked(photo))
        report("Checking photos", len(checks), len(listed))
    if target:
        rows = checks.table()
        write_atomic(target, to_csv([list(rows[0]), *(list(row.values()) for row in rows)]))
    return checks


def _checked(photo: _Photo) -> PhotoCheck:
    try:
        checked = check_image(read_image(photo.path))
    except PhotoRejected as error:
        checked = no_single_face(error)
    return PhotoCheck(photo.name, checked.verdict, checked.reasons, checked.scores, photo.groups)


def _photos_in(source: Path, columns: GivenColumns, tell: Tell) -> Iterator[_Photo]:
    if source.is_dir():
        yield from (_Photo(str(path), path) for path in visible_files(source, images_only=True))
    elif not source.is_file():
        raise MorphsetError(f"There is no file or folder {source}")
    elif source.suffix.lower() in IMAGE_SUFFIXES:
        yield _Photo(str(source), source)
    else:
        yield from _photos_of_table(source, columns, tell)


def _photos_of_table(source: Path, columns: GivenColumns, tell: Tell) -> Iterator[_Photo]:
    try:
        population = read_subjects(source, columns)
    except NoHeader:  # it may list photos without saying whose they are
        table = read_table(source, ("path",), ALIASES, columns)
        tell(table.reading(["path"]))
        yield from (_Photo(row["path"], find_file(source.parent, row["path"])) for _, row in table.rows if row["path"])
        return
    for line in population.reading:
        tell(line)
    for subject in population.subjects:
        groups = {column: subject.attributes[column] for column in _GROUPED_BY if column in subject.attributes}
        for photo in subject.photos:
            yield _Photo(photo.path, population.locate(photo), groups if photo.role == "enrolment" else {})
