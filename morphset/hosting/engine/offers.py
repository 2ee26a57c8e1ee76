"""What an engine tells the site of a release."""

from pathlib import Path

from morphset.detectors.trial_run import ImageFormat
from morphset.evaluation.disclosure.bins import FEWEST_IMAGES
from morphset.hosting.messages import Baseline, Datasheet, Offer
from morphset.manifests.folder import read_info
from morphset.sets.benchmark import Benchmark
from morphset.sets.open import open_set
from morphset.sets.readers.records import NO_GATE
from morphset.sets.release import read_release
from morphset.sets.trial import Trial
from morphset.support.errors import MorphsetError

_LINE_TO_BEAT = Baseline(name="matcher")
_ABOUT = ("name", "sources", "licence", "consent")


def offer_of(benchmark: Benchmark, name: str, key: Path, train: Path | None) -> Offer:
    images = len({task.image for task in benchmark.tasks})
    if images < 2 * FEWEST_IMAGES:
        raise MorphsetError(
            f"{benchmark.protocol} has only {images} suspect images, so any result would give their labels away. "
            f"A benchmark needs {2 * FEWEST_IMAGES}; `morphset seal --hosted` uses the whole test split."
        )
    release = read_release(benchmark.root)
    first_task = min(benchmark.tasks, key=lambda task: task.task)
    return Offer(
        name=name,
        protocol=benchmark.protocol,
        commitment=release.commitment,
        hosted=release.hosted,
        differential=benchmark.differential,
        morphs=int(benchmark.morph.sum()),
        bona_fide=int((~benchmark.morph).sum()),
        people=len({person for task in benchmark.tasks for person in task.people}),
        image_format="; probes: ".join(str(ImageFormat.of(file)) for file in benchmark.files(first_task)),
        datasheet=_datasheet(benchmark.tasks, release.about or _about_its_dataset(benchmark.root, key, train)),
        baselines=[_LINE_TO_BEAT] if benchmark.differential else [],
    )


def _about_its_dataset(release: Path, key: Path, train: Path | None) -> dict[str, str]:
    """For a release that does not say whose photos it holds, if the baselines' dataset holds the same photos."""
    info = read_info(train) if train else None
    if train is None or info is None:
        return {}
    sealed, known = (set().union(*one.photos().values()) for one in (open_set(release, key), open_set(train)))
    return info.recipe.get("about", {}) if sealed and sealed <= known else {}


def _datasheet(tasks: list[Trial], about: dict[str, str]) -> Datasheet:
    def values(attribute: str, among: list[Trial] = tasks) -> list[str]:
        return sorted({value for task in among for value in task.attributes.get(attribute, ())})

    imported = [task for task in tasks if task.attributes.get("origin") == ("imported",)]
    simulated = [task for task in tasks if task.attributes.get("origin") == ("simulated",)]
    return Datasheet(
        **{field: about.get(field, "") for field in _ABOUT},
        methods=sorted({task.species for task in tasks if task.species}),
        alphas=values("alpha"),
        retouching=values("retouch"),
        media=values("medium"),
        simulated_printers=values("printer", simulated),
        real_printers=values("printer", imported),
        simulated_gates=[gate for gate in values("gate") if gate != NO_GATE],
        real_probes=NO_GATE in values("gate"),
    )
