"""Which releases and exports can exist side by side without giving away a sealed test's answers."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from morphset.manifests.handouts import Handout
from morphset.manifests.journal import Journal
from morphset.manifests.owners import Owners
from morphset.support.errors import MorphsetError
from morphset.support.folders import discard_partial, is_partial, new_folder

_PeopleIn = Callable[[Handout], set[object]]


@contextmanager
def handing_out(journal: Journal, handout: Handout) -> Iterator[Path]:
    """A folder to fill with a release or an export, if that is safe. The caller holds the lock of its source."""
    target = Path(handout.path)
    begun = journal.signed(handout).model_copy(update={"copied": False})
    with ExitStack() as filling:
        try:
            with journal.alone():
                refuse_if_unsafe(handout, journal)
                folder = filling.enter_context(new_folder(target))
                journal.put(begun)
            yield folder
            journal.put(begun.revised(copied=True))
        except BaseException:
            discard_partial(target)  # first, since the disk may be full
            journal.drop(begun)
            raise


def refuse_if_unsafe(new: Handout, journal: Journal) -> None:
    earlier = journal.entries()
    for handout in earlier:
        if Path(new.path).resolve().is_relative_to(Path(handout.path).resolve()) and new.path != handout.path:
            raise MorphsetError(f"{new.path} lies inside {handout.title}; choose a folder outside it.")
    if cause := _conflict(new, earlier, _people_by(journal)):
        raise MorphsetError(f"{cause} {ways_out(journal, new.is_sealed_test)}")


def ways_out(journal: Journal, sealing: bool) -> str:
    run = f"run `morphset.handouts()` on {journal.source} with"
    if sealing:
        return f"If no copy of the earlier one exists, {run} `destroyed=PATH`."
    return f"Once that test is over, {run} `retire=True`, or with `destroyed=PATH` if no copy of it exists."


def sharing_people(handout: Handout, journal: Journal) -> list[Handout]:
    """The entries that show any of its people."""
    people_in = _people_by(journal)
    people = people_in(handout)
    return [other for other in journal.entries() if people & people_in(other)]


def journal_problems(journal: Journal) -> Iterator[str]:
    """Copies that were cut short, and what left although it was not safe, as format 1 allowed."""
    entries = journal.entries()
    people_in = _people_by(journal)
    for number, handout in enumerate(entries):
        if is_partial(Path(handout.path)):
            yield f"writing {handout.title} was cut short; run the same command again"
        if handout.checked or handout.use == "work":
            continue
        # Of a release that has moved, nothing is known that could be held against another.
        known = [other for other in entries[:number] if other.tasks is not None or other.use != "public"]
        if cause := _conflict(handout, known if handout.use == "public" else entries[:number], people_in):
            yield f"{cause} Retire the test: run `morphset.handouts()` on {journal.source} with `retire=True`."


def _people_by(journal: Journal) -> _PeopleIn:
    """Two handouts share a person if they share a hash, or if a dataset says that their photos are of one person."""
    owners = {dataset.root: Owners(dataset.ledger, dataset.records) for dataset in journal.datasets}

    def people_in(handout: Handout) -> set[object]:
        marks = handout.marks
        return {*marks, *((root, name) for root, known in owners.items() for name in known.people_in(marks))}

    return people_in


def _conflict(new: Handout, earlier: list[Handout], people_in: _PeopleIn) -> str | None:
    people = people_in(new)
    overlapping = [handout for handout in earlier if people & people_in(handout)]
    for handout in overlapping:
        if new.is_sealed_test and handout.use == "open":
            return f"{new.path} is no blind test: its people are in {handout.title}, which gives their classes away."
        if handout.is_sealed_test and new.use == "open":
            return f"{new.path} holds the people of {handout.title}, and gives its answers away."
        if handout.use == "public" and new.use == "work":
            return f"{new.path} holds morphs of the people in {handout.title}, and gives its answers away."
        if new.use == "public" and new.table and handout.is_sealed_test and not handout.table:
            return (
                f"{new.path} shows people of the dataset {handout.source}, and could give away the answers of "
                f"{handout.title}. Seal the dataset itself."
            )
    public = [handout for handout in overlapping if handout.use == "public"]
    released = {task for handout in public for task in handout.tasks or []}
    if new.use == "public" and public and not released.issuperset(new.tasks or []):
        return (
            f"{new.path} shows the people of {public[0].title} in other images or tasks, "
            "and comparing the two gives answers away."
        )
    return None
