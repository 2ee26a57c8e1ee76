"""Which of a table's images come from a dataset on this machine, or show its people."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from morphset.faces.decode import PhotoRejected, read_image, upright_size
from morphset.manifests.folder import MANIFEST, DatasetFolder
from morphset.manifests.known_datasets import folders_above, known_datasets
from morphset.manifests.ledger import first_ids, unpacked_face
from morphset.manifests.records import Record
from morphset.sets.people import face_in, same_faces
from morphset.sets.trial import Trial
from morphset.sets.trial_set import TrialSet
from morphset.sharing.table_images import Images, hash_of_pixels
from morphset.support.progress import Report
from morphset.support.seeds import digest

_FACES_TRIED = 200
"""Of a set that names nobody. Only if a dataset knows one of these faces are the others looked at."""


@dataclass
class Origins:
    """Both mappings go by an image's path in the table."""

    datasets: list[DatasetFolder] = field(default_factory=list)
    photos: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """The source photos of those whom it shows."""
    people: dict[str, set[str]] = field(default_factory=dict)
    """Everyone whom it shows, if it is a dataset's own image."""


def origins_of(data: TrialSet, trials: Sequence[Trial], images: Images, report: Report) -> Origins:
    """An image is known by its file, by its pixels in another file, or else by its face."""
    paths = {path for trial in trials for path in trial.paths}
    above = folders_above(images.file(path).resolve() for path in paths)
    known = known_datasets(data.path, {*above, *data.root.resolve().parent.glob("*")})
    known = [dataset for dataset in known if (dataset.root / MANIFEST).is_file()]
    origins = Origins()
    found = {dataset.root for dataset in known if _find_images(dataset, paths, images, origins)}
    if data.kind == "morphs":
        found |= _find_faces(known, trials, images, origins, report)
    origins.datasets = [dataset for dataset in known if dataset.root in found]
    of_person: dict[str, set[str]] = defaultdict(set)
    for trial in trials:
        if not trial.is_attack and trial.people:
            of_person[trial.people[0]] |= origins.photos[trial.image]
    for trial in trials:
        origins.photos[trial.image].update(*(of_person[name] for name in trial.people))
    return origins


def _find_images(dataset: DatasetFolder, paths: Collection[str], images: Images, origins: Origins) -> bool:
    first = first_ids(dataset.ledger.duplicate_ids)
    members = dataset.ledger.members
    # For each hash, its people and their source photos.
    shown = {photo: ([name], [photo]) for name, member in members.items() for photo in member.photos}
    shown |= {record.sha256: (record.subjects, record.sources) for record in dataset}
    others = [images.look_at(path) for path in paths if images.look_at(path).file not in shown]
    if sizes := {seen.size for seen in others}:
        for record in dataset:
            with suppress(PhotoRejected):  # a build may be replacing it
                if _size_of(dataset, record) in sizes:
                    shown[hash_of_pixels(read_image(dataset.file(record)))] = shown[record.sha256]
    found = False
    for path in paths:
        seen = images.look_at(path)
        if match := shown.get(seen.file) or shown.get(seen.pixels):
            names, photos = match
            origins.photos[path].update(photos)
            origins.people.setdefault(path, {f"{dataset.root}:{first.get(name, name)}" for name in names})
            found = True
    return found


def _size_of(dataset: DatasetFolder, record: Record) -> tuple[int, int]:
    return upright_size(dataset.file(record)) if record.made_outside else record.output_size


def _find_faces(
    datasets: list[DatasetFolder], trials: Sequence[Trial], images: Images, origins: Origins, report: Report
) -> set[Path]:
    members = [(one.root, member) for one in datasets for member in one.ledger.members.values() if member.face]
    faces = [unpacked_face(member.face) for _, member in members]
    # A morph of named people is known through them.
    unknown = {t.image for t in trials if t.image not in origins.people and not (t.is_attack and t.people)}
    paths = sorted(unknown, key=digest) if members else []
    tried = len(paths) if all(trial.people for trial in trials) else _FACES_TRIED
    found: set[Path] = set()
    for part in (paths[:tried], paths[tried:]):
        seen = {}
        for done, path in enumerate(part, 1):
            if face := face_in(images.file(path)):
                seen[path] = face
            report("Looking for the people of your datasets", done, len(part))
        with_faces = list(seen)
        for one, other in same_faces(list(seen.values()), faces):
            root, member = members[other]
            origins.photos[with_faces[one]].update(member.photos)
            found.add(root)
        if not found:
            break
    return found
