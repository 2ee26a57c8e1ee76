"""The tasks of a public release after the first. They are the first one's, less those of people who have gone."""

from collections.abc import Sequence

from morphset.manifests.folder import DatasetFolder
from morphset.manifests.owners import Owners
from morphset.manifests.protocols.detection import Task
from morphset.manifests.protocols.specs import HEADLINE
from morphset.manifests.records import Record
from morphset.sharing.handout import Handout
from morphset.sharing.kept import read_kept
from morphset.sharing.safety import ways_out
from morphset.support.errors import MorphsetError


def reissued_lists(
    dataset: DatasetFolder, earlier: list[Handout], task_kinds: Sequence[str]
) -> tuple[dict[str, list[Task]], list[Record]]:
    """The lists, and the records of their images. `earlier` are the public releases so far."""

    def refusal(cause: str) -> MorphsetError:
        return MorphsetError(f"{cause} Use --hosted, for a release that stays with you. {ways_out(dataset, True)}")

    if moved := next((handout for handout in earlier if handout.tasks is None), None):
        raise refusal(
            f"The journal does not say what {moved.title} held, and a second release that differs would give answers "
            "away. Put a copy of it back at that path, and seal again."
        )
    released = sorted({task for handout in earlier for task in handout.tasks or []})
    wanted = [task for task in released if HEADLINE[task.protocol].task in task_kinds]
    if released and not wanted:
        raise refusal(
            f"The documents of {earlier[0].title} were released for the other task, "
            "and a document's probe answers its single-image task."
        )
    owners = Owners(dataset.ledger, dataset.records)
    current = {record.sha256: record for record in dataset}
    known = {record.sha256: owners.up_to_date(record) for record in read_kept(dataset.root)} | current
    # After a withdrawal a reissue is owed, so the kept copies stand in for images that a rebuild has replaced.
    usable = known if earlier[-1].reissue else current
    present = {record.holder for record in dataset if record.kind == "bona_fide"}
    lists: dict[str, list[Task]] = {}
    shown: dict[str, Record] = {}
    for task in wanted:
        hashes = [sha256 for sha256 in (task.image, task.probe) if sha256]
        if task.image in known and not present.issuperset(known[task.image].subjects):
            continue
        if not all(sha256 in usable for sha256 in hashes):
            raise refusal(
                f"Images of {earlier[0].title} have changed since it was sealed, and which ones changed would give "
                "answers away. Build with the earlier recipe and photos to seal it again."
            )
        shown |= {sha256: usable[sha256] for sha256 in hashes}
        document = usable[task.image]
        probe = usable[task.probe].path if task.probe else ""
        lists.setdefault(task.protocol, []).append(Task("", document.path, probe, document.kind))
    return lists, list(shown.values())
