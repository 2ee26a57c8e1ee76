"""A list of trials as CSV. A task with several images has the columns `image`, `image_2` and so on."""

from collections.abc import Sequence
from pathlib import Path

from morphset.manifests.inputs.tables import read_table, to_csv
from morphset.sets.trial import Trial


def trials_csv(trials: Sequence[Trial], labelled: bool) -> str:
    further = max((len(trial.more_images) for trial in trials), default=0)
    columns = ["task", "image", *(f"image_{number + 2}" for number in range(further))]
    if any(trial.probe for trial in trials):
        columns.append("probe")
    if labelled:
        columns += ["label", "species", "subjects"]
    rows = []
    for trial in trials:
        row = [trial.task, *trial.paths]
        if labelled:
            row += [trial.label, trial.species, ";".join(trial.people)]
        rows.append(row)
    return to_csv([columns, *rows])


def read_unlabelled(path: Path) -> list[Trial]:
    table = read_table(path, ("task", "image"), {})
    further = [column for column in table.columns if column.startswith("image_")]
    return [
        Trial(row["task"], row["image"], row.get("probe", ""), more_images=tuple(row[column] for column in further))
        for _, row in table.rows
    ]
