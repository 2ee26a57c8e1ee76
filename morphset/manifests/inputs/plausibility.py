"""A quick look at a few faces, to stop a reading in which one "person" is really many."""

import itertools

from morphset.faces.decode import PhotoRejected, read_image
from morphset.faces.matchers import BUILT_IN, Embeddings, embed_image
from morphset.faces.matchers.identity import plainly_differ
from morphset.manifests.inputs.subjects import Population, Subject
from morphset.support.errors import MorphsetError

_CROWDED = 4
"""So many photos of one id are worth a look, unless the user has said that they are probes."""
_IDS_LOOKED_AT = 3
_PHOTOS_LOOKED_AT = 6


def require_one_person_each(population: Population) -> None:
    """Stop if the ids with most photos show different people: a folder of poses, or a column that is not the id.

    It opens at most 18 photos, and none if no id has many. A stray stranger is left for intake to find.
    """
    crowded = [subject for subject in population.subjects if _doubtful_photos(population, subject) >= _CROWDED]
    if 2 * _photo_count(crowded) <= _photo_count(population.subjects):
        return
    crowded.sort(key=lambda subject: -len(subject.photos))
    looked_at = crowded[:_IDS_LOOKED_AT]
    mixed = [subject for subject in looked_at if _shows_strangers(population, subject)]
    if 2 * len(mixed) <= len(looked_at):
        return
    subject = mixed[0]
    if subject.photos[0].row is None:
        advice = "Give the folder whose sub-folders or files are the people, or write a subjects table."
    else:
        advice = 'Say which column tells people apart, with `columns="subject=HEADER"`.'
    raise MorphsetError(
        f"{subject.id!r} was taken for one person, but its {len(subject.photos):,} photos show different people. "
        f"{' '.join(population.layout)} {advice}"
    )


def _doubtful_photos(population: Population, subject: Subject) -> int:
    return len(subject.photos if population.roles_assumed else subject.with_role("enrolment"))


def _photo_count(subjects: list[Subject]) -> int:
    return sum(len(subject.photos) for subject in subjects)


def _shows_strangers(population: Population, subject: Subject) -> bool:
    step = max(1, len(subject.photos) // _PHOTOS_LOOKED_AT)
    faces: list[Embeddings] = []
    for photo in subject.photos[::step][:_PHOTOS_LOOKED_AT]:
        try:
            faces.append(embed_image(read_image(population.locate(photo)), BUILT_IN))
        except PhotoRejected:
            continue
    verdicts = [plainly_differ(one, other) for one, other in itertools.combinations(faces, 2)]
    return len(verdicts) >= 3 and 2 * sum(verdicts) >= len(verdicts)
