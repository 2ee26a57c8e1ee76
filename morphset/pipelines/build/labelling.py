"""Scoring each stored image against its people's probes, and labelling morphs high or low."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from morphset.faces.matchers import Embeddings, get_matcher
from morphset.faces.matchers.own.matcher import absent_matcher
from morphset.manifests.comparisons import ReturnedScores
from morphset.manifests.folder import DatasetFolder
from morphset.manifests.matchers import labelling_keys
from morphset.manifests.records import Record, Threshold, captures_by_subject, probes_by_subject
from morphset.measurements.store import Measurements
from morphset.pipelines.recipe import Recipe

Scores = dict[str, list[list[float | None]]]
"""By matcher, by subject, by probe."""


@dataclass(frozen=True)
class Labeller:
    root: Path
    thresholds: dict[str, Threshold]
    key_by_name: dict[str, str]
    """Of the matchers that make embeddings."""
    all_in: bool
    """False while a matcher that cannot be called has given no scores yet."""
    returned: Mapping[str, ReturnedScores] = field(default_factory=dict)
    """Without its table, such a matcher's scores stay as the records have them."""

    @classmethod
    def of_build(
        cls, root: Path, recipe: Recipe, thresholds: dict[str, Threshold], returned: Mapping[str, ReturnedScores]
    ) -> "Labeller":
        names = recipe.labelling.matchers
        return cls(root, thresholds, recipe.embedding_keys(names), thresholds.keys() >= set(names), returned)

    @classmethod
    def of_dataset(cls, dataset: DatasetFolder) -> "Labeller":
        """For images that are added to the user's own dataset. Stops if one of its matchers is not at hand."""
        keys = labelling_keys(dataset, run_code=True)
        for name, key in keys.items():
            if not get_matcher(key).can_embed:
                raise absent_matcher(name)
        names = Recipe.load(dataset.info.recipe).labelling.matchers
        return cls(dataset.root, dataset.info.thresholds, keys, dataset.info.thresholds.keys() >= set(names))

    @property
    def keys(self) -> list[str]:
        """What images must be embedded with before they are labelled."""
        return list(self.key_by_name.values())

    def label(self, records: list[Record]) -> list[Record]:
        """`records` are in manifest order, which is the order of each subject's scores."""
        measurements = Measurements(self.root)
        probes = probes_by_subject(records)
        captures = captures_by_subject(records)
        live = {r.id: measurements.get(r, self.keys).embeddings for r in records if r.kind == "probe"}
        labelled = []
        for record in records:
            if record.kind != "probe":
                document = measurements.get(record, self.keys).embeddings
                scores = self._scores(record, document, probes, live, record.scores)
                gate_scores = {}
                if any(subject in captures for subject in record.subjects):
                    gate_scores = self._scores(record, document, captures, live, record.gate_scores)
                record = record.replace(scores=scores, gate_scores=gate_scores, quality=self._quality(record, scores))
            labelled.append(record)
        return labelled

    def _scores(
        self,
        record: Record,
        document: Embeddings,
        probes: dict[str, list[Record]],
        live: dict[str, Embeddings],
        earlier: Scores,
    ) -> Scores:
        own_probes = [probes.get(subject, []) for subject in record.subjects]
        scores = {}
        for name in self.thresholds:
            if key := self.key_by_name.get(name):
                scores[name] = [[_compare(key, document, live[probe.id]) for probe in own] for own in own_probes]
            elif name in self.returned:
                scores[name] = [_looked_up(self.returned[name], record, own) for own in own_probes]
            else:
                scores[name] = earlier.get(name) or [[] for _ in own_probes]
        return scores

    def _quality(self, record: Record, scores: Scores) -> str | None:
        if record.kind != "morph":
            return None
        return quality(scores, self.thresholds) if self.all_in else "unknown"


def _compare(key: str, document: Embeddings, probe: Embeddings) -> float | None:
    """None where either image shows no face."""
    if not document or not probe:
        return None
    return round(get_matcher(key).score(document[key], probe[key]), 6)


def _looked_up(returned: ReturnedScores, record: Record, probes: list[Record]) -> list[float | None]:
    """No scores at all unless every probe has been compared, since a missing row is not a refusal."""
    if all(returned.has(record, probe) for probe in probes):
        return [returned.get(record, probe) for probe in probes]
    return []


def quality(scores: Scores, thresholds: dict[str, Threshold]) -> str:
    """High if every matcher accepts the morph as both people, against at least one probe of each."""
    accepted = []
    for name, by_subject in scores.items():
        for attempts in by_subject:
            if not attempts:
                return "unknown"
            accepted.append(any(thresholds[name].accepts(score) for score in attempts))
    return "high" if all(accepted) else "low"
