"""`morphset.demorphing`."""

import math
import os
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from morphset.api.outputs import refuse_overwriting
from morphset.detectors.demorphers import Demorph, load_demorpher, run_demorpher
from morphset.evaluation.demorphing.scoring import DemorphingTest, Restoration
from morphset.evaluation.reports.pages import to_json
from morphset.pipelines.dataset import Dataset
from morphset.sharing.ownership import refuse_if_owned
from morphset.support.arrays import RGB
from morphset.support.errors import MorphsetError
from morphset.support.files import write_atomic
from morphset.support.folders import new_folder
from morphset.support.progress import Report, silent


def demorphing(
    dataset: str | PathLike[str],
    outputs: str | PathLike[str] | None = None,
    *,
    demorpher: str | PathLike[str] | Callable[[RGB], Any] | None = None,
    protocol: str = "demorph-unseen",
    split: str = "test",
    matcher: str = "sface",
    threshold: float | None = None,
    time_limit: float = 60,
    save: str | PathLike[str] | None = None,
    json: str | PathLike[str] | None = None,
    report: Report = silent,
) -> Restoration:
    """Score a folder of a demorpher's `outputs`, or run the `demorpher`, beside one that copies the morph."""
    if (outputs is None) == (demorpher is None):
        raise MorphsetError("Give a folder of outputs or `demorpher=`, but not both.")
    if save and not demorpher:
        raise MorphsetError("`save=` needs a `demorpher=`.")
    if threshold is not None and not math.isfinite(threshold):
        raise MorphsetError(f"The threshold must be a finite number, not {threshold}")
    if not time_limit > 0:
        raise MorphsetError(f"`time_limit=` must be over 0 seconds, not {time_limit}")
    given = os.fspath(demorpher) if isinstance(demorpher, PathLike) else demorpher
    json_file = Path(json).expanduser() if json else None
    refuse_overwriting([json_file], [Path(given)] if isinstance(given, str) else [])

    opened = Dataset.open(dataset)
    test = DemorphingTest(opened, protocol, split, matcher, threshold, opened.photo_paths)
    if given is None:
        assert outputs is not None
        result = test.score(Path(outputs).expanduser(), report=report)
    else:
        result = _run(test, load_demorpher(given, time_limit), Path(save).expanduser() if save else None, report)
    if json_file:
        write_atomic(json_file, to_json(result))
    return result


def _run(test: DemorphingTest, demorph: Demorph, save: Path | None, report: Report) -> Restoration:
    if save:
        refuse_if_owned(save)
    morphs = {morph.id: test.dataset.file(morph) for morph in test.morphs}
    with new_folder(save) if save else tempfile.TemporaryDirectory() as folder:
        failed = run_demorpher(demorph, morphs, Path(folder), report)
        result = test.score(Path(folder), failed, report)
    causes = Counter(failed.values()).most_common(5)
    return replace(result, remarks=[f"{count} morphs score 0, since it failed: {cause}" for cause, count in causes])
