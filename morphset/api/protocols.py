"""`morphset.protocols`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from morphset.manifests.inputs.columns import GivenColumns
from morphset.sets.open import GivenPath, GivenPaths, GivenWords, open_set
from morphset.sets.trial_set import TrialSet
from morphset.sharing.ownership import refuse_if_owned
from morphset.support.errors import MorphsetError
from morphset.support.files import write_atomic
from morphset.support.folders import new_folder
from morphset.support.progress import Tell, quiet


@dataclass(frozen=True)
class TaskList:
    protocol: str
    split: str
    size: int
    """Its tasks, or in a test of face matchers its images."""
    file: Path | None = None


def protocols(
    source: GivenPath | TrialSet,
    out: GivenPath | None = None,
    *,
    protocols: str | Sequence[str] = (),
    columns: GivenColumns = None,
    morphs: GivenPaths = None,
    probes: GivenPaths = None,
    bona_fide: GivenWords = None,
    people: str | None = None,
    tell: Tell = quiet,
) -> list[TaskList]:
    """The lists of a set's protocols. With `out`, those of someone else's set are written to that new folder."""
    wanted = [protocols] if isinstance(protocols, str) else protocols
    data = open_set(
        source, columns=columns, morphs=morphs, probes=probes, bona_fide=bona_fide, people=people, protocols=wanted
    )
    for line in data.reading:
        tell(line)
    names = dict.fromkeys(data.resolve(name, data.default_split)[0] for name in wanted or data.protocols)
    parts = [(name, split) for name in names for split in data.splits(name)]
    if out is None:
        return [TaskList(name, split, len(data.listed(name, split))) for name, split in parts]

    target = Path(out).expanduser()
    if data.origin != "foreign":
        raise MorphsetError(f"{data.path} is a morphset {data.origin}; its lists are in its folder protocols.")
    refuse_if_owned(target)
    data.require_disjoint_splits()
    written = []
    with new_folder(target) as folder:
        for name, split in parts:
            file = Path(name, f"{split if split.isalnum() else split.encode().hex()}.csv")
            write_atomic(folder / file, data.as_csv(name, split))
            written.append(TaskList(name, split, len(data.listed(name, split)), target / file))
    tell(f"Wrote {len(written)} lists to {out}. They hold the answers, and their paths start from {data.root}.")
    return written
