"""Can the class be told without looking for a morph?"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from morphset.evaluation.audit.material import Finding, Item, Subset
from morphset.evaluation.metrics.curves import Ranking
from morphset.evaluation.metrics.resampling import clusters, draws, interval
from morphset.support.arrays import Array
from morphset.support.errors import some_of
from morphset.support.seeds import generator

TOGETHER = "all together"
LIMIT = 0.62
"""An AUC above this is a shortcut, if chance cannot explain it."""
_SIGMAS = 3.5
"""Many traits and subsets are tried, so one of them must stand this far from chance."""
_FEWEST, _MOST, _FOLDS, _ROUNDS = 6, 3000, 5, 200
_ENOUGH_FOR_BOOTSTRAP = 30
_SET_BY_SOFTWARE = ("format", "metadata", "jpeg", "width", "height")
_BLUR = ("sharpness", "file size", TOGETHER)
_ADVICE = {
    "width": "Resize both classes to one size with the same code.",
    "height": "Resize both classes to one size with the same code.",
    "file": "Encode both classes alike; if they are, the morphs are blurred or noisy.",
    "format": "Save both classes in one format and colour mode.",
    "metadata": "Strip the metadata from both classes.",
    "jpeg": "Save both classes at one JPEG quality, or losslessly.",
    "inter-eye": "Frame both classes by the eyes with the same code.",
    "eye": "Frame both classes by the eyes with the same code.",
    "border": "Keep one person's background in each morph, and pad both classes alike.",
    "brightness": "Take both classes from the same photos and the same processing.",
    "sharpness": "Restore the morphs' skin texture, and resample both classes equally often.",
    "all": "Send both classes through one path, from resampling to encoding.",
}


@dataclass(frozen=True)
class Shortcut:
    trait: str
    auc: float
    """A single trait is read in whichever direction separates better, so its AUC is 0.5 or more."""
    interval: tuple[float, float] | None
    flagged: bool
    expected: bool = False
    """The subset is blurred by design, and this trait measures blur."""


@dataclass(frozen=True)
class SubsetShortcuts:
    subset: str
    morphs: int
    bona_fide: int
    traits: list[Shortcut]
    """Without those that the subset is too small to judge."""


def examine(subset: Subset) -> SubsetShortcuts:
    sides = [[item for item in subset.items if (item.kind == "morph") == wanted] for wanted in (True, False)]
    items = [side[i] for side in sides for i in sorted(generator("shortcuts").permutation(len(side))[:_MOST])]
    morph = np.array([item.kind == "morph" for item in items])
    people = [_people(item) for item in items]
    numbers = clusters(people)
    independent = [
        len({numbers[names[0]] for names, m in zip(people, morph, strict=True) if m == c}) for c in (True, False)
    ]
    # The deviation of an AUC under chance, with one observation for each cluster of people.
    limit = min(0.99, max(LIMIT, 0.5 + _SIGMAS * np.sqrt((sum(independent) + 1) / (12 * np.prod(independent) or 1))))
    columns, weights = _columns(items), list(draws(people, _ROUNDS))
    many, traits = min(independent) >= _ENOUGH_FOR_BOOTSTRAP, []
    for name, values in columns.items():
        if name.startswith(_SET_BY_SOFTWARE) and (unusual := _unusual(values, morph)) is not None:
            traits.append(_judge(name, unusual, morph, weights, LIMIT, many))
        elif min(independent) >= _FEWEST:
            traits.append(_judge(name, values, morph, weights, limit, many))
    if min(independent) >= _FEWEST:
        scores = _cross_validated(np.column_stack(list(columns.values())), morph, people, numbers)
        if len(set(morph[~np.isnan(scores)])) == 2:
            traits.append(_judge(TOGETHER, scores, morph, weights, limit, many))
    traits = [replace(trait, expected=subset.blurred_by_design and trait.trait in _BLUR) for trait in traits]
    return SubsetShortcuts(subset.name, len(sides[0]), len(sides[1]), traits)


def _people(item: Item) -> list[str]:
    return item.subjects or [item.measured.sha256]


def _columns(items: list[Item]) -> dict[str, Array]:
    names = list(dict.fromkeys(name for item in items for name in item.measured.traits))
    formats = [name for name in names if name.startswith("format")]
    columns = {}
    for name in names:
        values = np.array([item.measured.traits.get(name, 0.0 if name in formats else np.nan) for item in items])
        columns["format" if formats == [name] else name] = np.where(np.isnan(values), np.nanmedian(values), values)
    return columns


def _unusual(values: Array, morph: Array) -> Array | None:
    """Which images lack one class's usual value, if that differs between the classes beyond doubt."""
    from scipy.stats import fisher_exact

    for own in (~morph, morph):
        other = values != Counter(values[own].tolist()).most_common(1)[0][0]
        table = [[(other & side).sum(), (~other & side).sum()] for side in (morph, ~morph)]
        if abs(other[morph].mean() - other[~morph].mean()) > 2 * LIMIT - 1 and fisher_exact(table).pvalue < 5e-4:
            return other.astype(float)
    return None


