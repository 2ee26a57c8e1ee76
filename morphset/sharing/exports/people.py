"""What an export says of its people: a pseudonym, and only those columns of the table that were asked for."""

from collections.abc import Sequence

from morphset.manifests.folder import DatasetFolder
from morphset.manifests.inputs.subjects import attribute_name
from morphset.support.errors import MorphsetError, unknown
from morphset.support.seeds import digest


def pseudonyms(dataset: DatasetFolder) -> dict[str, str]:
    """By id. Each comes from the hash of a person's photo, so no list of guessed names leads to it.

    Every export and copy of a dataset gives the same one, whatever id the person has by then and whoever joins.
    """
    photos = {name: photo for r in dataset for name, photo in zip(r.subjects, r.sources, strict=False)}
    for subject in dataset.subjects.values():
        own = [photo.sha256 for photo in subject.with_role("enrolment") if photo.sha256]
        if own and subject.id in photos:
            photos[subject.id] = own[0]
    first_photos = {name: min(photos.get(own, photos[name]) for own in dataset.ledger.ids_of(name)) for name in photos}
    return {name: "p" + digest("pseudonym", photo)[:12] for name, photo in first_photos.items()}


def chosen_attributes(dataset: DatasetFolder, given: Sequence[str]) -> list[str]:
    known = sorted({name for subject in dataset.subjects.values() for name in subject.attributes})
    names = list(dict.fromkeys(map(attribute_name, given)))
    if absent := [name for name in names if name not in known]:
        raise MorphsetError(unknown("attribute", absent[0], known or ["(no column describes the people)"]))
    return names
