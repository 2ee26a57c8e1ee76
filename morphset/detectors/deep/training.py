"""From sources of people, or from trials, to one ONNX file."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import morphset
from morphset.detectors.baselines.features.store import FeatureStore
from morphset.detectors.baselines.held_out import hold_out_people
from morphset.detectors.deep.pairs import FACE_SIDE, ListedMorphs, ListedPresentations, Pairs, StreamPairs
from morphset.detectors.kinds.training import describe_training
from morphset.detectors.onnx_file import Description
from morphset.manifests.inputs.columns import GivenColumns
from morphset.morphers.gan.devices import find_device
from morphset.pipelines.execution.workers import all_cores
from morphset.pipelines.training.sources import TooFewPeople, source_name
from morphset.pipelines.training.stream import MorphStream
from morphset.pipelines.training.subjects import StreamSubjects
from morphset.sets.benchmark import Benchmark
from morphset.sets.trial import ATTACK
from morphset.support.errors import MorphsetError, require_extra
from morphset.support.files import write_atomic
from morphset.support.progress import Report, Tell, quiet, silent
from morphset.support.seeds import digest

DEFAULT_SAMPLES = 3_000
STREAM: dict[str, Any] = {"size": FACE_SIDE, "framing": "face", "printscan": 0.15, "neighbours": 5}
_MOST_DEV_PAIRS = 100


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
        """Fewer in a short run, so that the trial on dev never takes longer than the training."""
        return min(_MOST_DEV_PAIRS, max(4, self.sample_count // 20))

    @property
    def stream(self) -> dict[str, Any]:
        return {**STREAM, "seed": self.seed, "workers": self.workers, "report": self.report}


def train_on_people(
    sources: Sequence[Path], out: Path, schedule: Schedule, columns: GivenColumns = None
) -> Description:
    """Learn from the sources' train split, and choose the threshold on their dev split."""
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
    to_learn = _listed_pairs(train, schedule.sample_count, schedule)
    to_check = _listed_pairs(dev, schedule.dev_pairs, schedule)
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
    import torch

    from morphset.detectors.deep.efficientnet import WEIGHTS
    from morphset.detectors.deep.fitting import Run
    from morphset.detectors.deep.modalities import ModalityNetwork
    from morphset.detectors.deep.network import to_onnx
    from morphset.detectors.deep.regions import MorphNetwork

    samples, tell = schedule.sample_count, schedule.tell
    trained_on = {"morphset": morphset.__version__, "pretrained": WEIGHTS, "samples": samples, **trained_on}
    examples = torch.from_numpy(dev[0].images[:1]).unbind(1)
    whole = isinstance(train, ListedPresentations)
    network = ModalityNetwork(len(examples), schedule.seed) if whole else MorphNetwork()
    checkpoint = out.with_name(f"{out.name}.checkpoint")
    run = Run(network, find_device(schedule.device), checkpoint, identity=digest(trained_on, of_dev))
    if checkpoint.exists():
        if run.resume():
            tell(f"Going on from {checkpoint}, after {2 * run.pairs_done:,} samples.")
        else:
            tell(f"Starting again, since {checkpoint} is damaged or is of other people or settings.")
    run.fit(train, samples, schedule.workers or all_cores(), schedule.report)
    result = run.try_on(dev, schedule.report)
    description = Description(
        crop="whole" if whole else "face",
        threshold=result.threshold,
        trained_on={**trained_on, "dev": {**asdict(result), **of_dev}},
    )
    write_atomic(out, to_onnx(network, examples, description))
    checkpoint.unlink(missing_ok=True)
    tell(f"On dev: EER {result.eer:.1%} and AUC {result.auc:.3f}. The threshold is {result.threshold:.3f}.")
    return description


def _listed_pairs(trials: Benchmark, length: int, schedule: Schedule) -> Pairs:
    if any(trial.label == ATTACK for trial in trials.tasks):
        return ListedPresentations(trials, schedule.seed, length)
    with FeatureStore(schedule.report, schedule.workers) as features:
        return ListedMorphs(trials, features, schedule.seed, length)


def _dev_stream(sources: Sequence[Path], pairs: int, settings: dict[str, Any]) -> MorphStream:
    """Of the sources that have a dev split. The others only train."""
    remaining = list(sources)
    while remaining:
        try:
            return MorphStream(remaining, split="dev", length=pairs, **settings)
        except TooFewPeople as error:
            del remaining[error.source_number]
    raise MorphsetError(
        "The threshold is chosen on the dev split, and no source has two people in it. "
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
