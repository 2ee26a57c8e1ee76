"""What a build does about people who have not consented, or no longer do."""

from pathlib import Path

from morphset.manifests.folder import SUBJECTS, read_lines
from morphset.manifests.inputs.consent import PUBLISH
from morphset.manifests.inputs.subjects import Population, Subject
from morphset.manifests.ledger import Ledger
from morphset.manifests.permissions import who_refuses
from morphset.manifests.records import Reject
from morphset.support.errors import MorphsetError, some_of

NO_CONSENT = "no_consent"


def refuse_lost_consent(root: Path, population: Population, ledger: Ledger) -> None:
    """A build never erases anyone, since a slip in a table must not cost their imports and their place for good."""
    owners = {photo: name for name, member in ledger.members.items() for photo in member.photos}
    lost = set()
    for subject in population.without_consent if owners else []:
        photos = population.hashes_of(subject)
        by_photo = {owners[photo] for photo in photos if photo in owners}
        if by_photo or not any(map(ledger.shows_withdrawn, photos)):  # else their id may have passed to a member
            lost |= by_photo or {subject.id} & ledger.members.keys()
    if lost:
        raise MorphsetError(
            f"The table no longer gives consent for {some_of(sorted(lost))}, whose images are in {root}. "
            "Erase each of them for good with `morphset.withdraw()`, or mend the table if this is a slip."
        )


def refuse_lost_column(root: Path, population: Population) -> None:
    """A table without `publish` would let out everyone whom the last one held back."""
    if PUBLISH in population.columns or not (root / SUBJECTS).exists():
        return
    held_back = who_refuses(read_lines(root / SUBJECTS, Subject), PUBLISH)
    unasked = {subject.id for subject in population.subjects if PUBLISH not in subject.attributes}
    if held_back & unasked or (held_back and len(unasked) == len(population.subjects)):
        raise MorphsetError(
            f"{root} may not publish {some_of(sorted(held_back))}, but the table now has no column {PUBLISH!r} for "
            'them. Put it back, or add `columns="publish="` if everyone has agreed.'
        )


def consent_rejects(population: Population, ledger: Ledger) -> list[Reject]:
    """Those who withdrew are not named again."""
    return [
        Reject(subject=subject.id, reason=NO_CONSENT, detail="the table does not say yes to consent in all their rows")
        for subject in population.without_consent
        if not ledger.has_withdrawn(Subject(subject.id))
        and not any(map(ledger.shows_withdrawn, population.hashes_of(subject)))
    ]
