"""Who is morphed with whom: by likeness, at random, or as a pairs file says."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from morphset.faces.matchers import get_matcher
from morphset.manifests.ledger import Ledger, first_ids
from morphset.manifests.subjects import CORE_ATTRIBUTES, Subject
from morphset.manifests.tables import read_table
from morphset.pipelines.build.intake import Admitted, source_of
from morphset.pipelines.pairing.neighbours import Candidates
from morphset.pipelines.pairing.solver import best_matching
from morphset.pipelines.recipe import Pairing
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError, unknown
from morphset.support.seeds import generator

Couple = tuple[str, str]
_ALIASES = {
    f"subject_{side}": tuple(
        f"{word}{gap}{mark}" for word in ("subject", "id", "") for gap in ("_", "") for mark in marks
    )
    for side, marks in (("a", "a1"), ("b", "b2"))
}


def likeness(embeddings: dict[str, Array]) -> Array:
    """Features whose dot product is the mean of the matchers' similarities, each scaled by its own spread.

    For whole matchings a centred dot product ranks as the squared distance does, without favouring the
    average-looking people who are close to everyone.
    """
    centred = [matrix - matrix.mean(axis=0) for matrix in embeddings.values()]
    return np.hstack([part / (np.linalg.norm(part.T @ part / len(part)) ** 0.5 or 1) for part in centred])


def codes(values: Sequence[Hashable | None]) -> Array:
    known: dict[Hashable, int] = {}
    return np.array([-1 if value is None else known.setdefault(value, len(known)) for value in values], np.int64)


class Matchmaker:
    def __init__(self, admitted: Admitted, settings: Pairing, seed: int, twins: list[list[str]]) -> None:
        subjects = admitted.subjects
        columns = sorted({*CORE_ATTRIBUTES, *(name for subject in subjects for name in subject.attributes)})
        if absent := [name for name in settings.same if name not in columns]:
            raise MorphsetError("pairing.same: " + unknown("column", absent[0], columns))
        if settings.strategy == "random":
            features = np.array([generator(seed, "pairing", s.id).standard_normal(32) for s in subjects])
        else:
            photos = [source_of(subject) for subject in subjects]
            names = (get_matcher(name).name for name in settings.matchers)
            features = likeness({name: admitted.matrix(name, photos).astype(float) for name in names})
        person = first_ids(twins)
        same = np.array([codes([s.attributes.get(name) for s in subjects]) for name in settings.same], np.int64)
        self.ids = [subject.id for subject in subjects]
        self.rows = {name: row for row, name in enumerate(self.ids)}
        self.people = Candidates(
            features,
            same.reshape(-1, len(subjects)).T,
            codes([person.get(name, name) for name in self.ids])[:, None],
            np.zeros((len(subjects), 0), np.int64),
            np.array([subject.age for subject in subjects], float),
            settings.most_years_apart,
        )

    def match(
        self,
        among: Sequence[str],
        existing: Sequence[Couple],
        same: dict[str, str],
        differ: dict[str, bool] | None = None,
    ) -> list[Couple]:
        """One new partner each. People must agree in `same` and disagree in `differ`, where they are listed."""
        rows = np.array([self.rows[name] for name in among], int)
        person = self.people.differ[:, 0]
        partners: dict[str, list[int]] = {}
        for a, b in (couple for pair in existing if self.rows.keys() >= set(pair) for couple in (pair, pair[::-1])):
            partners.setdefault(a, []).append(person[self.rows[b]])
        barred = np.full((len(rows), max(map(len, partners.values()), default=0)), -1)
        for row, name in enumerate(among):
            barred[row, : len(partners.get(name, []))] = partners.get(name, [])
        people = self.people.subset(rows)
        people = replace(
            people,
            same=np.column_stack([people.same, codes([same.get(name) for name in among])]),
            differ=np.column_stack([people.differ, codes([(differ or {}).get(name) for name in among])]),
            barred=barred,
        )
        return [(among[a], among[b]) for a, b in best_matching(people)]


def read_pairs(path: Path, subjects: Sequence[Subject], ledger: Ledger) -> list[Couple]:
    table = read_table(path, ("subject_a", "subject_b"), _ALIASES)
    known = {subject.id for subject in subjects}
    pairs: dict[frozenset[str], Couple] = {}
    for number, row in table.rows:
        a, b = row["subject_a"], row["subject_b"]
        if not (a and b):
            raise table.error(number, "a subject is empty")
        for name in (a, b):
            if name not in known and not ledger.has_withdrawn(Subject(name)):
                near = [other for other in known if other.casefold().lstrip("0") == name.casefold().lstrip("0")]
                hint = (
                    f"; it has {near[0]!r} (a spreadsheet drops leading zeros unless the column is text)"
                    if near
                    else ""
                )
                raise table.error(number, f"the subjects table has no subject {name!r}{hint}")
        if a == b:
            raise table.error(number, f"{a!r} is paired with itself")
        pairs.setdefault(frozenset((a, b)), (a, b))
    if not pairs:
        raise MorphsetError(f"{path} has a header but no pairs")
    return list(pairs.values())
