"""Other partners for a built dataset's people. The ledger's embeddings serve, so no photo is needed."""

from dataclasses import replace

import numpy as np

from morphset.faces.matchers import BUILT_IN, get_matcher
from morphset.manifests.inputs.subjects import Photo
from morphset.pipelines.build.identity import unpacked_face
from morphset.pipelines.build.intake import Admitted
from morphset.pipelines.dataset import Dataset
from morphset.pipelines.pairing.lookalikes import Couple, Matchmaker
from morphset.support.errors import MorphsetError


class Partners:
    def __init__(self, dataset: Dataset) -> None:
        members = dataset.ledger.members
        if not all(member.face for member in members.values()):
            raise MorphsetError(f"{dataset.root} is in format 1; build it again before a review.")
        self._ledger = dataset.ledger
        self.photo_of = _morphed_photos(dataset)
        """By id, of everyone who can be paired."""
        self._faces = {name: unpacked_face(members[name].face) for name in self.photo_of}
        self._splits = {name: members[name].split for name in self.photo_of}
        subjects = [
            replace(dataset.subjects[name], photos=[Photo("", "enrolment", sha256=photo)])
            for name, photo in self.photo_of.items()
        ]
        embeddings = {photo: self._faces[name] for name, photo in self.photo_of.items()}
        recipe = dataset.recipe
        by_likeness = recipe.pairing.model_copy(update={"matchers": list(BUILT_IN), "strategy": "lookalike"})
        self._maker = Matchmaker(
            Admitted(subjects, subjects, embeddings),
            recipe.model_copy(update={"pairing": by_likeness}),
            dataset.ledger.duplicate_ids,
        )

    def candidates(self, count: int) -> dict[str, list[str]]:
        """For each person, the most similar others in their split who fit the recipe and are not their partners."""
        return self._maker.best_for_each(count, [pair.subjects for pair in self._ledger.pairs], same=self._splits)

    def match(self, among: list[str], barred: list[Couple]) -> list[Couple]:
        return self._maker.match(among, barred, same=self._splits) if among else []

    def scores(self, a: str, b: str) -> dict[str, float]:
        """Between their enrolment photos."""
        return {
            name: float(np.round(get_matcher(name).score(self._faces[a][name], self._faces[b][name]), 3))
            for name in BUILT_IN
        }


def _morphed_photos(dataset: Dataset) -> dict[str, str]:
    """A person with two enrolment photos has a demorphing truth, which shows the one that is morphed."""
    portraits = {record.holder: record.sources[0] for record in dataset if record.is_portrait}
    truths = {record.holder: record.sources[0] for record in dataset if record.purpose == "demorph-truth"}
    return dict(sorted((portraits | truths).items()))
