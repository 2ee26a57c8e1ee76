"""A benchmark's life: an engine offers its release, a later one replaces that, and the host retires or reopens it."""

from django.db import transaction

from morphset.hosting.messages import Offer
from morphset.hosting.site import queue
from morphset.hosting.site.models import Benchmark, Configuration, Entry, Release, Run
from morphset.hosting.site.ranking import update_boards
from morphset.support.errors import MorphsetError

_MEDIA = {
    "field": "applicants' photos",
    "digital": "digital images",
    "printscan": "printed and scanned images",
    "both": "images of every medium",
}


class OfferRefused(MorphsetError):
    """The message tells the host what to do."""


def register(offer: Offer) -> Release | None:
    """The release on which the engine may run the benchmark's entries. None while the benchmark is retired."""
    benchmark = Benchmark.objects.select_related("release").filter(name=offer.name).first()
    # Nearly every call of an engine brings nothing new, and then takes no lock.
    if benchmark is None or _has_news(offer, benchmark):
        with transaction.atomic():
            Configuration.objects.select_for_update().get()
            benchmark, _ = Benchmark.objects.get_or_create(name=offer.name, defaults=_first_texts(offer))
            _take(offer, benchmark)
        transaction.on_commit(update_boards)
    return None if benchmark.retired else benchmark.release


@transaction.atomic
def register_all(offers: list[Offer]) -> None:
    for offer in offers:
        register(offer)


def retire(benchmark: Benchmark) -> None:
    Benchmark.objects.filter(id=benchmark.id).update(retired=True)
    queue.cancel(Run.objects.filter(entry__benchmark=benchmark))


def reopen(benchmark: Benchmark) -> None:
    """The runs that retiring cancelled go back into the queue."""
    Benchmark.objects.filter(id=benchmark.id).update(retired=False)
    for entry in Entry.objects.filter(benchmark=benchmark):
        if entry.last_run.state == Run.CANCELLED and entry.can_run_again:
            queue.enqueue(entry)


def _is_current(offer: Offer, benchmark: Benchmark) -> bool:
    release = benchmark.release
    return release is not None and (release.commitment, release.protocol) == (offer.commitment, offer.protocol)


def _has_news(offer: Offer, benchmark: Benchmark) -> bool:
    release = benchmark.release
    if benchmark.retired and release.replaced:
        return _is_replaced(offer)
    if not _is_current(offer, benchmark) or release.replaced:
        return True
    return _datasheet_of(offer) not in (None, release.stored_datasheet) or bool(_new_requests(offer, benchmark))


def _is_replaced(offer: Offer) -> bool:
    return Release.objects.filter(commitment=offer.commitment, replaced=True).exists()


def _take(offer: Offer, benchmark: Benchmark) -> None:
    was_offered = benchmark.releases.filter(commitment=offer.commitment, protocol=offer.protocol).exists()
    if _is_replaced(offer) or (was_offered and not _is_current(offer, benchmark)):
        raise OfferRefused(
            f"{offer.name}: the site has replaced this release, so nothing is run on it. "
            "Give the engine the newest one with `morphset host add --replace`, and erase this one."
        )
    if not _is_current(offer, benchmark):
        if benchmark.release and not offer.replaces:
            raise OfferRefused(f"{offer.name}: the site has another release. Add that one, or add this with --replace.")
        if benchmark.release and benchmark.release.commitment != offer.commitment:
            _stop_everywhere(benchmark.release)
        if benchmark.retired:  # its board stays as it is, and it takes the new release if it is reopened
            return
        _make_current(offer, benchmark)
    if offer.datasheet:
        Release.objects.filter(id=benchmark.release_id).update(stored_datasheet=_datasheet_of(offer))
    _enter_baselines(offer, benchmark)


def _stop_everywhere(release: Release) -> None:
    """It may show someone who has withdrawn, so runs on it end now, on every benchmark that uses it."""
    Release.objects.filter(commitment=release.commitment).update(replaced=True)
    queue.restart(Run.objects.filter(release__commitment=release.commitment))


def _make_current(offer: Offer, benchmark: Benchmark) -> None:
    described = offer.model_dump(exclude={"name", "datasheet", "baselines", "replaces"})
    benchmark.release = benchmark.releases.create(**described)
    benchmark.save(update_fields=["release"])
    queue.restart(Run.objects.filter(entry__benchmark=benchmark))
    for entry in Entry.objects.filter(benchmark=benchmark, kind="baseline"):
        if entry.can_run_again:
            queue.enqueue(entry)


def _datasheet_of(offer: Offer) -> dict[str, object] | None:
    return offer.datasheet.model_dump() if offer.datasheet else None


def _new_requests(offer: Offer, benchmark: Benchmark) -> list[list[str]]:
    requests = [[baseline.name, baseline.request] for baseline in offer.baselines]
    return [] if benchmark.retired else [one for one in requests if one not in benchmark.baseline_requests]


def _enter_baselines(offer: Offer, benchmark: Benchmark) -> None:
    """A baseline that is there already is run again only if it has no result, as after a fault."""
    for name, request in _new_requests(offer, benchmark):
        entry, is_new = Entry.objects.get_or_create(
            benchmark=benchmark, name=name, kind="baseline", deleted=False, defaults={"published": True}
        )
        if is_new or entry.can_run_again:
            queue.enqueue(entry)
        benchmark.baseline_requests.append([name, request])
    benchmark.save(update_fields=["baseline_requests"])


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
