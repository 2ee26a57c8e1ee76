"""What a detector may learn from before it is tested: the trials that show nobody of the test."""

from dataclasses import replace

from morphset.manifests.inputs.tables import count_of
from morphset.sets.benchmark import Benchmark
from morphset.sets.trial_set import TrialSet
from morphset.support.errors import MorphsetError, some_of
from morphset.support.progress import Report, silent

_BY_CHANCE = 0.01
"""Between large sets, up to this share of the test's faces may match someone else's."""


def training_set(test: Benchmark, source: TrialSet, report: Report = silent, split: str = "train") -> Benchmark:
    """This split of `source`, in the test's protocol, without the test's people. Its `notes` say who was left out."""
    if source.sealed:
        raise MorphsetError("A release has no train split; name the dataset to learn from with `train=`.")
    train = Benchmark.of(source, test.protocol, split)
    shared = _shared_people(train, test, report)
    if not shared:
        return train
    people = count_of(len(shared), "person", "people")
    found = f"The training set {train.title} shares {people} with the test ({some_of(sorted(shared))})"
    kept = [trial for trial in train.tasks if shared.isdisjoint((*trial.people, trial.image))]
    is_hidden_in_morphs = not all(trial.people for trial in kept)
    if is_hidden_in_morphs and len(shared) > _BY_CHANCE * len(test.people.ids):
        raise MorphsetError(f"{found}, and does not say which morphs they are in. Train on other people.")
    if len({trial.is_attack for trial in kept}) < 2:
        raise MorphsetError(f"{found}, and has too little left without them. Train on other people, or use `folds=`.")
    dropped = count_of(len(train.tasks) - len(kept), "task")
    note = f"{found}. This overlap would flatter a detector, so training leaves out their {dropped}."
    if is_hidden_in_morphs:
        note += " The set does not say who is in its morphs, so those all stay."
    return replace(train, tasks=kept, notes=[note])


def dev_set(test: Benchmark, source: TrialSet, report: Report = silent) -> Benchmark | None:
    """None where `source` has no dev split with both classes and with other people than the test."""
    try:
        return training_set(test, source, report, "dev")
    except MorphsetError:
        return None


def _shared_people(train: Benchmark, test: Benchmark, report: Report) -> set[str]:
    is_one_set = train.sha256 == test.sha256 and train.root == test.root
    shared = train.people.ids & test.people.ids if is_one_set else set()
    if is_one_set and train.origin == "dataset":  # the build has searched our own splits for one face
        return shared
    return shared | train.people.also_in(test.people, report)
