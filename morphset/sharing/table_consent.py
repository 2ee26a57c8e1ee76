"""Which of a table's images may not be released, by its own columns or by what a dataset knows of its people."""

from collections.abc import Sequence
from pathlib import Path

from morphset.manifests.inputs.consent import CONSENT, read_answers
from morphset.manifests.inputs.tables import is_missing
from morphset.manifests.ledger import mark_of
from morphset.manifests.permissions import photos_of_refusing
from morphset.manifests.state import unpublished_marks, withdrawn_marks
from morphset.sets.trial import Trial
from morphset.sets.trial_set import TrialSet
from morphset.sharing.table_images import Images
from morphset.sharing.table_origins import Origins


def refused_images(
    permission: str, data: TrialSet, trials: Sequence[Trial], images: Images, origins: Origins
) -> set[str]:
    """The paths of the images that show anyone who does not give this permission. A withdrawal ends consent."""
    marks = set(withdrawn_marks() if permission == CONSENT else unpublished_marks())
    for dataset in origins.datasets:
        marks.update(map(mark_of, photos_of_refusing(dataset, permission)))
        if permission == CONSENT:
            marks.update(dataset.ledger.withdrawn)
    refused = _by_column(permission, data, trials, images)
    for path in {path for trial in trials for path in trial.paths} if marks else ():
        if not marks.isdisjoint(map(mark_of, (images.look_at(path).file, *origins.photos[path]))):
            refused.add(path)
    if not refused:
        return refused
    # A morph does not say which of its two people refused.
    alone = [trial for trial in (*data.images(), *trials) if not (trial.is_attack and data.kind == "morphs")]
    people = {name for trial in alone if not refused.isdisjoint(trial.paths) for name in trial.people}
    for trial in trials:
        if not people.isdisjoint(trial.people):
            refused.update((trial.image, *trial.more_images))
    return refused.intersection(path for trial in trials for path in trial.paths)


def _by_column(permission: str, data: TrialSet, trials: Sequence[Trial], images: Images) -> set[str]:
    """An empty cell is a no, but not in the row of an attack whose people all have rows of their own."""
    if data.table is None or not (answers := read_answers(data.table, permission)):
        return set()
    listed = [*data.images(), *trials]
    with_own_rows = {name for trial in listed if not trial.is_attack for name in trial.people}
    answered_for = {t.image for t in listed if t.is_attack and t.people and with_own_rows.issuperset(t.people)}
    path_of: dict[Path, str] = {images.file(path): path for trial in listed for path in trial.paths}
    refused = set()
    for number, row in data.table.rows:
        path = path_of.get(images.file(row["path"].replace("\\", "/")))
        if path and not answers[number] and not (is_missing(row[permission]) and path in answered_for):
            refused.add(path)
    return refused
