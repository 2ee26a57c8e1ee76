"""`morphset.verify`."""

import os
from dataclasses import dataclass
from pathlib import Path

from morphset.api.handouts import handouts
from morphset.manifests.folder import DatasetFolder
from morphset.manifests.permissions import UnclearPermissions
from morphset.pipelines.dataset import Dataset
from morphset.sets.open import GivenPath
from morphset.sets.release import is_release, release_problems
from morphset.support.folders import is_open_to_others


@dataclass(frozen=True)
class Verified:
    problems: list[str]
    """One line for each fault."""
    advice: list[str]
    """What is left for the owner to do, though the folder itself is sound."""

    @property
    def is_sound(self) -> bool:
        return not self.problems


def verify(
    source: GivenPath | DatasetFolder,
    *,
    quick: bool = False,
    key: GivenPath | None = None,
    truth: GivenPath | None = None,
) -> Verified:
    """Check a dataset or a release. `quick` reads no image of a dataset; `key` and `truth` check a release's truth."""
    root = source.root if isinstance(source, DatasetFolder) else Path(source).expanduser()
    if is_release(root):
        key_file, truth_file = (Path(path).expanduser() if path else None for path in (key, truth))
        return Verified(release_problems(root, key_file, truth_file), [])
    dataset = Dataset.open(root)
    advice = []
    if os.name == "posix" and is_open_to_others(root):
        advice.append(f"Other users of this machine can read the faces and labels. To stop that: chmod 700 {root}")
    try:
        for one in handouts(dataset):
            if one.remark:
                action = "Destroy" if one.kind in ("sheets", "review page") else "Reissue"
                advice.append(f"{action} the {one.kind}: {one.path} (it {one.remark})")
    except UnclearPermissions as doubt:
        advice.append(str(doubt))
    return Verified(dataset.verify(read_images=not quick), list(dict.fromkeys(advice)))
