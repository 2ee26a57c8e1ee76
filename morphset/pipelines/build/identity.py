"""A person is their photos, not their id: matching a table's subjects to the people in the ledger."""

import base64
from collections import defaultdict
from collections.abc import Callable

from morphset.faces.matchers import BUILT_IN, Embeddings, get_matcher
from morphset.manifests.inputs.subjects import Subject
from morphset.manifests.ledger import Ledger, unpacked_face
from morphset.pipelines.build.intake import Admitted, source_of
from morphset.sets.people import same_faces
from morphset.support.errors import MorphsetError, some_of

FaceLookup = Callable[[str], Embeddings | None]


def packed_face(embeddings: Embeddings) -> dict[str, str]:
    return {name: base64.b64encode(embeddings[name].astype("<f2").tobytes()).decode() for name in BUILT_IN}


def follow_photos(admitted: Admitted, before: Ledger, stored_face: FaceLookup) -> Ledger:
    """The ledger with everyone under the id that the table now gives their photos or their face.

    `stored_face` finds a person's face in the dataset's images, for a ledger in format 1, which holds none.
    """

    def face_of(name: str) -> Embeddings | None:
        face = before.members[name].face
        return unpacked_face(face) if face else stored_face(name)

    owners: dict[str, list[str]] = defaultdict(list)
    for name, member in before.members.items():
        for photo in member.photos:
            owners[photo].append(name)
    new_ids: dict[str, str] = {}
    unmatched = []
    for subject in admitted.subjects:
        if any(subject.id in owners[photo.sha256] for photo in subject.with_role("enrolment")):
            _refuse_crossed_splits(subject, owners[source_of(subject).sha256], before)
            new_ids[subject.id] = subject.id
        else:
            unmatched.append(subject)
    unmatched = _match_by_photo(unmatched, owners, new_ids)
    unmatched = _match_by_face(unmatched, admitted, before, face_of, new_ids)
    for subject in unmatched:
        if subject.id in before.members and subject.id not in new_ids:
            earlier = face_of(subject.id)
            taken = bool(owners[source_of(subject).sha256])
            if not taken and (earlier is None or _could_be(earlier, admitted.embeddings[source_of(subject).sha256])):
                new_ids[subject.id] = subject.id
    claimed = {*new_ids.values(), *(subject.id for subject in unmatched)}
    if reused := sorted(name for name in claimed if name in before.members and name not in new_ids):
        raise MorphsetError(
            f"These ids now show someone else than in the dataset: {some_of(reused)}. Mend the table if a photo is "
            "misfiled, or give the other person an id of their own. If it is the same person after all, keep an "
            "earlier enrolment photo in the table beside the new one."
        )
    return before.renamed(new_ids)


def _match_by_photo(subjects: list[Subject], owners: dict[str, list[str]], new_ids: dict[str, str]) -> list[Subject]:
    """Adds to `new_ids`, and returns the subjects that are left."""
    left = []
    for subject in subjects:
        earlier = [name for photo in subject.with_role("enrolment") for name in owners[photo.sha256]]
        if free := [name for name in earlier if name not in new_ids]:
            new_ids[free[0]] = subject.id
        else:
            left.append(subject)
    return left


def _match_by_face(
    subjects: list[Subject], admitted: Admitted, ledger: Ledger, face_of: FaceLookup, new_ids: dict[str, str]
) -> list[Subject]:
    """The same for photos that were saved again or retaken, by the strict rule for one person."""
    if not subjects:
        return []
    faces = {name: face for name in ledger.members if name not in new_ids and (face := face_of(name))}
    if not faces:
        return subjects
    names = list(faces)
    new_faces = [admitted.embeddings[source_of(subject).sha256] for subject in subjects]
    matches = [(names[old], subjects[new].id) for old, new in same_faces(list(faces.values()), new_faces)]
    matched = set()
    for old, new in sorted(matches, key=lambda match: (match[0] != match[1], match)):
        if old not in new_ids and new not in matched:
            new_ids[old] = new
            matched.add(new)
    return [subject for subject in subjects if subject.id not in matched]


def _could_be(earlier: Embeddings, now: Embeddings) -> bool:
    """Either matcher's acceptance is enough for a new photo under the same id."""
    dlib = get_matcher("dlib")
    sface = get_matcher("sface")
    assert dlib.london_threshold is not None
    assert sface.london_threshold is not None
    return (
        dlib.score(earlier["dlib"], now["dlib"]) < dlib.london_threshold
        or sface.score(earlier["sface"], now["sface"]) > sface.london_threshold
    )


def _refuse_crossed_splits(subject: Subject, owners: list[str], ledger: Ledger) -> None:
    """Format 1 let two ids be exchanged, and kept no note of which split either face had first."""
    split = ledger.members[subject.id].split
    if others := [name for name in owners if ledger.members[name].split != split]:
        raise MorphsetError(
            f"The photo of {subject.id} has been in two splits, as {subject.id} and as {others[0]}, since their ids "
            "were exchanged. Withdraw them, or build into a new folder."
        )


def changed_ids(before: Ledger, after: Ledger) -> list[tuple[str, str]]:
    """(old, new) for everyone whose id a build changed. A person's place in their split never changes."""
    now = {(member.split, member.turn): name for name, member in after.members.items()}
    ids = ((name, now.get((member.split, member.turn), name)) for name, member in before.members.items())
    return [(old, new) for old, new in ids if old != new]
