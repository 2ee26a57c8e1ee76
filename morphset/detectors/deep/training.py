"""From sources of people to one ONNX file."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import morphset
from morphset.detectors.deep import patches
from morphset.detectors.onnx_file import Description
from morphset.manifests.inputs.columns import GivenColumns
from morphset.morphers.gan.devices import find_device
from morphset.pipelines.execution.workers import all_cores
from morphset.pipelines.training.sources import TooFewPeople, source_name
from morphset.pipelines.training.stream import MorphStream
from morphset.pipelines.training.subjects import StreamSubjects
from morphset.support.errors import MorphsetError, require_extra
from morphset.support.files import write_atomic
from morphset.support.progress import Report, silent
from morphset.support.seeds import digest

DEFAULT_SAMPLES = 5_000
STREAM: dict[str, Any] = {"size": patches.CROP, "framing": patches.FRAMING, "printscan": 0.1}
_MOST_DEV_PAIRS = 200


def _say_nothing(line: str) -> None:
    pass


def train_deep(
    sources: Sequence[Path],
    out: Path,
    *,
    samples: int | None = None,
    seed: int = 0,
    device: str = "auto",
    workers: int | None = None,
    columns: GivenColumns = None,
    report: Report = silent,
    say: Callable[[str], None] = _say_nothing,
) -> Description:
    """Learn from the sources' train split, and choose the checkpoint and the threshold on their dev split."""
    require_extra("train", "Training the deep detector", "torch", "safetensors")
    find_device(device)
    if out.is_dir():
        raise MorphsetError(f"{out} is a folder; name a file, such as {out / 'model.onnx'}")
    samples = samples or DEFAULT_SAMPLES
    settings = {**STREAM, "seed": seed, "workers": workers, "columns": columns, "report": report}
    train = MorphStream(sources, split="train", **settings)
    dev = _dev_stream(sources, dev_pairs(samples), settings)
    for people in train.people:
        for line in people.reading:
            say(line)
    say(f"Training on {_counted(train)}. Dev: {_counted(dev)}.")
    return fit_to_file(train, dev, out, samples=samples, device=device, workers=workers, report=report, say=say)


def dev_pairs(samples: int) -> int:
    """Fewer in a short run, so that the checks never take longer than the training."""
    return min(_MOST_DEV_PAIRS, max(4, samples // 40))


def fit_to_file(
    train: MorphStream,
    dev: MorphStream,
    out: Path,
    *,
    samples: int,
    device: str = "auto",
    workers: int | None = None,
    report: Report = silent,
    say: Callable[[str], None] = _say_nothing,
) -> Description:
    """A run that was stopped goes on from its checkpoint, which lies beside `out` until the file is written."""
    from morphset.detectors.deep.efficientnet import WEIGHTS
    from morphset.detectors.deep.fitting import Run
    from morphset.detectors.deep.network import to_onnx

    trained_on = {
        "morphset": morphset.__version__,
        "pretrained": WEIGHTS,
        "samples": samples,
        "sources": [_describe(people) for people in train.people],
        "stream": train.mixture.model_dump(mode="json", exclude={"workers", "length"}),
    }
    dev_sources = [_describe(people) for people in dev.people]
    checkpoint = out.with_name(f"{out.name}.checkpoint")
    run = Run(samples, find_device(device), checkpoint, identity=digest(trained_on, dev_sources))
    if checkpoint.exists():
        if run.resume():
            say(f"Going on from {checkpoint}, at {run.step / run.steps:.0%}.")
        else:
            say(f"Starting again, since {checkpoint} is damaged or is of other people or settings.")
    best = run.fit(train, dev, cores=workers or all_cores(), report=report, say=say)
    description = Description(
        crop=patches.FRAMING,
        size=(patches.CROP, patches.CROP),
        threshold=best.threshold,
        trained_on={**trained_on, "dev": {**asdict(best), "sources": dev_sources}},
    )
    write_atomic(out, to_onnx(run.network, description))
    checkpoint.unlink(missing_ok=True)
    say(f"Kept the network as it was after {best.samples:,} samples. Its threshold is {best.threshold:.3f}.")
    return description


def _dev_stream(sources: Sequence[Path], pairs: int, settings: dict[str, Any]) -> MorphStream:
    """Of the sources that have a dev split. The others only train."""
    remaining = list(sources)
    while remaining:
        try:
            return MorphStream(remaining, split="dev", length=pairs, **settings)
        except TooFewPeople as error:
            del remaining[error.source_number]
    raise MorphsetError(
        "The checkpoint and the threshold are chosen on the dev split, and no source has two people in it. "
        "Add people, or put two or more into dev with a `split` column."
    )


def _describe(people: StreamSubjects) -> dict[str, Any]:
    """Without paths or ids, since the file may be handed to others."""
    return {
        "name": source_name(people.source),
        "people": people.people,
        "photos_sha256": digest(sorted(people.paths)),
    }


def _counted(stream: MorphStream) -> str:
    return " and ".join(f"{people.people} people of {source_name(people.source)}" for people in stream.people)
