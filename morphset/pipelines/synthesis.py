"""Writing a synthetic population as photos and a subjects table."""

import itertools
from pathlib import Path

import numpy as np

from morphset.faces.matchers import BUILT_IN, Embeddings, get_matcher
from morphset.manifests.tables import to_csv
from morphset.morphers.registry import get_morpher
from morphset.postprocess.encoding import jpeg
from morphset.support import geometry
from morphset.support.errors import MorphsetError
from morphset.support.files import write_atomic
from morphset.support.folders import new_folder
from morphset.support.progress import Report, silent
from morphset.support.seeds import generator

_QUALITY = 88
_DISTINCT = {"dlib": 0.53, "sface": 0.38}
"""A little beyond London's thresholds, so that neither matcher takes two of these people for one."""
_MOST_FAILURES = 500


def synthesise(target: Path, subjects: int, probes: int = 2, seed: int = 0, report: Report = silent) -> None:
    """Gender, age and ethnicity are not known, so they stay empty."""
    get_morpher("gan")
    from morphset.morphers.gan import people
    from morphset.morphers.gan.mobile_stylegan import default_generator

    rows: list[tuple[str, ...]] = [("subject", "path", "role", "gender", "age", "ethnicity")]
    enrolled: list[Embeddings] = []
    attempts, failures = itertools.count(), 0
    with new_folder(target) as folder:
        network = default_generator()
        while len(enrolled) < subjects:
            if (failures := failures + 1) > _MOST_FAILURES:
                raise MorphsetError(f"The generator has run out of distinct faces at {len(enrolled)}; ask for no more.")
            rng = generator(seed, "person", next(attempts))
            if not (found := people.enrol(network, rng)) or not _is_new(found[2], enrolled):
                continue
            style, photo, embeddings = found
            others = list(itertools.islice(people.probes(network, style, embeddings, rng), probes))
            if len(others) < probes:
                continue
            name = f"s{len(enrolled) + 1:04d}"
            files = {f"enrolment/{name}.jpg": photo}
            files |= {f"probe/{name}_{n}.jpg": geometry.reduce(image, 2) for n, image in enumerate(others, 1)}
            for path, image in files.items():
                write_atomic(folder / path, jpeg(image, _QUALITY))
                rows.append((name, path, path.partition("/")[0], "", "", ""))
            enrolled.append(embeddings)
            failures = 0
            report("Drawing people", len(enrolled), subjects)
        write_atomic(folder / "subjects.csv", to_csv(rows))


def _is_new(face: Embeddings, enrolled: list[Embeddings]) -> bool:
    if not enrolled:
        return True
    dlib, sface = (get_matcher(n).score_all(face[n][None], np.array([own[n] for own in enrolled])) for n in BUILT_IN)
    return bool(dlib.min() > _DISTINCT["dlib"] and sface.max() < _DISTINCT["sface"])
