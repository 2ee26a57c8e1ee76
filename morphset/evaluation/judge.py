"""From trials and detectors' scores to a result. The command, the Python API and the hosting engine all come here."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from morphset import __version__
from morphset.evaluation.attack_rules import AttackRules
from morphset.evaluation.disclosure.bins import FEWEST_IMAGES, Images
from morphset.evaluation.disclosure.full import FullView
from morphset.evaluation.disclosure.sealed import SealedView, whole_numbers
from morphset.evaluation.metrics.comparison import rank
from morphset.evaluation.metrics.curves import curve_of
from morphset.evaluation.metrics.detection import ACCEPTED, MeanDeviation
from morphset.evaluation.metrics.intervals import Rounds, percent
from morphset.evaluation.metrics.rates import Sample
from morphset.evaluation.metrics.subsets import attribute_names, compared_columns, groups_of
from morphset.evaluation.metrics.thresholds import DevThreshold, parse_threshold
from morphset.evaluation.one_detector import Columns, OneDetector
from morphset.evaluation.results import ProtocolResult
from morphset.evaluation.scores import Scores
from morphset.manifests.inputs.subjects import CORE_ATTRIBUTES
from morphset.manifests.protocols.detection import tier
from morphset.manifests.protocols.specs import TIERS
from morphset.sets.attacks.presentations import NOVELTY
from morphset.sets.benchmark import Benchmark
from morphset.sets.trial import ATTACK, MORPH, Trial
from morphset.support.errors import MorphsetError

SUBSET_ATTRIBUTES = (
    *("method", "alpha", "retouch", "quality", "editor"),
    *("medium", "printer", "gate", "modality", "site", ACCEPTED),
    *CORE_ATTRIBUTES,
)
"""These get an EER and a deviation without being asked for."""
_SEALED_NOTE = (
    f"The release is sealed, so no figure sets fewer than {FEWEST_IMAGES} images apart. "
    "`full=True` gives its host the exact figures, which must not reach an entrant."
)
_FULL_NOTE = "This is the host's full copy. With their own scores, an entrant could read the release's labels from it."


@dataclass(frozen=True)
class _Entry:
    """A detector's scores after the attack rules, and where its decisions are taken."""

    scores: Scores
    caveats: Sequence[str]
    threshold: float | None
    remarks: Sequence[str] = ()


def judge(
    benchmark: Benchmark,
    scores: Sequence[Scores],
    *,
    threshold: float | str | DevThreshold | None = None,
    dev: Benchmark | None = None,
    dev_scores: Sequence[Scores] = (),
    by: Sequence[str] = (),
    caveats: Mapping[str, Sequence[str]] | None = None,
    full: bool = False,
) -> ProtocolResult:
    """The detectors need distinct names, by which `dev_scores` and `caveats` are matched to them.

    The groups of each attribute in `by` get all rates, and are compared. On a sealed release the result obeys the
    rules on what it may give away, unless `full` is set.
    """
    wanted = parse_threshold(threshold)
    if isinstance(wanted, DevThreshold) and dev is None:
        raise MorphsetError(f"`threshold=dev` needs a dev split, and {benchmark.title or 'this set'} has none.")
    sealed = None if full else benchmark.sealed
    rules = AttackRules(benchmark.protocol, benchmark.tasks)
    dev_rules = AttackRules(benchmark.protocol, dev.tasks) if dev else None
    of_dev = {one.detector: one for one in dev_scores}

    entries: list[_Entry] = []
    left_out: dict[str, str] = {}
    failed: dict[str, str] = {}
    for given in scores:
        name = given.detector
        # Each modality alone would be a further look at the same labels.
        judged = rules.scores(given)[: 1 if sealed else None]
        own = [
            _Entry(one, (caveats or {}).get(name, ()), wanted if isinstance(wanted, float) else None) for one in judged
        ]
        if np.isnan(judged[0].values).all():
            failed[name] = _failed_on_all(given)
            left_out[name] = _failed_on_all(replace(given, causes={})) if sealed == "hosted" else failed[name]
        elif not (isinstance(wanted, DevThreshold) and dev_rules):
            entries += own
        elif name not in of_dev:
            failed[name] = left_out[name] = "It has no scores for the dev split, which `threshold=dev` needs."
        else:
            on_dev = dev_rules.scores(of_dev[name], like=(rules, given))
            try:
                entries += [
                    _at_dev_threshold(*pair, dev_rules.trials, wanted) for pair in zip(own, on_dev, strict=False)
                ]
            except MorphsetError as error:
                failed[name] = left_out[name] = str(error)
    return _result(benchmark, rules.trials, entries, by, sealed, left_out, failed)


def _failed_on_all(scores: Scores) -> str:
    text = f"It failed on all {len(scores.values):,} tasks, so it has no rates."
    for cause, count in Counter(scores.causes).most_common(1):
        text += f" The commonest cause ({count:,} tasks): {cause}"
    return text


