"""What every page shares: its headers, the site's name, and the error pages."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils.cache import patch_cache_control

from morphset.hosting.site.models import Configuration
from morphset.hosting.site.ranking import update_boards
from morphset.hosting.site.startup import LOCK_OUT_MINUTES, LOGIN_TRIES

_OWN_FILES_ONLY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; object-src 'none'"
_FIGURE_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def content_security_policy(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[..., HttpResponse]:
    """The browser then loads nothing from outside, and runs no script that stands in a page."""

    def middleware(request: HttpRequest) -> HttpResponse:
        # PostgreSQL cannot be asked about text with a zero byte.
        response = bad_request(request) if "%00" in request.get_full_path() else get_response(request)
        is_figure = response.get("Content-Type", "").startswith("image/svg")
        response["Content-Security-Policy"] = _FIGURE_POLICY if is_figure else _OWN_FILES_ONLY
        if "Cache-Control" not in response:
            patch_cache_control(response, private=True, no_cache=True)
        return response

    return middleware


def keep_boards_current(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[..., HttpResponse]:
    """Many forms of an entrant or the host can change a board, so the boards are looked at after each of them."""

    def middleware(request: HttpRequest) -> HttpResponse:
        may_change = request.method == "POST" and request.user.is_authenticated
        response = get_response(request)
        if may_change:
            update_boards()
        return response

    return middleware


def site_context(request: HttpRequest) -> dict[str, Any]:
    configuration = Configuration.objects.get()
    context: dict[str, Any] = {"configuration": configuration}
    if hasattr(request, "user") and request.user.is_superuser and configuration.require_approval:
        context["waiting_entrants"] = User.objects.exclude(entrant__approved=True).exclude(is_superuser=True).count()
    return context


def error_page(request: HttpRequest, status: int, title: str, advice: str) -> HttpResponse:
    return render(request, "hosting/error.html", {"status": status, "title": title, "advice": advice}, status=status)


def bad_request(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    return error_page(request, 400, "That request cannot be read", "Check the address, or go back and try again.")


def forbidden(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    return error_page(request, 403, "That is not allowed", "Your account may not do this.")


def not_found(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    advice = "The address may be mistyped. If it is a private entry of yours, log in first."
    return error_page(request, 404, "There is no such page", advice)


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    if request.user.is_authenticated and request.resolver_match.url_name in ("register", "login"):
        return redirect("my-entries")  # the second of two clicks, whose form the first has made stale
    advice = "Go back, reload the page and send it again. The site needs its own cookies for that."
    return error_page(request, 403, "The form has expired", advice)


def locked_out(request: HttpRequest, *details: object) -> HttpResponse:
    advice = f"After {LOGIN_TRIES} wrong passwords, logging in is closed for {LOCK_OUT_MINUTES} minutes."
    return error_page(request, 429, "Too many attempts", f"{advice} If you have lost your password, ask the host.")


def server_error(request: HttpRequest) -> HttpResponse:
    """Without the database, which may be the cause."""
    context = {"status": 500, "title": "Something went wrong on our side", "advice": "Please try again in a moment."}
    return HttpResponse(render_to_string("hosting/error.html", context), status=500)
