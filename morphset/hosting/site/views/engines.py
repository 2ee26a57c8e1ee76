"""The addresses that engines call with their token."""

from collections.abc import Callable
from datetime import timedelta
from functools import wraps

from django.http import FileResponse, HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_GET, require_POST
from pydantic import TypeAdapter, ValidationError

from morphset.hosting.messages import Assignment, Claim, Outcome, Progress
from morphset.hosting.site import queue, releases
from morphset.hosting.site.models import EngineToken
from morphset.hosting.site.ranking import update_boards

_OUTCOME: TypeAdapter[Outcome] = TypeAdapter(Outcome)


def _for_engines(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @csrf_exempt
    @wraps(view)
    def checked(request: HttpRequest, **named: str) -> HttpResponse:
        given = request.headers.get("Authorization", "").removeprefix("Bearer ")
        tokens = EngineToken.objects.filter(sha256=EngineToken.digest(given))
        token = tokens.first()
        if token is None:
            return JsonResponse({"error": "unknown token"}, status=401)
        if token.last_seen is None or timezone.now() - token.last_seen > timedelta(seconds=15):
            tokens.update(last_seen=timezone.now())
        try:
            return view(request, **named)
        except ValidationError:
            return JsonResponse({"error": "the message cannot be read"}, status=400)

    return checked


def _answer(holds_lease: bool) -> HttpResponse:
    return JsonResponse({}) if holds_lease else JsonResponse({"error": "the lease is lost"}, status=409)


@_for_engines
@require_POST
def claim(request: HttpRequest) -> HttpResponse:
    notices, runnable = [], {}
    for offer in Claim.model_validate_json(request.body).offers:
        try:
            if release := releases.register(offer):
                runnable[release] = offer.baseline_names
        except releases.OfferRefused as refusal:
            notices.append(str(refusal))
    return JsonResponse(Assignment(job=queue.claim(runnable), notices=notices).model_dump(mode="json"))


@_for_engines
@require_GET
def file(request: HttpRequest, lease: str) -> HttpResponse:
    run = queue.held_by(lease).first()
    if run is None:
        return _answer(holds_lease=False)
    try:
        return FileResponse(run.entry.file.open("rb"), content_type="application/octet-stream")
    except (FileNotFoundError, ValueError):
        return JsonResponse({"error": "the entry's file is missing"}, status=410)


@_for_engines
@require_POST
def progress(request: HttpRequest, lease: str) -> HttpResponse:
    return _answer(queue.record_progress(lease, Progress.model_validate_json(request.body)))


@_for_engines
@require_POST
def outcome(request: HttpRequest, lease: str) -> HttpResponse:
    holds_lease = queue.record_outcome(lease, _OUTCOME.validate_json(request.body))
    update_boards()
    return _answer(holds_lease)
