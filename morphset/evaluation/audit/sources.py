"""Telling what kind of set an audit was given. Reading comes first and is quick, and measuring may take long."""

from pathlib import Path

from morphset.evaluation.audit.foreign import from_foreign
from morphset.evaluation.audit.material import Material
from morphset.evaluation.audit.own import from_dataset
from morphset.manifests.inputs.attributes import split_name
from morphset.manifests.inputs.columns import Columns, GivenColumns
from morphset.manifests.inputs.plausibility import require_one_person_each
from morphset.manifests.inputs.subjects import ALIASES, Population, from_table, read_subjects
from morphset.manifests.inputs.tables import NoHeader, Table, read_table
from morphset.sets.foreign.entries import BONA_FIDE, MORPH
from morphset.sets.foreign.words import class_of_label
from morphset.sets.open import GivenPath, GivenPaths, GivenWords, NoClasses, open_set
from morphset.sets.readers.dataset import DatasetSet
from morphset.sets.readers.morphs import MorphSet
from morphset.sets.trial_set import TrialSet
from morphset.support.errors import MorphsetError
from morphset.support.progress import Report, Tell, quiet, silent

_PEOPLE_ONLY = "It names no morphs, so only its people are audited, and no image is examined."


def gather(
    source: GivenPath | TrialSet,
    columns: GivenColumns = None,
    morphs: GivenPaths = None,
    probes: GivenPaths = None,
    report: Report = silent,
    tell: Tell = quiet,
    *,
    bona_fide: GivenWords = None,
    people: str | None = None,
) -> Material:
    """A dataset, someone else's morph set, or a table or folder of people."""
    path = source.path if isinstance(source, TrialSet) else Path(source).expanduser()
    if path.is_dir() and Columns.parse(columns) and not (path / "subjects.csv").is_file():
        raise MorphsetError(f"`columns=` is for tables, and {path} is a folder with no subjects.csv")
    try:
        data = open_set(source, None, columns, morphs, probes, bona_fide=bona_fide, people=people)
    except NoClasses:
        data = None
    if data and data.sealed:
        raise MorphsetError(f"{path} is a sealed release, which has no labels; audit the dataset that it came from.")
    if isinstance(data, DatasetSet):
        tell(f"Read the dataset {data.title}, of {len(data.dataset):,} images.")
        return from_dataset(data.dataset, report)
    if isinstance(data, MorphSet):
        for line in data.found.reading:
            tell(line)
        return from_foreign(data.found, report)
    if probes:
        raise MorphsetError(f"`probes=` goes with a set of morphs, and {path} names none. Add `morphs=FOLDER`.")
    material = _of_people(path, read_subjects(path, columns) if path.is_dir() else _read_people(path, columns))
    for line in material.reading:
        tell(line)
    return material


def _read_people(path: Path, columns: GivenColumns) -> Population:
    """Unlike a build, an audit needs no paths."""
    try:
        table = read_table(path.absolute(), ("subject",), ALIASES, columns)
    except NoHeader as error:
        raise MorphsetError(f'{error} For a set of morphs, give `columns="path=HEADER,label=HEADER"`.') from None
    _refuse_unnamed_labels(table)
    return from_table(table)


def _refuse_unnamed_labels(table: Table) -> None:
    if table.given.headers.get("label") == ():
        return
    for column in table.columns:
        if {BONA_FIDE, MORPH} <= set(map(class_of_label, table.values(column))):
            naming = f"label={table.header(column)}" if "path" in table.columns else "path=HEADER,label=HEADER"
            raise MorphsetError(
                f"{table.path}: {table.header(column)!r} looks like the class of each image. To audit the images, add "
                f'`columns="{naming}"`. To audit only the people, add `columns="label="`'
            )


def _of_people(source: Path, population: Population) -> Material:
    if all(population.locate(subject.photos[0]).is_file() for subject in population.subjects):
        try:
            require_one_person_each(population)
        except MorphsetError as error:
            option = "`morphs=FOLDER`" if source.is_dir() else '`columns="label=HEADER"`'
            raise MorphsetError(f"{error} If it is a set of morphs, name them with {option}.") from None
    reading = [*population.reading, _PEOPLE_ONLY]
    material = Material(source.absolute().name, population.subjects, reading=reading, population=population)
    for subject in population.subjects:
        for attributes in (subject.attributes, *(photo.attributes for photo in subject.photos)):
            if split := attributes.get("split"):
                material.splits.setdefault(subject.id, set()).add(split_name(split) or split)
    return material
