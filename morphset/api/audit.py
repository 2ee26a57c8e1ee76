"""Auditing a dataset, someone else's set, or a table of people."""

from collections.abc import Sequence
from pathlib import Path

from morphset.api.outputs import refuse_overwriting
from morphset.evaluation.audit.run import Audit, Options, run_audit
from morphset.evaluation.audit.sources import gather
from morphset.evaluation.audit.targets import read_targets
from morphset.manifests.inputs.attributes import AGE_BANDS
from morphset.manifests.inputs.columns import GivenColumns
from morphset.sets.open import GivenPath, GivenPaths, GivenWords
from morphset.sets.trial_set import TrialSet
from morphset.support.errors import MorphsetError, some_of
from morphset.support.files import write_private
from morphset.support.progress import Report, Tell, quiet, silent


def audit(
    source: GivenPath | TrialSet,
    out: GivenPath | None = None,
    *,
    json: GivenPath | None = None,
    datasheet: GivenPath | None = None,
    morphs: GivenPaths = None,
    probes: GivenPaths = None,
    bona_fide: GivenWords = None,
    people: str | None = None,
    columns: GivenColumns = None,
    targets: str | Sequence[str] = (),
    age_bands: str | Sequence[int] = AGE_BANDS,
    images: bool = True,
    estimate: bool = False,
    strict: bool = False,
    report: Report = silent,
    tell: Tell = quiet,
) -> Audit:
    """Demographics, attack strength by group, shortcuts and integrity. `out` is the HTML page.

    With `strict`, a fault raises `MorphsetError` once the files are written.
    """
    files = [Path(path).expanduser() if path else None for path in (out, json, datasheet)]
    refuse_overwriting(files, [source.path if isinstance(source, TrialSet) else Path(source).expanduser()])
    wanted = read_targets([targets] if isinstance(targets, str) else targets)
    options = Options(wanted, _band_starts(age_bands), images, estimate)
    outputs = run_audit(
        gather(source, columns, morphs, probes, report, tell, bona_fide=bona_fide, people=people), options, report
    )
    for path, text in zip(files, (outputs.html, outputs.json, outputs.datasheet), strict=True):
        if path:
            write_private(path, text)
    if strict and (faults := [finding.text for finding in outputs.audit.findings]):
        raise MorphsetError(f"The audit found faults. {some_of(faults, ' ')}")
    return outputs.audit


def _band_starts(given: str | Sequence[int]) -> tuple[int, ...]:
    starts = given.replace(",", " ").split() if isinstance(given, str) else [str(start) for start in given]
    if not starts or not all(start.isdecimal() and len(start) <= 3 for start in starts):
        raise MorphsetError(f"Write the age bands as whole years, such as 18,36,56, not {given!r}")
    return tuple(sorted(set(map(int, starts))))
