"""Choosing the tasks of a public release. Two draws, compared, would leak, so any later release repeats the first."""

from collections.abc import Callable, Collection, Sequence

from morphset.manifests.handouts import Handout
from morphset.sets.trial import Trial
from morphset.sharing.handing_out import ways_out
from morphset.sharing.material import Material, NoReissue, TaskLists
from morphset.support.errors import MorphsetError
from morphset.support.seeds import generator


def one_a_person(
    documents: Sequence[Trial], people_in: Callable[[Trial], Collection[str]], secret: str
) -> tuple[list[Trial], list[Trial]]:
    """Morphs and bona fide documents, taken in this order, of which none can be linked to another.

    A morph uses up both its people: a second image of either could be linked by face or by background.
    """
    # A morph takes two people and a bona fide image one, so a third gives even classes. The share is
    # drawn, or the count would be known to all.
    count = len({name for document in documents for name in people_in(document)})
    wanted = max(1, min(round(count * generator(secret).uniform(0.27, 0.37)), (count - 1) // 2))
    taken: set[str] = set()

    def take(is_attack: bool, most: int) -> list[Trial]:
        chosen: list[Trial] = []
        for document in documents:
            if document.is_attack == is_attack and len(chosen) < most and taken.isdisjoint(people_in(document)):
                chosen.append(document)
                taken.update(people_in(document))
        return chosen

    morphs = take(True, wanted)
    return morphs, take(False, count)


def same_tasks_again(material: Material, earlier: list[Handout]) -> TaskLists:
    """The tasks of the `earlier` public releases, less those of people who have gone. Any other change would leak."""
    try:
        if moved := next((handout for handout in earlier if handout.tasks is None), None):
            raise NoReissue(
                f"The journal does not say what {moved.title} held. Put a copy of it back at that path, and seal again"
            )
        released = sorted({task for handout in earlier for task in handout.tasks or []})
        lists: TaskLists = {}
        for task in material.wanted_again(released, earlier):
            if (trial := material.find(task)) is None:
                raise NoReissue(
                    f"Images or rows of {earlier[0].title} have changed since it was sealed. Bring the earlier ones "
                    "back to seal it again"
                )
            lists.setdefault(task.protocol, []).append(trial)
    except NoReissue as cause:
        raise MorphsetError(
            f"{cause}. Comparing two releases that differ gives answers away; use `hosted=True`, for a release that "
            f"stays with you. {ways_out(material.journal, sealing=True)}"
        ) from None
    return lists
