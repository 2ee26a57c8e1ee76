"""`morphset.seal`."""

from collections.abc import Sequence
from pathlib import Path

from morphset.manifests.folder import DatasetFolder
from morphset.manifests.inputs.columns import GivenColumns
from morphset.sets.open import GivenPath, GivenPaths, GivenWords, open_set
from morphset.sets.readers.dataset import DatasetSet
from morphset.sets.trial_set import TrialSet
from morphset.sharing import seal as sealing
from morphset.support.errors import MorphsetError
from morphset.support.progress import Report, Tell, quiet, silent


def seal(
    source: GivenPath | DatasetFolder | TrialSet,
    out: GivenPath,
    key: GivenPath,
    *,
    hosted: bool = False,
    task: str | None = None,
    protocols: str | Sequence[str] = (),
    split: str | None = None,
    keep_sizes: bool = False,
    columns: GivenColumns = None,
    morphs: GivenPaths = None,
    probes: GivenPaths = None,
    bona_fide: GivenWords = None,
    people: str | None = None,
    report: Report = silent,
    tell: Tell = quiet,
) -> sealing.Sealed:
    """Write a release of a set's test to the new folder `out`, with its answers encrypted to the file `key`."""
    task = task and task.lower().replace("-", "")
    wanted = [protocols] if isinstance(protocols, str) else protocols
    given = source.root if isinstance(source, DatasetFolder) else source
    data = open_set(
        given, columns=columns, morphs=morphs, probes=probes, bona_fide=bona_fide, people=people, protocols=wanted
    )
    target = Path(out).expanduser()
    key_file = Path(key).expanduser()
    if data.sealed:
        raise MorphsetError(f"{data.path} is a sealed release already.")
    if isinstance(data, DatasetSet):
        if wanted or split or keep_sizes or columns:
            raise MorphsetError(f"{data.path} is a dataset, whose release is chosen with `task=` and `hosted=` alone.")
        return sealing.seal(data.dataset, target, key_file, hosted, task, report=report)
    for line in data.reading:
        tell(line)
    return sealing.seal(data, target, key_file, hosted, task, wanted, split or "", keep_sizes, report)
