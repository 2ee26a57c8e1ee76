"""Commands that train a detector, and that score any images with one."""

import math
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from morphset.api.outputs import refuse_overwriting
from morphset.cli.display import printable, progress, say
from morphset.cli.options import ColumnsOption
from morphset.cli.results import MorphsOption, ProbesOption
from morphset.support.errors import MorphsetError, unknown
from morphset.support.files import visible_files, write_atomic

if TYPE_CHECKING:
    from morphset.detectors.baselines.base import Detector
    from morphset.detectors.baselines.saved import TrainedOn

_NAMES = "prnu, sse, deep, mblbp, bsif, dfr, wl, dr, fade or fusion"
ProtocolOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The protocol that a baseline learns on. Default: smad-digital or dmad-digital."),
]
RecipeOption = Annotated[
    Path | None, typer.Option(metavar="FILE|DIR", help="A recipe or dataset that defines the matcher of dfr:NAME.")
]
WorkersOption = Annotated[int | None, typer.Option(min=1, help="Processes. Default: one for each core.")]


def train(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="SOURCE...",
            help="A dataset, or a labelled table or folder. deep takes datasets, subjects tables and photo folders.",
        ),
    ],
    detector: Annotated[str, typer.Option(metavar="NAME", help=f"{_NAMES}.")],
    out: Annotated[Path, typer.Option("-o", "--out", metavar="FILE", help="For deep, a name that ends in .onnx.")],
    protocol: ProtocolOption = None,
    recipe: RecipeOption = None,
    columns: ColumnsOption = None,
    morphs: MorphsOption = None,
    probes: ProbesOption = None,
    samples: Annotated[int | None, typer.Option(min=1, help="deep: how many images to train on.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="deep: the seed of its training. Default: 0.")] = None,
    device: Annotated[str | None, typer.Option(help="deep: auto, cpu, cuda or cuda:N. Default: auto.")] = None,
    workers: WorkersOption = None,
) -> None:
    """Train a morph detector, and save it as one file."""
    from morphset.detectors.baselines.saved import save_detector

    refuse_overwriting([out], [*sources, recipe])
    is_deep = detector.strip().lower() == "deep"
    if is_deep != (out.suffix.lower() == ".onnx"):
        better = out.with_suffix(".onnx" if is_deep else ".npz")
        raise MorphsetError(f"Only deep is saved as ONNX, and its file is known by that ending. Write -o {better}")
    if is_deep:
        from morphset.detectors.deep.training import train_deep

        _refuse_options(detector, protocol=protocol, recipe=recipe, morphs=morphs, probes=probes)
        with progress() as report:
            train_deep(
                sources,
                out,
                samples=samples,
                seed=seed or 0,
                device=device or "auto",
                workers=workers,
                columns=columns,
                report=report,
                say=say,
            )
    else:
        _refuse_options(detector, samples=samples, seed=seed, device=device)
        if len(sources) > 1:
            raise MorphsetError(f"{detector} learns from one source; only deep mixes several.")
        learning = _Learning(sources[0], protocol, columns, recipe or _if_dataset(sources[0]), workers, morphs, probes)
        trained, trained_on = learning.train(detector, differential=False, outputs=[out], tell=say)
        save_detector(trained, out, trained_on)
    say(f"Wrote {out}. Give it as --detector to `morphset detect` or `morphset evaluate`.")


def detect(
    images: Annotated[list[str], typer.Argument(metavar="IMAGE...", help="Image files, or folders of them.")],
    detector: Annotated[
        str, typer.Option(metavar="FILE|NAME", help=f"A file from `morphset train`, an ONNX file, or {_NAMES}.")
    ],
    probe: Annotated[
        Path | None, typer.Option(metavar="IMAGE", help="A trusted photo of the person, to compare each image with.")
    ] = None,
    out: Annotated[Path | None, typer.Option("-o", "--out", metavar="FILE", help="Default: print the CSV.")] = None,
    train: Annotated[
        Path | None, typer.Option(metavar="SOURCE", help="What a detector that is given by name learns from.")
    ] = None,
    protocol: ProtocolOption = None,
    recipe: RecipeOption = None,
    columns: ColumnsOption = None,
    morphs: MorphsOption = None,
    workers: WorkersOption = None,
) -> None:
    """Score images with a morph detector. A high score means morph, and an empty one that it failed."""
    from morphset.detectors.baselines import is_detector_name
    from morphset.detectors.baselines.features.store import Attempt, FeatureStore
    from morphset.manifests.inputs.tables import to_csv

    names = _image_names(images)
    recipe = recipe or _if_dataset(train)
    refuse_overwriting([out], [*map(Path, names), probe, Path(detector), train, recipe])
    if probe is not None and not probe.is_file():
        raise MorphsetError(f"There is no probe {probe}")
    if train is None:
        _refuse_options("Without --train, detect", protocol=protocol, columns=columns, morphs=morphs)
        ready = _ready_detector(detector)
    elif is_detector_name(detector):
        _require_probe(_new_detector(detector, differential=probe is not None), detector, probe)
        learning = _Learning(train, protocol, columns, recipe, workers, morphs)
        ready, _ = learning.train(detector, differential=probe is not None, outputs=[out], tell=_tell)
    else:
        raise MorphsetError(f"--train is for a detector that is given by name, and {detector} is not one.")
    _require_probe(ready, detector, probe)
    if probe is not None and not ready.needs_probe:
        _tell(f"{detector} judges single images, so the probe is not used.")
        probe = None

    attempts = [Attempt(Path(name), probe) for name in names]
    # These are photos of anyone, in no set: nobody would know to erase what a cache kept of them.
    with progress() as report, FeatureStore(report, workers, cached=False, recipe=recipe) as features:
        scores = ready.score(attempts, features).tolist()
    rows: list[tuple[str, object]] = [("image", "score")]
    for name, attempt, score in zip(names, attempts, scores, strict=True):
        if math.isnan(score):
            _tell(f"{name}: {features.why_failed(attempt)}")
        rows.append((name, "" if math.isnan(score) else score))
    if out is None:
        sys.stdout.flush()
        sys.stdout.buffer.write(os.fsencode(to_csv(rows)))
    else:
        write_atomic(out, os.fsencode(to_csv(rows)))
    scored = sum(not math.isnan(score) for score in scores)
    _tell(f"Scored {scored} of {len(names)} images.")
    if ready.threshold is not None:
        _tell(f"The detector's own threshold is {ready.threshold:.4g}: from there up, it calls an image a morph.")


@dataclass(frozen=True)
class _Learning:
    """What the options say about how a baseline is to learn."""

    source: Path
    protocol: str | None
    columns: list[str] | None
    recipe: Path | None
    workers: int | None
    morphs: list[Path] | None = None
    probes: list[Path] | None = None

    def train(
        self, name: str, differential: bool, outputs: list[Path | None], tell: Callable[[str], None]
    ) -> tuple["Detector", "TrainedOn"]:
        from morphset.detectors.baselines import open_training_trials, train_baseline
        from morphset.detectors.baselines.features.store import FeatureStore
        from morphset.sets.open import open_set
        from morphset.sets.release import is_release

        needs_probe = _new_detector(name, differential).needs_probe
        if is_release(self.source):
            raise MorphsetError(f"{self.source} is a sealed release, so nothing may be trained on it.")
        source = open_set(self.source, columns=self.columns, morphs=self.morphs or [], probes=self.probes or [])
        train, dev = open_training_trials(source, self.protocol, needs_probe)
        refuse_overwriting(outputs, [file for trial in train.tasks for file in train.files(trial)])
        for line in source.reading:
            tell(line)
        morphs = int(train.morph.sum())
        tell(
            f"{name} learns from {train.protocol}/{train.split} of {self.source}: "
            f"{morphs:,} morph and {len(train.tasks) - morphs:,} bona fide trials."
        )
        with progress() as report, FeatureStore(report, self.workers, recipe=self.recipe) as features:
            detector, trained_on = train_baseline(name, train, features, dev)
        for remark in detector.remarks:
            tell(f"{name}: {remark}")
        return detector, trained_on


def _if_dataset(source: Path | None) -> Path | None:
    """A dataset knows the matchers that it was built with."""
    from morphset.manifests.folder import read_info

    return source if source is not None and read_info(source) else None


def _new_detector(name: str, differential: bool) -> "Detector":
    from morphset.detectors.baselines.registry import new_detector

    return new_detector(name, differential)


def _ready_detector(given: str) -> "Detector":
    from morphset.detectors.baselines import is_detector_name, untrained_baseline
    from morphset.detectors.baselines.registry import known_detectors
    from morphset.detectors.baselines.saved import load_detector

    if is_detector_name(given):
        detector = untrained_baseline(given)
        for remark in detector.remarks:
            _tell(f"{given} {remark}.")
        return detector
    path = Path(given)
    if not path.suffix and not path.exists():
        raise MorphsetError(unknown("detector", given, [*known_detectors(), "or a file"]))
    return load_detector(path).detector


def _image_names(arguments: list[str]) -> list[str]:
    """Files stay as they were given. A folder stands for the images in it, at any depth."""
    names = []
    for argument in arguments:
        if not Path(argument).is_dir():
            names.append(argument)
            continue
        inside = [str(file) for file in visible_files(Path(argument), images_only=True)]
        if not inside:
            raise MorphsetError(f"The folder {argument} holds no image.")
        names.extend(inside)
    return names


def _require_probe(detector: "Detector", given: str, probe: Path | None) -> None:
    if detector.needs_probe and probe is None:
        raise MorphsetError(f"{given} compares each image with a trusted photo of the person; name one with --probe.")


def _refuse_options(who: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise MorphsetError(f"{who} has no use for --{name}.")


def _tell(text: str) -> None:
    """On standard error, since standard output may be the CSV."""
    print(printable(text), file=sys.stderr)
