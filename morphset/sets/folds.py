"""Cross-validation by person: every trial is tested once, by a detector that has seen none of its people."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from morphset.sets.trial import Trial
from morphset.support.arrays import linked_groups
from morphset.support.errors import MorphsetError
from morphset.support.seeds import digest


@dataclass(frozen=True)
class Fold:
    name: str
    train: list[Trial]
    tested: list[int]
    """Places in the list of test trials."""


def _deal_people(together: Sequence[Sequence[str]], count: int) -> dict[str, int]:
    """Each person's fold. People whom morphs link stay together, unless they are too many for one fold."""
    people = sorted({name for names in together for name in names}, key=digest)
    number = {name: index for index, name in enumerate(people)}
    pairs = np.array([(number[names[0]], number[names[-1]]) for names in together])
    linked: dict[int, list[str]] = defaultdict(list)
    for name, group in zip(people, linked_groups(pairs, len(people)).tolist(), strict=True):
        linked[group].append(name)
    groups: list[list[str]] = []
    for names in linked.values():
        fits = len(names) <= max(2, len(people) / count)
        groups += [names] if fits else [[name] for name in names]
    if len(groups) < count:
        raise MorphsetError(f"There are {len(groups)} people or pairs, too few for {count} folds.")
    sizes, folds = [0] * count, {}
    for names in sorted(groups, key=len, reverse=True):
        smallest = sizes.index(min(sizes))
        sizes[smallest] += len(names)
        folds.update(dict.fromkeys(names, smallest))
    return folds


def make_folds(
    pool: Sequence[Trial], test: Sequence[Trial], count: int, first_ids: Mapping[str, str] | None = None
) -> Iterator[Fold]:
    """`pool` holds everyone's trials to learn from. A morph across two folds is tested with both left out.

    `first_ids` gives one id to a person who has several.
    """
    if count < 2:
        raise MorphsetError(f"Cross-validation needs at least 2 folds, not {count}.")
    if not all(trial.people for trial in (*pool, *test)):
        raise MorphsetError(
            "Folds keep each person in one fold, but this set does not say who is in every image. "
            "Give a table with the columns subject and subject_b, or learn from another set with `train=`."
        )
    first_ids = first_ids or {}
    fold_of = _deal_people([[first_ids.get(name, name) for name in trial.people] for trial in (*pool, *test)], count)
    fold_of |= {name: fold_of[first] for name, first in first_ids.items()}
    tested: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for index, trial in enumerate(test):
        tested[tuple(sorted({fold_of[name] for name in trial.people}))].append(index)
    for held_out in sorted(tested):
        name = "fold " + "+".join(str(fold + 1) for fold in held_out)
        train = [trial for trial in pool if not any(fold_of[person] in held_out for person in trial.people)]
        if len({trial.is_attack for trial in train}) < 2:
            raise MorphsetError(f"Without {name} of {count}, one class has nothing to learn from. Use more folds.")
        yield Fold(name, train, tested[held_out])