def _judge(trait: str, values: Array, morph: Array, weights: list[Array], limit: float, many: bool) -> Shortcut:
    known = ~np.isnan(values)
    ranking = Ranking(values[known], morph[known])
    whole = ranking.curve()
    auc = whole.auc if whole else 0.5
    spread = np.array([curve.auc for w in weights if (curve := ranking.curve(w[known]))])
    if auc < 0.5 and trait != TOGETHER:
        auc, spread = 1 - auc, 1 - spread
    around = interval(spread.tolist())
    return Shortcut(trait, round(auc, 4), around, bool(auc > limit or (many and around and around[0] > LIMIT)))


def _cross_validated(features: Array, morph: Array, people: list[list[str]], numbers: dict[str, int]) -> Array:
    """Logistic regression on ranks and their squares, which also catches a class that merely varies less.

    An image is scored in its holder's fold, by a model that has seen none of that fold's people.
    """
    from scipy.stats import rankdata
    from sklearn.linear_model import LogisticRegression

    ranks = (rankdata(features, axis=0) - 0.5) / len(features) * 2 - 1
    inputs, scores = np.hstack([ranks, ranks**2]), np.full(len(features), np.nan)
    for fold in range(_FOLDS):
        ask = np.array([numbers[names[0]] % _FOLDS == fold for names in people])
        asked = {name for index in np.flatnonzero(ask) for name in people[index]}
        learn = np.array([asked.isdisjoint(names) for names in people])
        if ask.any() and len(set(morph[learn])) == 2:
            model = LogisticRegression(class_weight="balanced", max_iter=500).fit(inputs[learn], morph[learn])
            scores[ask] = model.decision_function(inputs[ask]).round(6)
    return scores


def findings(results: list[SubsetShortcuts]) -> Iterator[Finding]:
    for result in results:
        flagged = sorted((trait for trait in result.traits if trait.flagged), key=lambda trait: -trait.auc)
        expected = [trait for trait in flagged if trait.expected]
        faults = [trait for trait in flagged if not trait.expected]
        for trait in [trait for trait in faults if trait.trait != TOGETHER] or faults:
            what = "the simple traits together give" if trait.trait == TOGETHER else f"{trait.trait} alone gives"
            text = f"In “{result.subset}”, {what} away the class (AUC {trait.auc:.2f})."
            yield Finding(trait.auc, "shortcuts", text, _ADVICE[trait.trait.split()[0]])
        if expected:
            text = f"“{result.subset}” morphs are blurred by design (AUC {expected[0].auc:.2f})."
            yield Finding(0, "shortcuts", text, "They have lists of their own; keep them out of headline results.")
    if small := [result.subset for result in results if TOGETHER not in (trait.trait for trait in result.traits)]:
        yield Finding(
            0, "shortcuts", f"Too few people to look for shortcuts in: {some_of(small, '; ')}.", "Add people."
        )
