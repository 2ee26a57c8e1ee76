"""The pages that anyone sees: the front page, and each benchmark's board, rules and starter kit."""

import io
import uuid
import zipfile
from pathlib import Path
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import urlencode

from morphset.hosting.messages import FEWEST_IMAGES, METRICS, Metric
from morphset.hosting.site import board
from morphset.hosting.site.figures import figure_svg
from morphset.hosting.site.models import Benchmark, Entry, Run

MOST_COMPARED = 8
_STARTER_KIT = Path(__file__).parents[1] / "starter_kit"


def find_benchmark(name: str) -> Benchmark:
    return get_object_or_404(Benchmark.objects.select_related("release"), name=name)


def home(request: HttpRequest) -> HttpResponse:
    benchmarks = Benchmark.objects.select_related("release")
    cards = [(benchmark, board.leaderboard(benchmark)) for benchmark in benchmarks.filter(retired=False)]
    return render(request, "hosting/home.html", {"cards": cards, "retired": benchmarks.filter(retired=True)})


def guide(request: HttpRequest) -> HttpResponse:
    context = {"benchmarks": Benchmark.objects.filter(retired=False), "fewest": FEWEST_IMAGES}
    return render(request, "hosting/guide.html", context)


def leaderboard(request: HttpRequest, name: str) -> HttpResponse:
    benchmark = find_benchmark(name)
    metric = _sort_metric(request)
    rows = board.leaderboard(benchmark, metric)
    context = {"benchmark": benchmark, "rows": rows, "earlier": board.earlier_results(benchmark)}
    context |= {"metric": metric, "sorted_by": board.TITLES[metric], "metrics": board.TITLES}
    if request.user.is_authenticated:
        own = Entry.objects.filter(benchmark=benchmark, owner=request.user, deleted=False)
        own_results = Run.objects.filter(entry__in=own, state=Run.SCORED, release=benchmark.release)
        shown = [row.run.id for row in rows]
        context["private"] = [board.Row(run, None) for run in own_results.exclude(id__in=shown)]
    return render(request, "hosting/leaderboard.html", context)


def rules(request: HttpRequest, name: str) -> HttpResponse:
    return render(request, "hosting/rules.html", {"benchmark": find_benchmark(name)})


def board_csv(request: HttpRequest, name: str) -> HttpResponse:
    text = board.as_csv(find_benchmark(name), _sort_metric(request))
    return _download(text, "text/csv; charset=utf-8", f"{name}.csv")


def board_json(request: HttpRequest, name: str) -> HttpResponse:
    return JsonResponse(board.as_json(find_benchmark(name), _sort_metric(request)), json_dumps_params={"indent": 1})


def starter_kit(request: HttpRequest, name: str) -> HttpResponse:
    names = ["README.md", "run", "detector.py"]
    if not find_benchmark(name).release.hosted:
        names.append("score_release.py")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for file in names:
            info = zipfile.ZipInfo(f"starter-kit/{file}")
            info.create_system = 3  # Unix, so that unzip sets the permissions below
            info.external_attr = (0o100755 if file == "run" else 0o100644) << 16
            archive.writestr(info, (_STARTER_KIT / file).read_bytes())
    return _download(packed.getvalue(), "application/zip", "starter-kit.zip")


def compare(request: HttpRequest, name: str) -> HttpResponse:
    benchmark = find_benchmark(name)
    if not 1 <= len(request.GET.getlist("entry")) <= MOST_COMPARED:
        messages.warning(request, f"Tick from 1 to {MOST_COMPARED} entries to compare them.")
        return redirect(benchmark)
    rows = board.ranked(_chosen_results(request, benchmark), "eer")
    query = urlencode([("entry", row.run.entry_id) for row in rows])
    context = {"benchmark": benchmark, "rows": rows, "query": query, "metrics": board.TITLES, "sorted_by": "EER"}
    return render(request, "hosting/compare.html", context | {"subsets": _subsets_side_by_side(rows)})


def compared_curves(request: HttpRequest, name: str) -> HttpResponse:
    named: dict[str, Run] = {}
    for number, run in enumerate(_chosen_results(request, find_benchmark(name)), 1):
        named[f"{number}. {run.entry.name}"] = run
    return HttpResponse(figure_svg("det", tuple(named.items())), content_type="image/svg+xml")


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
    """Which subsets are large enough depends on the release alone, so all results on it have the same ones."""
    columns = zip(*(row.run.totals.subsets for row in rows), strict=False)
    return [(subsets[0], [subset.eer for subset in subsets]) for subsets in columns]


def _sort_metric(request: HttpRequest) -> Metric:
    given = request.GET.get("sort", "eer").lower()
    if given not in METRICS:
        raise BadRequest
    return given


def _download(content: str | bytes, content_type: str, file_name: str) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{file_name}"'}
    return HttpResponse(content, content_type=content_type, headers=headers)
