"""The releases that an engine holds."""

import re
from collections.abc import Sequence
from pathlib import Path

from morphset.detectors.baselines.registry import BUILT_IN, is_detector_name
from morphset.detectors.load import load_detector
from morphset.hosting.engine.trial_run import image_formats
from morphset.hosting.folders import EngineSettings, HeldBenchmark, read_settings, site_folder, write_settings
from morphset.hosting.messages import FEWEST_IMAGES, NAME_PATTERN, Offer
from morphset.manifests.protocols.specs import HEADLINE
from morphset.sets.benchmark import Benchmark
from morphset.sets.open import open_set
from morphset.sets.release import is_release, read_release, release_problems
from morphset.sets.training import training_set
from morphset.support.errors import MorphsetError, some_of, unknown


def add_benchmarks(
    folder: Path,
    release: Path,
    key: Path,
    protocols: Sequence[str] = (),
    *,
    name: str | None = None,
    baselines: Sequence[str] = (),
    train: Path | None = None,
    replace: bool = False,
) -> list[Offer]:
    """One benchmark for each protocol. By default these are the release's headline protocols."""
    settings = read_settings(folder, EngineSettings)
    _check_release(release, key, site_folder(folder.parent))
    if name is not None and (not re.fullmatch(NAME_PATTERN, name) or len(name) > 80):
        raise MorphsetError(f"A benchmark's name has up to 80 small letters, digits and hyphens, unlike {name!r}.")
    if name is not None and len(protocols) != 1:
        raise MorphsetError("--name needs exactly one --protocol.")
    offered = read_release(release).protocols
    held = {one.offer.name: one for one in settings.benchmarks}
    offers = []
    for protocol in protocols or [one for one in HEADLINE if one in offered] or offered:
        benchmark = Benchmark.open(release, protocol, key=key)
        benchmark_name = name or benchmark.protocol
        earlier = held.get(benchmark_name)
        own_train = train or (earlier.train if earlier else None)
        own_baselines = list(baselines) or (earlier.offer.baselines if earlier else [])
        _check_baselines(own_baselines, benchmark, own_train)
        offer = _describe(benchmark, benchmark_name, own_baselines, replace)
        if earlier and not replace and _identity(earlier.offer) != _identity(offer):
            raise MorphsetError(
                f"The benchmark {benchmark_name} already has another release. --replace puts this one in its place "
                "and marks the earlier results; --name adds it as a new benchmark."
            )
        held[benchmark_name] = HeldBenchmark(
            offer=offer, release=release.absolute(), key=key.absolute(), train=own_train and own_train.absolute()
        )
        offers.append(offer)
    write_settings(folder, settings.model_copy(update={"benchmarks": list(held.values())}))
    return offers


def open_benchmark(held: HeldBenchmark) -> Benchmark:
    """Checked again for every entry, so that a damaged image is never counted as an entry's failure."""
    if problems := release_problems(held.release, held.key):
        raise MorphsetError(f"{held.release} does not verify: {some_of(problems, '; ')}")
    if read_release(held.release).commitment != held.offer.commitment:
        raise MorphsetError(f"{held.release} has been sealed again; add it with `morphset host add --replace`.")
    benchmark = Benchmark.open(held.release, held.offer.protocol, key=held.key)
    # In the order of their random names, so that a message that lists some tasks tells nothing of their classes.
    return benchmark.with_tasks(sorted(benchmark.tasks, key=lambda task: task.task))


def _identity(offer: Offer) -> tuple[str, str]:
    return offer.commitment, offer.protocol


def _check_release(release: Path, key: Path, site: Path) -> None:
    if not is_release(release):
        raise MorphsetError(f"{release} is not a sealed release; `morphset seal --hosted` makes one.")
    for path in (release, key):
        if path.resolve().is_relative_to(site.resolve()):
            raise MorphsetError(f"{path} lies in the site's folder, which must hold no key or test image; move it.")
    if problems := release_problems(release, key):
        raise MorphsetError(f"{release} does not verify: {some_of(problems, '; ')}")


def _check_baselines(names: Sequence[str], benchmark: Benchmark, train: Path | None) -> None:
    for name in names:
        if not is_detector_name(name):
            raise MorphsetError(unknown("baseline", name, BUILT_IN))
        if load_detector(name).learns:
            training_set(benchmark, open_set(train or benchmark.root))


def _describe(benchmark: Benchmark, name: str, baselines: list[str], replace: bool) -> Offer:
    images = len({task.image for task in benchmark.tasks})
    if images < 2 * FEWEST_IMAGES:
        raise MorphsetError(
            f"{benchmark.protocol} has only {images} suspect images, so any result would give their labels away. "
            f"A benchmark needs {2 * FEWEST_IMAGES}; `morphset seal --hosted` uses the whole test split."
        )
    release = read_release(benchmark.root)
    return Offer(
        name=name,
        protocol=benchmark.protocol,
        commitment=release.commitment,
        hosted=release.hosted,
        differential=benchmark.differential,
        morphs=int(benchmark.morph.sum()),
        bona_fide=int((~benchmark.morph).sum()),
        people=len({person for task in benchmark.tasks for person in task.people}),
        image_format="; probes: ".join(map(str, image_formats(benchmark))),
        baselines=baselines,
        replaces=replace,
    )
