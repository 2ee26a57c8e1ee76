"""The tasks of a table's public release: a first draw, or the same tasks again."""

import secrets
from collections import defaultdict
from collections.abc import Sequence

from morphset.sets.trial import Trial
from morphset.sets.trial_set import ALL, TrialSet
from morphset.sharing.tables.images import Images
from morphset.sharing.tables.journal import SealedTask, TableHandout
from morphset.support.errors import MorphsetError

TaskLists = dict[str, list[Trial]]
_FEW_PEOPLE = 2


def one_task_a_person(trials: Sequence[Trial]) -> list[Trial]:
    """A morph shares its holder's background and resembles both its people, so it uses up both of them.

    A third of the people would give even classes. The share is drawn, or the count of morphs would be known to all.
    """
    draw = secrets.SystemRandom()
    people = {name for trial in trials for name in trial.people}
    most_morphs = max(1, min(round(len(people) * draw.uniform(0.27, 0.37)), (len(people) - 1) // 2))
    taken: set[str] = set()
    chosen: list[Trial] = []
    for trial in sorted(draw.sample(trials, len(trials)), key=lambda trial: not trial.is_attack):
        if taken.isdisjoint(trial.people) and not (trial.is_attack and len(chosen) >= most_morphs):
            chosen.append(trial)
            taken.update(trial.people)
    return chosen


def describe(entry: TableHandout, candidates: TaskLists, chosen: TaskLists, images: Images) -> None:
    """Fill in what a later seal needs to know of a public release."""
    shown: dict[str, set[str]] = defaultdict(set)
    for trials in candidates.values():
        for trial in trials:
            for person in trial.people:
                shown[person].update(images.look_at(path).pixels for path in (trial.image, *trial.more_images))
    numbers = {person: number for number, person in enumerate(shown)}
    entry.people = [sorted(hashes) for hashes in shown.values()]
    for name, trials in chosen.items():
        entry.tasks[name] = [
            SealedTask(
                images=[images.look_at(path).pixels for path in trial.paths],
                people=[numbers[person] for person in trial.people],
                is_attack=trial.is_attack,
            )
            for trial in trials
        ]


def same_tasks_again(lists: TrialSet, protocols: Sequence[str], earlier: TableHandout, images: Images) -> TaskLists:
    """The earlier release's tasks, less those of people who have left the set. Any other difference would leak."""

    def refusal(cause: str) -> MorphsetError:
        return MorphsetError(
            f"{cause}, and comparing two releases that differ gives answers away. Use --hosted, for a release that "
            f"stays with you. If no copy of the earlier one exists, run `morphset handouts {lists.path} --destroyed "
            f"{earlier.path}`."
        )

    if new := [name for name in protocols if name not in earlier.tasks]:
        raise refusal(f"These images are in the sealed release {earlier.path}, which does not hold {new[0]}")
    present = {images.hash_if_there(image.image) for image in lists.images()}
    gone = {number for number, hashes in enumerate(earlier.people) if present.isdisjoint(hashes)}
    chosen: TaskLists = {}
    for name in protocols:
        now = {
            tuple(map(images.hash_if_there, trial.paths)): trial
            for trial in lists.release_trials(name, ALL, public=True)
        }
        staying = [task for task in earlier.tasks[name] if gone.isdisjoint(task.people)]
        if not staying or any(tuple(task.images) not in now for task in staying):
            raise refusal(f"Images or rows of the sealed release {earlier.path} have changed since it was sealed")
        leaving = [task for task in earlier.tasks[name] if not gone.isdisjoint(task.people)]
        if len({tuple(task.people) for task in leaving}) > _FEW_PEOPLE and _is_one_class(leaving, lists):
            raise refusal(f"The people who have left since {earlier.path} was sealed are all of one class")
        chosen[name] = [now[tuple(task.images)] for task in staying]
    return chosen


def _is_one_class(tasks: Sequence[SealedTask], lists: TrialSet) -> bool:
    return lists.kind != "verification" and len({task.is_attack for task in tasks}) == 1
