"""From sources of people, or from trials, to one ONNX file."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import morphset
from morphset.detectors.baselines.features.store import FeatureStore
from morphset.detectors.baselines.held_out import hold_out_people
from morphset.detectors.deep import patches
from morphset.detectors.deep.batches import Pairs
from morphset.detectors.deep.pairs import ListedPairs, StreamPairs
from morphset.detectors.kinds.training import describe_training
from morphset.detectors.onnx_file import Description
from morphset.manifests.inputs.columns import GivenColumns
from morphset.morphers.gan.devices import find_device
from morphset.pipelines.execution.workers import all_cores
from morphset.pipelines.training.sources import TooFewPeople, source_name
from morphset.pipelines.training.stream import MorphStream
from morphset.pipelines.training.subjects import StreamSubjects
from morphset.sets.benchmark import Benchmark
from morphset.support.errors import MorphsetError, require_extra
from morphset.support.files import write_atomic
from morphset.support.progress import Report, Tell, quiet, silent
from morphset.support.seeds import digest

DEFAULT_SAMPLES = 5_000
STREAM: dict[str, Any] = {"size": patches.CROP, "framing": patches.FRAMING, "printscan": 0.1}
_MOST_DEV_PAIRS = 200


@dataclass(frozen=True)
class Schedule:
    samples: int | None = None
    seed: int = 0
    device: str = "auto"
    workers: int | None = None
    report: Report = silent
    tell: Tell = quiet

    def __post_init__(self) -> None:
        require_extra("train", "Training the deep detector", "torch", "safetensors")
        find_device(self.device)

    @property
    def sample_count(self) -> int:
        return self.samples or DEFAULT_SAMPLES

    @property
    def dev_pairs(self) -> int:
        """Fewer in a short run, so that the checks never take longer than the training."""
        return min(_MOST_DEV_PAIRS, max(4, self.sample_count // 40))

    @property
    def stream(self) -> dict[str, Any]:
        return {**STREAM, "seed": self.seed, "workers": self.workers, "report": self.report}


def train_on_people(
    sources: Sequence[Path], out: Path, schedule: Schedule, columns: GivenColumns = None
) -> Description:
    """Learn from the sources' train split, and choose the checkpoint and the threshold on their dev split."""
    settings: dict[str, Any] = {**schedule.stream, "columns": columns}
    train = MorphStream(sources, split="train", **settings)
    return train_on_streams(train, _dev_stream(sources, schedule.dev_pairs, settings), out, schedule)


def train_on_trials(train: Benchmark, dev: Benchmark | None, out: Path, schedule: Schedule) -> Description:
    """A dataset gives fresh morphs of the trials' people, and any other set its own images."""
    if dev is None:
        train, dev = hold_out_people(train, "deep")
    if train.origin == "dataset":
        of_train = MorphStream(train.root, split="all", subjects=train.people.ids, **schedule.stream)
        of_dev = MorphStream(
            dev.root, split="all", subjects=dev.people.ids, length=schedule.dev_pairs, **schedule.stream
        )
        return train_on_streams(of_train, of_dev, out, schedule)
    with FeatureStore(schedule.report, schedule.workers) as features:
        to_learn = ListedPairs(train, features, schedule.seed, schedule.sample_count)
        to_check = ListedPairs(dev, features, schedule.seed, schedule.dev_pairs)
    trained_on = describe_training(train, dev).model_dump() | {"seed": schedule.seed}
    return _fit_to_file(to_learn, to_check, out, schedule, trained_on, {})


def train_on_streams(train: MorphStream, dev: MorphStream, out: Path, schedule: Schedule) -> Description:
    for people in train.people:
        for line in people.reading:
            schedule.tell(line)
    schedule.tell(f"Training on {_counted(train)}. Dev: {_counted(dev)}.")
    trained_on = {
        "source": " and ".join(source_name(people.source) for people in train.people),
        "photos": sorted({sha256 for people in (*train.people, *dev.people) for sha256 in people.paths}),
        "sources": [_describe(people) for people in train.people],
        "stream": train.mixture.model_dump(mode="json", exclude={"workers", "length"}),
    }
    of_dev = {"sources": [_describe(people) for people in dev.people]}
    return _fit_to_file(StreamPairs(train), StreamPairs(dev), out, schedule, trained_on, of_dev)


def _fit_to_file(
    train: Pairs, dev: Pairs, out: Path, schedule: Schedule, trained_on: dict[str, Any], of_dev: dict[str, Any]
) -> Description:
    """A run that was stopped goes on from its checkpoint, which lies beside `out` until the file is written."""
    from morphset.detectors.deep.efficientnet import WEIGHTS
    from morphset.detectors.deep.fitting import Run
    from morphset.detectors.deep.network import to_onnx

    samples, tell = schedule.sample_count, schedule.tell
    trained_on = {"morphset": morphset.__version__, "pretrained": WEIGHTS, "samples": samples, **trained_on}
    checkpoint = out.with_name(f"{out.name}.checkpoint")
    run = Run(samples, find_device(schedule.device), checkpoint, identity=digest(trained_on, of_dev))
    if checkpoint.exists():
        if run.resume():
            tell(f"Going on from {checkpoint}, at {run.step / run.steps:.0%}.")
        else:
            tell(f"Starting again, since {checkpoint} is damaged or is of other people or settings.")
    best = run.fit(train, dev, schedule.workers or all_cores(), schedule.report, tell)
    description = Description(
        crop=patches.FRAMING,
        size=(patches.CROP, patches.CROP),
        threshold=best.threshold,
        trained_on={**trained_on, "dev": {**asdict(best), **of_dev}},
    )
    write_atomic(out, to_onnx(run.network, description))
    checkpoint.unlink(missing_ok=True)
    tell(f"Kept the network as it was after {best.samples:,} samples. Its threshold is {best.threshold:.3f}.")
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
        "people": people.person_count,
    }


def _counted(stream: MorphStream) -> str:
    return " and ".join(f"{people.person_count} people of {source_name(people.source)}" for people in stream.people)
