"""Who is morphed with whom: by likeness or at random, under the recipe's constraints."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from morphset.manifests.inputs.subjects import SITE
from morphset.manifests.ledger import first_ids
from morphset.pipelines.build.intake import Admitted, source_of
from morphset.pipelines.pairing.neighbours import Candidates, nearest
from morphset.pipelines.pairing.solver import best_matching
from morphset.pipelines.recipe import Recipe
from morphset.support.arrays import Array
from morphset.support.seeds import generator

Couple = tuple[str, str]
_NOBODY = -1
_LONG_VECTOR = 1024


def likeness(embeddings: dict[str, Array]) -> Array:
    """Features whose dot product is the mean of the matchers' similarities, each scaled by its own spread.

    For whole matchings a centred dot product ranks as the squared distance does, without favouring the
    average-looking people who are close to everyone.
    """
    parts = []
    for matrix in embeddings.values():
        centred = matrix - matrix.mean(axis=0)
        is_long = centred.shape[1] > max(len(centred), _LONG_VECTOR)
        products = centred @ centred.T if is_long else centred.T @ centred  # both have the same norm
        spread = np.linalg.norm(products / len(centred)) ** 0.5
        parts.append(centred / spread if spread else centred)
    return np.hstack(parts)


def codes(values: Sequence[Hashable | None]) -> Array:
    """Equal values get equal numbers, and None gets -1."""
    known: dict[Hashable, int] = {}
    return np.array([-1 if value is None else known.setdefault(value, len(known)) for value in values], np.int64)


class Matchmaker:
    def __init__(self, admitted: Admitted, recipe: Recipe, duplicate_ids: list[list[str]]) -> None:
        subjects = admitted.subjects
        settings = recipe.pairing
        self.ids = [subject.id for subject in subjects]
        self.rows = {name: row for row, name in enumerate(self.ids)}
        first_id = first_ids(duplicate_ids)
        self.person = codes([first_id.get(name, name) for name in self.ids])
        must_agree = settings.same if settings.across_sites else [*settings.same, SITE]
        same = np.zeros((len(subjects), len(must_agree)), np.int64)
        for column, name in enumerate(must_agree):
            same[:, column] = codes([subject.attributes.get(name) for subject in subjects])
        self.people = Candidates(
            _features(admitted, recipe),
            same=same,
            differ=self.person[:, None],
            barred=np.zeros((len(subjects), 0), np.int64),
            ages=np.array([subject.age for subject in subjects], float),
            most_years_apart=settings.most_years_apart,
        )

    def match(
        self,
        among: Sequence[str],
        existing: Sequence[Couple],
        same: Mapping[str, Hashable] | None = None,
        differ: Mapping[str, Hashable] | None = None,
    ) -> list[Couple]:
        """One new partner each. People must agree in `same` and disagree in `differ`, where they are listed."""
        return [(among[a], among[b]) for a, b in best_matching(self._allowed(among, existing, same, differ))]

    def best_for_each(
        self, count: int, existing: Sequence[Couple], same: Mapping[str, Hashable]
    ) -> dict[str, list[str]]:
        """Everyone's most similar new partners, best first, whoever else wants them."""
        rows, _ = nearest(self._allowed(self.ids, existing, same, None), count)
        return {name: [self.ids[row] for row in own if row >= 0] for name, own in zip(self.ids, rows, strict=True)}

    def _allowed(
        self,
        among: Sequence[str],
        existing: Sequence[Couple],
        same: Mapping[str, Hashable] | None,
        differ: Mapping[str, Hashable] | None,
    ) -> Candidates:
        people = self.people.subset(np.array([self.rows[name] for name in among], int))
        return replace(
            people,
            same=np.column_stack([people.same, codes([(same or {}).get(name) for name in among])]),
            differ=np.column_stack([people.differ, codes([(differ or {}).get(name) for name in among])]),
            barred=self._earlier_partners(among, existing),
        )

    def _earlier_partners(self, among: Sequence[str], existing: Sequence[Couple]) -> Array:
        """A row of person codes for each of `among`."""
        partners: dict[str, list[int]] = {}
        for a, b in existing:
            if a in self.rows and b in self.rows:
                partners.setdefault(a, []).append(self.person[self.rows[b]])
                partners.setdefault(b, []).append(self.person[self.rows[a]])
        barred = np.full((len(among), max(map(len, partners.values()), default=0)), _NOBODY)
        for row, name in enumerate(among):
            own = partners.get(name, [])
            barred[row, : len(own)] = own
        return barred


def _features(admitted: Admitted, recipe: Recipe) -> Array:
    if recipe.pairing.strategy == "random":
        return np.array([generator(recipe.seed, "pairing", s.id).standard_normal(32) for s in admitted.subjects])
    photos = [source_of(subject) for subject in admitted.subjects]
    keys = recipe.embedding_keys(recipe.pairing.matchers).values()
    return likeness({key: admitted.matrix(key, photos).astype(float) for key in keys})
