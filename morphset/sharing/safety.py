"""Which releases and exports can exist side by side without giving away a sealed test's answers."""

from collections.abc import Iterator
from pathlib import Path

from morphset.manifests.folder import DatasetFolder
from morphset.manifests.owners import Owners
from morphset.sharing.handout import Handout
from morphset.support.errors import MorphsetError


def refuse_if_unsafe(new: Handout, earlier: list[Handout], dataset: DatasetFolder) -> None:
    for handout in earlier:
        if Path(new.path).resolve().is_relative_to(Path(handout.path).resolve()) and new.path != handout.path:
            raise MorphsetError(f"{new.path} lies inside {handout.title}; choose a folder outside it.")
    if cause := _conflict(new, earlier, Owners(dataset.ledger, dataset.records)):
        raise MorphsetError(f"{cause} {ways_out(dataset, new.is_sealed_test)}")


def ways_out(dataset: DatasetFolder, sealing: bool) -> str:
    destroyed = f"If no copy of the earlier one exists, run `morphset handouts {dataset.root} --destroyed PATH`."
    if sealing:
        return destroyed
    return f"Once that test is over, run `morphset handouts {dataset.root} --retire`. {destroyed}"


def past_conflicts(journal: list[Handout], dataset: DatasetFolder) -> Iterator[str]:
    """What left the dataset although it was not safe, as format 1 allowed."""
    owners = Owners(dataset.ledger, dataset.records)
    for number, handout in enumerate(journal):
        if handout.checked or handout.use == "work":
            continue
        # Of a release that has moved, nothing is known that could be held against another.
        known = [other for other in journal[:number] if other.tasks is not None or other.use != "public"]
        if cause := _conflict(handout, known if handout.use == "public" else journal[:number], owners):
            yield f"{cause} Retire the test with `morphset handouts {dataset.root} --retire`."


def _conflict(new: Handout, earlier: list[Handout], owners: Owners) -> str | None:
    people = owners.people_in(new.photos)
    overlapping = [handout for handout in earlier if people & owners.people_in(handout.photos)]
    for handout in overlapping:
        if new.is_sealed_test and handout.use == "open":
            return f"{new.path} is no blind test: its people are in {handout.title}, which gives their classes away."
        if handout.is_sealed_test and new.use == "open":
            return f"{new.path} holds the people of {handout.title}, and gives its answers away."
        if handout.use == "public" and new.use == "work":
            return f"{new.path} holds morphs of the people in {handout.title}, and gives its answers away."
    public = [handout for handout in overlapping if handout.use == "public"]
    released = {task for handout in public for task in handout.tasks or []}
    if new.use == "public" and public and not released.issuperset(new.tasks or []):
        return (
            f"{new.path} shows the people of {public[0].title} in other images or tasks, "
            "and comparing the two gives answers away."
        )
    return None
