"""One source's people with their cached faces, and who is morphed with whom."""

from dataclasses import dataclass

import numpy as np

from morphset.faces.face import Face
from morphset.manifests.inputs.subjects import Role
from morphset.pipelines.training.draws import one_of
from morphset.pipelines.training.face_cache import FaceCache
from morphset.pipelines.training.subjects import StreamSubjects


@dataclass(frozen=True)
class Group:
    """The people of one source. Morphs stay within it, so that no mix of two cameras gives one away."""

    people: StreamSubjects
    names: list[str]
    faces: FaceCache
    probes: FaceCache
    probe_distances: dict[str, float]
    lookalikes: list[list[int]] | None

    def face(self, row: int, role: Role, rng: np.random.Generator) -> Face:
        cache = self.probes if role == "probe" else self.faces
        return cache.get(one_of(self.people.subjects[row].with_role(role), rng).sha256)

    def partner(self, holder: int, rng: np.random.Generator) -> int:
        if self.lookalikes is not None:
            return one_of(self.lookalikes[holder], rng)
        subjects = self.people.subjects
        person = self.people.person
        while True:
            other = int(rng.integers(len(subjects)))
            if person[subjects[other].id] != person[subjects[holder].id]:
                return other
