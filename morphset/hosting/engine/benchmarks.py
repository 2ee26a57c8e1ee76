"""The releases that an engine holds: adding one, replacing one, and opening one for an entry."""

import re
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from morphset.hosting.engine.baselines import check_baselines, fitting_baselines
from morphset.hosting.engine.offers import offer_of
from morphset.hosting.engine.replacing import earlier_releases
from morphset.hosting.folders import EngineSettings, HeldBenchmark, read_settings, site_folder, write_settings
from morphset.hosting.messages import NAME_PATTERN, Baseline, Offer
from morphset.sets.benchmark import Benchmark
from morphset.sets.open import open_set
from morphset.sets.release import is_release, read_release, release_problems
from morphset.sets.trial_set import TrialSet
from morphset.support.errors import MorphsetError, some_of


@dataclass
class Added:
    offers: list[Offer] = field(default_factory=list)
    dropped: dict[str, str] = field(default_factory=dict)
    """For each benchmark of the replaced release that the new one cannot fill, why not."""
    untouched: list[str] = field(default_factory=list)
    """The benchmarks that stay on other releases."""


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
    tell_site: Callable[[list[Offer]], None] = lambda offers: None,
) -> Added:
    """One benchmark for each protocol, by default the headline ones. If `tell_site` raises, nothing changes.

    With `replace`, every benchmark of the earlier release moves to this one, whatever its name and protocol.
    """
    with _locked_settings(folder) as settings:
        _check_release(release, key, settings, site_folder(folder.parent))
        source = open_set(release, key)
        held = {one.offer.name: one for one in settings.benchmarks}
        wanted = _wanted(source, protocols, name, held)
        earlier = earlier_releases(settings.benchmarks, release, list(wanted), name is not None) if replace else set()
        affected = {*earlier, source.sha256} if replace else set()
        moving = {one.offer.name: one.offer.protocol for one in held.values() if one.offer.commitment in affected}
        if moving and not protocols:
            wanted = {name: wanted[name]} if name else {}
        added = Added()
        opened = []
        for benchmark_name, protocol in (moving | wanted).items():
            before = held.get(benchmark_name)
            own_train = train.absolute() if train else before.train if before else None
            try:
                benchmark = Benchmark.of(source, protocol, "test")
                offer = offer_of(benchmark, benchmark_name, key, own_train)
            except MorphsetError as error:
                if benchmark_name in wanted:
                    raise
                added.dropped[benchmark_name] = str(error)
                del held[benchmark_name]
                continue
            _check_place(offer, before, earlier, replace)
            asked = []
            if benchmark_name in wanted or not wanted:
                asked = fitting_baselines(baselines, benchmark, own_train)
                opened.append(benchmark)
            offer = _joined(offer, before, asked, replace)
            held[benchmark_name] = HeldBenchmark(
                offer=offer, release=release.absolute(), key=key.absolute(), train=own_train
            )
            added.offers.append(offer)
        check_baselines(baselines, opened)
        tell_site(added.offers)
        changes = {"benchmarks": list(held.values()), "replaced": [*settings.replaced, *sorted(earlier)]}
        write_settings(folder, settings.model_copy(update=changes))
    added.untouched = [one.offer.name for one in held.values() if one.offer.commitment != source.sha256]
    return added


def describe_benchmarks(folder: Path) -> None:
    """Gives each benchmark that has no datasheet one, and with it the baselines that every board has."""
    with _locked_settings(folder) as settings:
        benchmarks = [held if held.offer.datasheet else _described(held) for held in settings.benchmarks]
        if benchmarks != settings.benchmarks:
            write_settings(folder, settings.model_copy(update={"benchmarks": benchmarks}))


def open_benchmark(held: HeldBenchmark) -> Benchmark:
    """Checked again for every entry, so that a damaged image is never counted as an entry's failure."""
    if problems := release_problems(held.release, held.key):
        raise MorphsetError(f"{held.release} does not verify: {some_of(problems, '; ')}")
    if read_release(held.release).commitment != held.offer.commitment:
        raise MorphsetError(f"{held.release} has been sealed again; add it with `morphset host add --replace`.")
    benchmark = Benchmark.open(held.release, held.offer.protocol, key=held.key)
    # In the order of their random names, so that a message that lists some tasks tells nothing of their classes.
    return benchmark.with_tasks(sorted(benchmark.tasks, key=lambda task: task.task))


@contextmanager
def _locked_settings(folder: Path) -> Iterator[EngineSettings]:
    read_settings(folder, EngineSettings)  # which says so if there is no engine here
    with FileLock(folder / "settings.lock"):
        yield read_settings(folder, EngineSettings)


def _described(held: HeldBenchmark) -> HeldBenchmark:
    with suppress(MorphsetError):  # a release that cannot be opened is reported when an entry needs it
        offer = offer_of(open_benchmark(held), held.offer.name, held.key, held.train)
        return held.model_copy(update={"offer": _joined(offer, held, [], replace=False)})
    return held


def _check_release(release: Path, key: Path, settings: EngineSettings, site: Path) -> None:
    if not is_release(release):
        raise MorphsetError(f"{release} is not a sealed release; `morphset seal --hosted` makes one.")
    for path in (release, key):
        if path.resolve().is_relative_to(site.resolve()):
            raise MorphsetError(f"{path} lies in the site's folder, which must hold no key or test image; move it.")
    if problems := release_problems(release, key):
        raise MorphsetError(f"{release} does not verify: {some_of(problems, '; ')}")
    if read_release(release).commitment in settings.replaced:
        raise MorphsetError(f"{release} has been replaced, so it may show someone who has withdrawn. Erase it.")


def _wanted(
    source: TrialSet, protocols: Sequence[str], name: str | None, held: dict[str, HeldBenchmark]
) -> dict[str, str]:
    """The protocol of each benchmark that the host asks for, by the benchmark's name."""
    resolved = [source.resolve(protocol, "test")[0] for protocol in protocols]
    if name is None:
        return {protocol: protocol for protocol in resolved or source.default_protocols()}
    if not re.fullmatch(NAME_PATTERN, name) or len(name) > 80:
        raise MorphsetError(f"A benchmark's name has up to 80 small letters, digits and hyphens, unlike {name!r}.")
    if not resolved and name in held:
        return {name: held[name].offer.protocol}
    if len(resolved) != 1:
        raise MorphsetError("--name needs exactly one --protocol.")
    return {name: resolved[0]}


def _check_place(offer: Offer, before: HeldBenchmark | None, earlier: set[str], replace: bool) -> None:
    if before is None or before.offer.commitment in earlier:
        return
    if before.offer.commitment != offer.commitment or (before.offer.protocol != offer.protocol and not replace):
        how = f"--replace --name {offer.name}" if replace else "--replace"
        raise MorphsetError(
            f"The benchmark {offer.name} already has another release. {how} puts this one in its place "
            "and marks the earlier results; a new --name adds it as a new benchmark."
        )


def _joined(offer: Offer, before: HeldBenchmark | None, asked: list[str], replace: bool) -> Offer:
    """A benchmark keeps its earlier baselines, some of which may still be in the queue."""
    kept = before.offer.baselines if before else []
    new = [Baseline(name=name, request=secrets.token_hex(8)) for name in asked]
    baselines = {baseline.name: baseline for baseline in (*offer.baselines, *kept, *new)}
    replaces = replace or (before is not None and before.offer.replaces)
    return offer.model_copy(update={"baselines": list(baselines.values()), "replaces": replaces})
