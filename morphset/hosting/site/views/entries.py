"""Submitting an entry, following it, and publishing it. An entry that a visitor may not see does not exist for them."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from morphset.evaluation.disclosure.bins import FEWEST_IMAGES
from morphset.hosting.site import board, queue, submissions
from morphset.hosting.site.figures import KINDS, figure_svg
from morphset.hosting.site.forms import DescriptionForm, EntryForm
from morphset.hosting.site.models import Benchmark, Entry, Run
from morphset.hosting.site.views.benchmarks import find_benchmark


@login_required
def submit(request: HttpRequest, name: str) -> HttpResponse:
    benchmark = find_benchmark(name)
    closed = submissions.why_closed(request.user, benchmark)
    form = EntryForm(benchmark)
    if request.method == "POST" and not closed:
        form = EntryForm(
            benchmark, request.POST, request.FILES, instance=Entry(benchmark=benchmark, owner=request.user)
        )
        try:
            if form.is_valid():
                submissions.submit(form.instance, form.cleaned_data["upload"])
                return redirect(form.instance)
        except submissions.Refused as refusal:
            closed = str(refusal)
    context = {"benchmark": benchmark, "form": form, "closed": closed}
    context["allowance"] = submissions.allowance(request.user, benchmark)
    refused = request.method == "POST" and closed
    return render(request, "hosting/submit.html", context, status=403 if refused else 200)


@login_required
def mine(request: HttpRequest) -> HttpResponse:
    context = {
        "entries": request.user.entries.filter(deleted=False).select_related("benchmark"),
        "benchmarks": Benchmark.objects.filter(retired=False).as_listed(),
        "approved": submissions.is_approved(request.user),
    }
    return render(request, "hosting/my_entries.html", context)


def detail(request: HttpRequest, entry_id: UUID) -> HttpResponse:
    entry = _visible(request, entry_id)
    is_owner = request.user.is_authenticated and entry.owner_id == request.user.id
    context: dict[str, Any] = {"entry": entry, "benchmark": entry.benchmark, "fewest": FEWEST_IMAGES}
    context |= {"is_owner": is_owner, "sees_runs": is_owner or request.user.is_superuser}
    if context["sees_runs"]:
        context |= _status(entry)
    if entry.result:
        context["rates"] = board.titled_rates(entry.result)
        context["place"] = board.Leaderboard(entry.benchmark).place_of(entry.result)
    return render(request, "hosting/entry.html", context)


def status(request: HttpRequest, entry_id: UUID) -> HttpResponse:
    """The part of the entry's page that its script fetches again while the run is open."""
    entry = _visible(request, entry_id) if request.user.is_superuser else _own(request, entry_id)
    return render(request, "hosting/parts/status.html", {"entry": entry, **_status(entry)})


def figure(request: HttpRequest, entry_id: UUID, kind: str) -> HttpResponse:
    entry = _visible(request, entry_id)
    if kind not in KINDS or entry.result is None:
        raise Http404
    return HttpResponse(figure_svg(kind, entry.result), content_type="image/svg+xml")


def edit(request: HttpRequest, entry_id: UUID) -> HttpResponse:
    entry = _own(request, entry_id)
    form = DescriptionForm(request.POST if request.method == "POST" else None, instance=entry)
    if form.is_valid():
        entry.save(update_fields=["name", "description"])
        return redirect(entry)
    return render(request, "hosting/form.html", {"form": form, "title": "Edit the entry", "button": "Save"})


@require_POST
def publish(request: HttpRequest, entry_id: UUID) -> HttpResponse:
    entry = _own(request, entry_id)
    entry.published = request.POST.get("published") == "yes" and entry.result is not None
    entry.save(update_fields=["published"])
    messages.success(request, "The entry is published." if entry.published else "The entry is private.")
    return redirect(entry)


@require_POST
def run_again(request: HttpRequest, entry_id: UUID) -> HttpResponse:
    """On a new release. After a fault it is for the host to decide, since the entry may have caused it."""
    entry = _own(request, entry_id)
    if _entrant_may_run_again(request, entry):
        queue.enqueue(entry)
    else:
        messages.warning(request, "This entry cannot be run again.")
    return redirect(entry)


def delete(request: HttpRequest, entry_id: UUID) -> HttpResponse:
    if request.method == "POST":
        # The second of two clicks finds it deleted, and gets the same answer.
        submissions.delete(_own(request, entry_id, or_deleted=True))
        messages.success(request, "The entry and its file have been deleted.")
        return redirect("my-entries")
    entry = _own(request, entry_id)
    text = f"This deletes {entry.name} and its file for good. If it has met the sealed data, its quota stays used."
    return render(request, "hosting/form.html", {"title": "Delete the entry?", "text": text, "button": "Delete"})


def _entrant_may_run_again(request: HttpRequest, entry: Entry) -> bool:
    return entry.can_run_again and entry.last_run.state != Run.FAULT and submissions.is_approved(request.user)


def _visible(request: HttpRequest, entry_id: UUID) -> Entry:
    return get_object_or_404(Entry.objects.visible_to(request.user), id=entry_id)


def _own(request: HttpRequest, entry_id: UUID, or_deleted: bool = False) -> Entry:
    if not request.user.is_authenticated:
        raise Http404
    entries = request.user.entries.all() if or_deleted else request.user.entries.filter(deleted=False)
    return get_object_or_404(entries, id=entry_id)


def _status(entry: Entry) -> dict[str, Any]:
    run = entry.last_run
    return {"run": run, "place_in_queue": queue.place_of(run), "engine_connected": queue.an_engine_is_connected()}
