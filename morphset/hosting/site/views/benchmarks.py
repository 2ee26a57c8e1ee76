"""The pages that anyone sees: the front page, and each benchmark's board, rules and starter kit."""

import io
import uuid
import zipfile
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import urlencode

from morphset.evaluation.disclosure.bins import FEWEST_IMAGES
from morphset.hosting.messages import METRICS, Metric
from morphset.hosting.site import board
from morphset.hosting.site.citation import citation_of
from morphset.hosting.site.figures import figure_svg
from morphset.hosting.site.models import Benchmark, Board, Configuration, Entry, Run
from morphset.hosting.site.ranking import ranked

MOST_COMPARED = 8
_STARTER_KIT = Path(__file__).parents[1] / "starter_kit"


def find_benchmark(name: str) -> Benchmark:
    return get_object_or_404(Benchmark.objects.select_related("release"), name=name)


def home(request: HttpRequest) -> HttpResponse:
    benchmarks = Benchmark.objects.as_listed()
    cards = [(benchmark, board.Leaderboard(benchmark).leaders()) for benchmark in benchmarks.filter(retired=False)]
    return render(request, "hosting/home.html", {"cards": cards, "retired": benchmarks.filter(retired=True)})


def guide(request: HttpRequest) -> HttpResponse:
    context = {"benchmarks": Benchmark.objects.filter(retired=False).as_listed(), "fewest": FEWEST_IMAGES}
    return render(request, "hosting/guide.html", context)


def leaderboard(request: HttpRequest, name: str) -> HttpResponse:
    benchmark = find_benchmark(name)
    metric = _sort_metric(request)
    shown = board.Leaderboard(benchmark, metric)
    context = {
        "benchmark": benchmark,
        "board": shown,
        "page": shown.page(request.GET.get("page")),
        "earlier_page": shown.earlier_page(request.GET.get("earlier")),
        "metric": metric,
        "sorted_by": board.TITLES[metric],
        "metrics": board.TITLES,
    }
    if request.user.is_authenticated:
        own = request.user.entries.filter(benchmark=benchmark, deleted=False).exclude(published=True, hidden=False)
        results = Run.objects.filter(entry__in=own, state=Run.SCORED, release=benchmark.release)
        context["private"] = [board.Place(run_id) for run_id in results.values_list("id", flat=True)]
    return render(request, "hosting/leaderboard.html", context)


def rules(request: HttpRequest, name: str) -> HttpResponse:
    benchmark = find_benchmark(name)
    address = settings.SITE_URL + benchmark.get_absolute_url()
    citation = citation_of(benchmark, Configuration.objects.get().title, address)
    context = {"benchmark": benchmark, "release": benchmark.release, "sheet": benchmark.release.datasheet}
    return render(request, "hosting/rules.html", context | {"citation": citation})


def board_csv(request: HttpRequest, name: str) -> HttpResponse:
    return _download(_stored_board(request, name, "csv"), "text/csv; charset=utf-8", f"{name}.csv")


def board_json(request: HttpRequest, name: str) -> HttpResponse:
    return HttpResponse(_stored_board(request, name, "json"), content_type="application/json")


def starter_kit(request: HttpRequest, name: str) -> HttpResponse:
    names = ["README.md", "detector.py"]
    if not find_benchmark(name).release.hosted:
        names.append("score_release.py")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for file in names:
            archive.writestr(f"starter-kit/{file}", (_STARTER_KIT / file).read_bytes())
    return _download(packed.getvalue(), "application/zip", "starter-kit.zip")


def compare(request: HttpRequest, name: str) -> HttpResponse:
    benchmark = find_benchmark(name)
    if not 1 <= len(request.GET.getlist("entry")) <= MOST_COMPARED:
        messages.warning(request, f"Tick from 1 to {MOST_COMPARED} entries to compare them.")
        return redirect(benchmark)
    rows = ranked(_chosen_results(request, benchmark), "eer")
    query = urlencode([("entry", row.run.entry_id) for row in rows])
    context = {"benchmark": benchmark, "rows": rows, "query": query, "metrics": board.TITLES, "sorted_by": "EER"}
    return render(request, "hosting/compare.html", context | {"subsets": _subsets_side_by_side(rows)})


def compared_curves(request: HttpRequest, name: str) -> HttpResponse:
    runs = _chosen_results(request, find_benchmark(name))
    return HttpResponse(figure_svg("det", *runs), content_type="image/svg+xml")


def _chosen_results(request: HttpRequest, benchmark: Benchmark) -> list[Run]:
    try:
        ids = list(dict.fromkeys(uuid.UUID(given) for given in request.GET.getlist("entry")))
    except ValueError as error:
        raise Http404 from error
    if not 1 <= len(ids) <= MOST_COMPARED:
        raise BadRequest
    entries = Entry.objects.visible_to(request.user).filter(id__in=ids, benchmark=benchmark)
    runs = Run.objects.filter(entry__in=entries, state=Run.SCORED, release=benchmark.release)
    by_entry = {run.entry_id: run for run in runs.select_related("entry", "release")}
    if len(by_entry) < len(ids):
        raise Http404
    return [by_entry[entry_id] for entry_id in ids]


def _subsets_side_by_side(rows: list[board.Row]) -> list[tuple[Any, list[Any]]]:
    """The subsets that all of the results have. An older result may have others than a newer one."""
    results = [{(one.attribute, one.value): one for one in row.run.totals.subsets} for row in rows]
    shared = [name for name in results[0] if all(name in subsets for subsets in results)]
    return [(results[0][name], [subsets[name].eer for subsets in results]) for name in shared]


def _stored_board(request: HttpRequest, name: str, form: str) -> str:
    boards = Board.objects.filter(benchmark__name=name, metric=_sort_metric(request))
    return get_object_or_404(boards.values_list(form, flat=True))


def _sort_metric(request: HttpRequest) -> Metric:
    given = request.GET.get("sort", "eer").lower()
    if given not in METRICS:
        raise BadRequest
    return given


def _download(content: str | bytes, content_type: str, file_name: str) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{file_name}"'}
    return HttpResponse(content, content_type=content_type, headers=headers)
