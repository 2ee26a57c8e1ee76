"""What the people of a dataset allow. A no counts as soon as it is in their table, even before the next build."""

from collections.abc import Iterable
from itertools import zip_longest
from pathlib import Path

from pydantic import BaseModel

from morphset.manifests.folder import PRIVATE, DatasetFolder, read_json
from morphset.manifests.inputs.columns import Columns
from morphset.manifests.inputs.consent import CONSENT, PERMISSIONS, PUBLISH, may_mean, says_yes
from morphset.manifests.inputs.subjects import Population, Subject, read_subjects
from morphset.manifests.ledger import mark_of
from morphset.manifests.owners import Owners
from morphset.manifests.records import Record
from morphset.manifests.state import remember_publication, unpublished_marks
from morphset.support.errors import MorphsetError
from morphset.support.files import write_atomic

_TABLES = f"{PRIVATE}/tables.json"


class UnclearPermissions(MorphsetError):
    """Only the user can say who has agreed."""


class _Tables(BaseModel):
    """What the last build read."""

    paths: list[Path] = []
    columns: dict[str, tuple[str, ...]]


def publishable(dataset: DatasetFolder, records: Iterable[Record]) -> list[Record]:
    """Those of the records that may be shown outside the lab: everyone in them has agreed to that."""
    return _without(refusing(dataset, *PERMISSIONS), dataset, records)


def usable_for_work(dataset: DatasetFolder, records: list[Record], in_house: bool) -> list[Record]:
    """For a printer or an editor, who count as outside the lab unless the user says otherwise."""
    usable = _without(refusing(dataset, CONSENT), dataset, records) if in_house else publishable(dataset, records)
    if records and not usable:
        raise MorphsetError("Every one of these images shows someone who has not agreed to this.")
    return usable


def _without(refused: set[str], dataset: DatasetFolder, records: Iterable[Record]) -> list[Record]:
    owners = Owners(dataset.ledger, dataset.records)

    def people_in(record: Record) -> set[str]:
        """By photo where that is known, since a record that was kept may be from before the ids changed."""
        pairs = zip_longest(record.subjects, record.sources, fillvalue="")
        return {name for stored, photo in pairs for name in owners.of(photo) or {stored}}

    return [record for record in records if refused.isdisjoint(people_in(record))]


def refusing(dataset: DatasetFolder, *permissions: str) -> set[str]:
    """Every id of everyone who does not give all of these permissions."""
    subjects = list(dataset.subjects.values())
    refused = who_refuses(subjects, *permissions)
    if any(name in subject.attributes for subject in subjects for name in permissions):
        refused |= dataset.ledger.members.keys() - dataset.subjects.keys()  # they left the table, but imports stay
    if PUBLISH in permissions and (noted := unpublished_marks(dataset.info.seed)):  # this may be an older copy
        members = dataset.ledger.members.items()
        refused |= {name for name, member in members if not noted.isdisjoint(map(mark_of, member.photos))}
    _refuse_unread_columns(dataset, permissions)
    if now := _tables_now(dataset):
        everyone = [*now.subjects, *now.without_consent]
        ids = who_refuses(everyone, *permissions)
        owners = Owners(dataset.ledger, dataset.records)
        for subject in (subject for subject in everyone if subject.id in ids):
            photos = now.hashes_of(subject)
            has_withdrawn = any(map(dataset.ledger.shows_withdrawn, photos))  # their id may have passed to a member
            refused |= owners.people_in(photos) or (set() if has_withdrawn else {subject.id})
    return {other for name in refused for other in dataset.ledger.ids_of(name)}


def photos_of_refusing(dataset: DatasetFolder, *permissions: str) -> set[str]:
    members = dataset.ledger.members
    return {photo for name in refusing(dataset, *permissions) & members.keys() for photo in members[name].photos}


def who_refuses(subjects: list[Subject], *permissions: str) -> set[str]:
    """Where a site has the column, anything but a yes in all of a person's rows is a no."""

    def answers(subject: Subject, name: str) -> list[str]:
        cells = (subject.attributes, *(photo.attributes for photo in subject.photos))
        return [own[name] for own in cells if name in own]

    refused = set()
    for name in permissions:
        asked = {subject.site for subject in subjects if answers(subject, name)}
        for subject in subjects:
            if subject.site in asked and not all(map(says_yes, answers(subject, name) or [""])):
                refused.add(subject.id)
    return refused


def remember_tables(root: Path, population: Population) -> None:
    write_atomic(root / _TABLES, _Tables(paths=population.inputs, columns=population.columns.headers).model_dump_json())


def remember_refusals(root: Path, seed: int, population: Population) -> None:
    """Tell the state folder who may be published. A table that does not speak of it takes back no refusal."""
    refused = who_refuses(population.subjects, PUBLISH)
    is_named = PUBLISH in population.columns
    asked = [s for s in population.subjects if is_named or PUBLISH in s.attributes or s.id in refused]
    photos = {photo.sha256: subject.id for subject in asked for photo in subject.photos if photo.sha256}
    remember_publication(root, seed, photos, [photo for photo, name in photos.items() if name in refused])


def _tables_now(dataset: DatasetFolder) -> Population | None:
    """The tables of the last build, read again. None if it read only folders, or they are no longer there."""
    if not (dataset.root / _TABLES).exists():
        return None
    tables = read_json(dataset.root / _TABLES, _Tables)
    if not all(path.exists() for path in tables.paths) or not any(path.is_file() for path in tables.paths):
        return None
    try:
        return read_subjects(tables.paths, Columns(tables.columns))
    except MorphsetError as error:
        raise UnclearPermissions(
            f"The subjects table of {dataset.root} has changed, and no longer says whose face may be used. "
            f"Build again once this is settled: {error}"
        ) from error


def _refuse_unread_columns(dataset: DatasetFolder, permissions: tuple[str, ...]) -> None:
    """A dataset from these versions may hold a column such as `may_publish`, whose meaning nobody was asked for."""
    if not dataset.info.versions.get("morphset", "").startswith(("0.1.", "0.2.")) or (dataset.root / _TABLES).exists():
        return
    cells: dict[str, set[str]] = {}
    for subject in dataset.subjects.values():
        for own in (subject.attributes, *(photo.attributes for photo in subject.photos)):
            for column, cell in own.items():
                cells.setdefault(column, set()).add(cell)
    for column, values in cells.items():
        if (name := may_mean(column, values)) in permissions and name not in cells:
            raise UnclearPermissions(
                f"The column {column!r} of {dataset.root} may say who agreed to what. "
                f'Build again, with `columns="{name}={column}"` if it does, and else with `columns="{name}="`.'
            )
