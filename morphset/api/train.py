"""`morphset.train`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from morphset.api.outputs import refuse_overwriting
from morphset.detectors.base import Detector
from morphset.detectors.baselines.registry import split_name
from morphset.detectors.kinds.baselines import NamedBaseline
from morphset.detectors.load import load_detector
from morphset.manifests.folder import read_info
from morphset.manifests.inputs.columns import GivenColumns
from morphset.manifests.trained_files import note_trained
from morphset.sets.benchmark import Benchmark
from morphset.sets.open import GivenPath, GivenPaths, GivenWords, NoClasses, as_paths, open_set
from morphset.sets.release import is_release
from morphset.support.errors import MorphsetError
from morphset.support.progress import Report, Tell, quiet, silent


@dataclass(frozen=True)
class Trained:
    file: Path
    detector: Detector
    """As the file gives it. Its `trained_on` says what it learnt from."""

    def __fspath__(self) -> str:
        return str(self.file)


def train(
    sources: GivenPaths,
    detector: str,
    out: GivenPath,
    *,
    protocol: str | None = None,
    recipe: GivenPath | None = None,
    columns: GivenColumns = None,
    morphs: GivenPaths = None,
    probes: GivenPaths = None,
    bona_fide: GivenWords = None,
    people: str | None = None,
    samples: int | None = None,
    seed: int | None = None,
    device: str | None = None,
    workers: int | None = None,
    report: Report = silent,
    tell: Tell = quiet,
) -> Trained:
    """Train a baseline, and save it as one file. Only `deep` mixes several sources, and takes sources of people."""
    paths = as_paths(sources)
    file = Path(out).expanduser()
    recipe_path = Path(recipe).expanduser() if recipe else None
    if not isinstance(detector, str):
        raise MorphsetError("Only a baseline or a plug-in is saved, by its name. Evaluate your own object as it is.")
    if not paths:
        raise MorphsetError("Name a set to learn from.")
    refuse_overwriting([file], [*paths, recipe_path])
    baseline = NamedBaseline(detector)
    is_deep = split_name(detector)[0] == "deep"
    if is_deep != (file.suffix.lower() == ".onnx"):
        better = file.with_suffix(".onnx" if is_deep else ".npz")
        raise MorphsetError(f'Only deep is saved as ONNX, and its file is known by that ending. Write `out="{better}"`')
    reading = {"columns": columns, "morphs": morphs, "probes": probes, "bona_fide": bona_fide, "people": people}
    if is_deep:
        from morphset.detectors.deep.training import Schedule, train_on_people, train_on_trials

        refuse_options(detector, recipe=recipe)
        schedule = Schedule(samples, seed or 0, device or "auto", workers, report, tell)
        if protocol or (len(paths) == 1 and _is_labelled(paths[0], reading)):
            train_on_trials(*training_trials(baseline, paths, protocol, reading, [file], tell), file, schedule)
        else:
            refuse_options("On sources of people, deep", morphs=morphs, probes=probes)
            train_on_people(paths, file, schedule, columns)
    else:
        refuse_options(detector, samples=samples, seed=seed, device=device)
        trials, dev = training_trials(baseline, paths, protocol, reading, [file], tell)
        ready = baseline.fit(trials, dev, report, workers=workers, recipe=recipe_path)
        for remark in ready.remarks:
            tell(f"{detector}: {remark}")
        ready.save(file)
    saved = load_detector(file)
    note_trained(file, [*saved.trained_on.images, *saved.trained_on.photos], paths[0])
    return Trained(file, saved)


def training_trials(
    detector: Detector,
    sources: list[Path],
    protocol: str | None,
    reading: dict[str, Any],
    outputs: list[Path | None],
    tell: Tell,
) -> tuple[Benchmark, Benchmark | None]:
    """The train split of a labelled set, and its dev split if it has one with both classes."""
    if len(sources) > 1:
        raise MorphsetError(f"{detector.name} learns a protocol from one source; only deep mixes several, of people.")
    if is_release(sources[0]):
        raise MorphsetError(f"{sources[0]} is a sealed release, so nothing may be trained on it.")
    data = open_set(sources[0], **reading)
    of_morphs = "dmad-digital" if detector.needs_probe else "smad-digital"
    trials = Benchmark.of(
        data, protocol or (of_morphs if data.kind == "morphs" else data.default_protocols()[0]), "train"
    )
    refuse_overwriting(outputs, [file for trial in trials.tasks for file in trials.files(trial)])
    for line in data.reading:
        tell(line)
    attacks = int(trials.morph.sum())
    tell(
        f"{detector.name} learns from {trials.protocol}/{trials.split} of {sources[0]}: {attacks:,} "
        f"{'morph' if data.kind == 'morphs' else 'attack'} and {len(trials.tasks) - attacks:,} bona fide trials."
    )
    try:
        dev = Benchmark.of(data, trials.protocol, "dev")
    except MorphsetError:
        return trials, None
    return trials, dev if (trials.split, dev.split) == ("train", "dev") else None


def refuse_options(who: str, **options: object) -> None:
    for name, value in options.items():
        if value not in (None, [], ()):
            raise MorphsetError(f"{who} has no use for `{name}=`.")


def _is_labelled(source: Path, reading: dict[str, Any]) -> bool:
    """Someone else's set of attacks and bona fide images, and no source of people to morph."""
    if read_info(source):
        return False
    try:
        return is_release(source) or open_set(source, **reading).kind != "verification"
    except NoClasses:
        return False
