"""`morphset.withdraw`."""

from pathlib import Path

from morphset.manifests.folder import DatasetFolder
from morphset.pipelines import withdrawal
from morphset.sets.open import GivenPath


def withdraw(dataset: GivenPath | DatasetFolder, subject: str, *, yes: bool = True) -> withdrawal.Withdrawal:
    """Remove a person, and all that was made from them, for good. With `yes=False` it only says what would go."""
    root = dataset.root if isinstance(dataset, DatasetFolder) else Path(dataset).expanduser()
    if yes:
        return withdrawal.withdraw(root, subject)
    return withdrawal.plan_withdrawal(DatasetFolder.open(root, to_finish=True), subject)
