"""Each person's bona fide image against everyone else's probe, which shows whom a matcher confuses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from morphset.evaluation.metrics.differences import Outcomes, Trials
from morphset.faces.matchers import Embeddings, get_matcher
from morphset.manifests.records import Threshold
from morphset.support.arrays import Array

_MOST_PEOPLE = 1500


@dataclass(frozen=True)
class Impostors:
    people: list[str]
    scores: dict[str, Array]
    """By matcher: [the document's person, the probe's person]."""
    tried: Array
    """Where the two are different people."""

    @classmethod
    def of(
        cls,
        documents: Mapping[str, Embeddings],
        probes: Mapping[str, Embeddings],
        keys: Mapping[str, str],
        same_person: Mapping[str, str],
    ) -> Self:
        """The embeddings are by person. `keys` gives each matcher's key in them, and `same_person` joins ids."""
        people = sorted(documents.keys() & probes.keys())
        people = people[:: len(people) // _MOST_PEOPLE + 1]
        owners = np.array([same_person.get(name, name) for name in people])
        scores = {}
        for name, key in keys.items() if people else ():
            rows = np.array([documents[person][key] for person in people])
            columns = np.array([probes[person][key] for person in people])
            scores[name] = get_matcher(key).score_all(rows, columns)
        return cls(people, scores, owners[:, None] != owners)

    def matches(self, matcher: str, threshold: Threshold) -> Array:
        return threshold.accepts(self.scores[matcher]) & self.tried

    def outcomes(
        self, matcher: str, threshold: Threshold, column: str, groups: Mapping[str, Sequence[int]]
    ) -> Outcomes:
        """The false matches within each group, which lists places in `people`."""
        matches = self.matches(matcher, threshold)
        within = {}
        for name, members in groups.items():
            among = np.ix_(members, members)
            tried = self.tried[among]
            within[name] = Trials(matches[among][tried], np.argwhere(tried))
        overall = float(matches.sum() / max(self.tried.sum(), 1))
        return Outcomes(column, f"false-match rate of {matcher}", within, overall)
