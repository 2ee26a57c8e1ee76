"""Writing a copy of someone else's morph set without its commonest shortcuts."""

from dataclasses import dataclass
from pathlib import Path

from morphset.evaluation.audit.foreign import from_foreign
from morphset.evaluation.audit.run import Audit, Options, run_audit
from morphset.manifests.inputs.columns import GivenColumns
from morphset.pipelines.mending import TABLE, write_mended
from morphset.sets.open import GivenPath, GivenPaths, GivenWords, open_set
from morphset.sets.readers.morphs import MorphSet
from morphset.sets.trial_set import TrialSet
from morphset.sharing.ownership import refuse_if_owned
from morphset.support.errors import MorphsetError
from morphset.support.files import write_private
from morphset.support.folders import new_folder, require_empty
from morphset.support.progress import Report, Tell, quiet, silent


@dataclass(frozen=True)
class Mended:
    table: Path
    """The copy, for `open_set` and every command."""
    before: Audit
    after: Audit
    skipped: list[str]
    """Each names an image that is not in the copy, and the cause."""


def mend(
    source: GivenPath | TrialSet,
    out: GivenPath,
    *,
    morphs: GivenPaths = None,
    probes: GivenPaths = None,
    bona_fide: GivenWords = None,
    people: str | None = None,
    columns: GivenColumns = None,
    seed: int = 0,
    report: Report = silent,
    tell: Tell = quiet,
) -> Mended:
    """Copy a set into the new folder `out`, with one framing, size, capture step and encoder for both classes."""
    target = Path(out).expanduser()
    data = open_set(source, None, columns, morphs, probes, bona_fide=bona_fide, people=people)
    if not isinstance(data, MorphSet) or data.kind != "morphs":
        raise MorphsetError(f"Only someone else's set of morphs can be mended, and {data.path} is none.")
    if data.path.is_dir() and target.resolve().is_relative_to(data.path):
        raise MorphsetError(f"{target} lies inside the set, and would be read as a part of it; choose another folder.")
    refuse_if_owned(target)
    require_empty(target)
    for line in data.reading:
        tell(line)
    before = run_audit(from_foreign(data.found, report), Options())
    with new_folder(target) as folder:
        skipped = write_mended(data.found, folder, seed, report)
        copy = open_set(folder / TABLE)
        assert isinstance(copy, MorphSet)
        after = run_audit(from_foreign(copy.found, report), Options())
        write_private(folder / "audit-before.html", before.html)
        write_private(folder / "audit-after.html", after.html)
    return Mended(target / TABLE, before.audit, after.audit, skipped)
