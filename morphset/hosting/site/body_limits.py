"""How large a request's body may be. It is decided from the headers, since Waitress stores a body before Django runs.

A small body stays in memory. Only an entrant who may submit to a benchmark now can send a larger one, to its form.
"""

import copy

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.sessions.backends.db import SessionStore
from django.db import Error as DatabaseError
from django.db import connection
from django.http import HttpRequest, parse_cookie
from django.urls import Resolver404, resolve
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.utilities import RequestEntityTooLarge

from morphset.hosting.site.models import Benchmark
from morphset.hosting.site.submissions import why_closed

SMALL_BODY = 1 << 20
"""Room for any form without a file, and for an engine's result."""
_NO_UPLOADS_HERE = "Only a benchmark's form for entries takes a request of this size."


def _allowed(path: str, cookies: str) -> tuple[int, str]:
    """The most bytes, and what to tell someone who sends more."""
    try:
        page = resolve(path)
    except Resolver404:
        return SMALL_BODY, _NO_UPLOADS_HERE
    if page.url_name != "submit" or not (benchmark := Benchmark.objects.filter(name=page.kwargs["name"]).first()):
        return SMALL_BODY, _NO_UPLOADS_HERE
    request = HttpRequest()
    request.session = SessionStore(parse_cookie(cookies).get(settings.SESSION_COOKIE_NAME))
    user = get_user(request)
    if reason := why_closed(user, benchmark) if user.is_authenticated else "Log in before you upload an entry.":
        return SMALL_BODY, reason
    return (benchmark.upload_mb << 20) + SMALL_BODY, f"The file is over the limit of {benchmark.upload_mb:,} MB."


class _LimitingParser(HTTPRequestParser):
    _refusal = ""

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if not self.chunked and self.content_length < SMALL_BODY:
            return
        self.adj = copy.copy(self.adj)  # type: ignore[has-type]
        try:
            self.adj.max_request_body_size, self._refusal = _allowed(self.path, self.headers.get("COOKIE", ""))
        except DatabaseError:
            self._refusal = "The site cannot take an upload at the moment."
        finally:
            connection.close()  # this is the server's own thread, in which Django ends no request

    def received(self, data: bytes) -> int:
        consumed = super().received(data)
        if isinstance(self.error, RequestEntityTooLarge):
            self.error.body = self._refusal
        return consumed


class LimitingChannel(HTTPChannel):
    parser_class = _LimitingParser
