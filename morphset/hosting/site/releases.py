"""Taking an engine's offer of a release: as a new benchmark, as the one we have, or in place of it."""

from django.db import transaction

from morphset.hosting.messages import Offer
from morphset.hosting.site import queue
from morphset.hosting.site.models import Benchmark, Configuration, Entry, Release, Run

_MEDIA = {
    "field": "photos from applicants' cameras",
    "digital": "digital images",
    "printscan": "printed and scanned images",
}


def register(offer: Offer) -> str | None:
    """Returns a notice for the host if the offer is not the benchmark's current release."""
    release = current_release(offer)
    if release is not None and _missing_baselines(release.benchmark, offer) == []:
        return None  # as at nearly every call of an engine, which then takes no lock
    with transaction.atomic():
        Configuration.objects.select_for_update().get()
        benchmark, _ = Benchmark.objects.get_or_create(name=offer.name, defaults=_first_texts(offer))
        if current_release(offer) is None:
            if benchmark.releases.filter(commitment=offer.commitment, protocol=offer.protocol).exists():
                return (
                    f"{offer.name}: the site has replaced this release. Give this engine the new one, and erase this."
                )
            if benchmark.release and not offer.replaces:
                return f"{offer.name}: the site has another release. Add that one, or add this with --replace."
            _make_current(benchmark, offer)
        for name in _missing_baselines(benchmark, offer):
            description = f"morphset's baseline {name}, run by the host."
            entry = benchmark.entries.create(name=name, kind="baseline", description=description, published=True)
            queue.enqueue(entry)
    return None


def current_release(offer: Offer) -> Release | None:
    benchmarks = Benchmark.objects.select_related("release")
    found = benchmarks.filter(name=offer.name, release__commitment=offer.commitment, release__protocol=offer.protocol)
    benchmark = found.first()
    return benchmark.release if benchmark else None


def _make_current(benchmark: Benchmark, offer: Offer) -> None:
    described = offer.model_dump(exclude={"name", "baselines", "replaces"})
    benchmark.release = benchmark.releases.create(**described)
    benchmark.save(update_fields=["release"])
    # The earlier release may show someone who has withdrawn, so runs on it end now.
    queue.restart(Run.objects.filter(entry__benchmark=benchmark))
    for entry in Entry.objects.filter(benchmark=benchmark, kind="baseline"):
        if entry.can_run_again:
            queue.enqueue(entry)


def _missing_baselines(benchmark: Benchmark, offer: Offer) -> list[str]:
    if benchmark.retired:
        return []
    present = set(benchmark.entries.filter(kind="baseline").values_list("name", flat=True))
    return [name for name in dict.fromkeys(offer.baselines) if name not in present]


def _first_texts(offer: Offer) -> dict[str, str]:
    """The host edits these in the admin pages."""
    variant = offer.protocol.partition("-")[2]
    images = _MEDIA.get(variant, variant.replace("-", " "))
    if offer.differential:
        title = f"Differential detection, {images}"
        description = (
            "A detector is shown a document photo and a trusted live capture of the person who presents it, "
            "and must say how likely the photo is to be a morph."
        )
    else:
        title = f"Single-image detection, {images}"
        description = "A detector is shown one document photo, and must say how likely it is to be a morph."
    return {"title": title[:120], "description": description}