def _at_dev_threshold(entry: _Entry, scores: Scores, trials: Sequence[Trial], wanted: DevThreshold) -> _Entry:
    attack = np.array([trial.is_attack for trial in trials], bool)
    answered = scores.values[~np.isnan(scores.values)]
    curve = curve_of(np.nan_to_num(scores.values, nan=np.inf), attack)
    if curve is None:
        raise MorphsetError("The dev split does not have both classes, so it gives no threshold.")
    place = wanted.place_on(curve)
    if place is None or not len(answered):
        raise MorphsetError(f"It failed on so many tasks of the dev split that no threshold gives a {wanted} there.")
    value = min(float(curve.thresholds[place]), float(np.nextafter(answered.max(), np.inf)))
    flagged = ~(scores.values < value)
    remark = (
        f"Its threshold was fixed on the dev split, for a {wanted}. There it has a BPCER of "
        f"{percent(flagged[~attack].mean())}% and an APCER of {percent(1 - flagged[attack].mean())}%."
    )
    tasks = int(attack.sum() if wanted.rate == "apcer" else (~attack).sum())
    if 0 < tasks * wanted.limit < 1:
        remark += f" Its {tasks:,} tasks of that class are too few to show so small an error."
    return replace(entry, threshold=scores.sign * value + 0.0, remarks=[remark])


def _result(
    benchmark: Benchmark,
    trials: Sequence[Trial],
    entries: Sequence[_Entry],
    by: Sequence[str],
    sealed: str | None,
    left_out: dict[str, str],
    failed: dict[str, str],
) -> ProtocolResult:
    sample = Sample(trials)
    available = attribute_names(trials)
    asked = list(dict.fromkeys([*by, *([NOVELTY] if sample.attack_word == ATTACK and NOVELTY in available else [])]))
    columns = _columns(trials, available, asked)
    images = Images(trials) if sealed else None

    results, rounds, deviations, right = [], {}, [], []
    for entry in entries:
        view = (
            SealedView(sample, entry.scores, images, sealed == "public") if images else FullView(sample, entry.scores)
        )
        detector = OneDetector(view, entry.threshold, entry.remarks)
        results.append(detector.result(columns, entry.caveats))
        rounds[entry.scores.detector] = detector.rounds()
        deviations.append(detector.deviations)
        right.append(detector.flagged == sample.attack)
    ranking, comparisons = rank(
        {result.detector: result.rates["eer"].value for result in results},
        {name: own["eer"] for name, own in rounds.items()},
        sample.bootstrap.count_people(sample.everyone),
    )
    means = _mean_deviations(deviations)
    if sealed:
        comparisons = [replace(one, p_value=round(one.p_value, 3)) for one in comparisons]
        means = [replace(one, interval=whole_numbers(one.interval)) for one in means]
    an_attack = "a morph" if sample.attack_word == MORPH else "an attack"
    return ProtocolResult(
        protocol=benchmark.protocol,
        split=benchmark.split,
        morphs=int(sample.attack.sum()),
        bona_fide=int((~sample.attack).sum()),
        failure_rule=f"A task that a detector fails to process counts as called {an_attack} at every threshold.",
        detectors=results,
        tiers={} if sealed else _tiers(trials, right),
        people=len({name for trial in trials for name in trial.people}) or None,
        attack_word=sample.attack_word,
        by=asked,
        ranking=ranking,
        comparisons=comparisons,
        deviations=means,
        dataset=benchmark.title,
        dataset_sha256=benchmark.sha256,
        version=__version__,
        notes=_notes(benchmark, trials, sealed),
        compared=list(columns.compared),
        sealed=sealed,
        left_out=left_out,
        failed=failed,
        rounds=rounds,
    )


def _columns(trials: Sequence[Trial], available: Sequence[str], asked: Sequence[str]) -> Columns:
    names = [name for name in dict.fromkeys((*SUBSET_ATTRIBUTES, *asked)) if name in available]
    groups = {name: list(groups_of(trials, name)) for name in names}
    compared = [name for name in compared_columns(trials, asked) if name in groups]
    return Columns(groups, ["alpha", ACCEPTED, *asked], compared)


def _notes(benchmark: Benchmark, trials: Sequence[Trial], sealed: str | None) -> list[str]:
    notes = list(benchmark.notes)
    if unnamed := sum(not trial.people for trial in trials):
        notes.append(
            f"The set does not say who is shown in {unnamed:,} of {len(trials):,} tasks. Their images count as "
            "independent, so the intervals are too narrow if one person is in several."
        )
    if benchmark.sealed:
        notes.append(_SEALED_NOTE if sealed else _FULL_NOTE)
    return notes


def _mean_deviations(of_detectors: Sequence[Mapping[tuple[str, str], tuple[float, Rounds]]]) -> list[MeanDeviation]:
    means = []
    for key in dict.fromkeys(key for deviations in of_detectors for key in deviations):
        found = [deviations[key] for deviations in of_detectors if key in deviations]
        mean = float(np.mean([deviation for deviation, _ in found]))
        interval = Rounds.mean([rounds for _, rounds in found]).interval(mean)
        means.append(MeanDeviation(*key, mean, interval))
    return sorted(means, key=lambda mean: mean.deviation)


def _tiers(trials: Sequence[Trial], right: Sequence[np.ndarray]) -> dict[str, list[str]]:
    if len(right) < 2:
        return {}
    tiers: dict[str, list[str]] = {name: [] for name in TIERS}
    for trial, count in zip(trials, np.sum(right, axis=0).tolist(), strict=True):
        tiers[tier(count, len(right))].append(trial.task)
    return tiers
