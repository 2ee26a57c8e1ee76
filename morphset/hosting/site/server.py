"""The production web server. It listens on loopback only; TLS is the job of a reverse proxy in front of it."""

import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import waitress
from django.core.wsgi import get_wsgi_application
from filelock import FileLock, Timeout

from morphset.hosting.site.startup import start_django
from morphset.support.errors import MorphsetError

_IPV4 = "127.0.0.1"
_IPV6 = "::1"
_DEFAULT_PORT = 8000


def listening_socket(port: int, host: str = _IPV4) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if host == _IPV6 else socket.AF_INET)
    except OSError as error:
        raise MorphsetError(f"Port {port} of {host} is in use or not allowed; choose another with --port.") from error


@contextmanager
def not_served(folder: Path) -> Iterator[None]:
    """No other server starts on the site meanwhile."""
    try:
        lock = FileLock(folder / "serving.lock").acquire(timeout=0)
    except Timeout as error:
        raise MorphsetError(f"`morphset host serve` is running on {folder.parent}; stop it first.") from error
    with lock:
        yield


def serve_site(folder: Path, port: int | None, say: Callable[[str], None]) -> None:
    """Until it is interrupted."""
    address = urlsplit(start_django(folder).url)
    # Django's models can be imported only once it has started.
    from morphset.hosting.site.body_limits import SMALL_BODY, LimitingChannel
    from morphset.hosting.site.ranking import update_boards

    behind_proxy = address.scheme == "https"
    host = _IPV6 if address.hostname == _IPV6 else _IPV4
    if port is None:
        port = _DEFAULT_PORT if behind_proxy else address.port or _DEFAULT_PORT
    # Only a proxy may say who the visitor is. Without one, the header would be a way around the limit on logins.
    proxy = {"trusted_proxy": host, "trusted_proxy_headers": {"x-forwarded-for"}} if behind_proxy else {}
    with not_served(folder), listening_socket(port, host) as listener:
        update_boards()
        server = waitress.create_server(
            get_wsgi_application(),
            sockets=[listener],
            threads=8,
            ident="morphset",
            url_scheme=address.scheme,
            max_request_body_size=SMALL_BODY,
            inbuf_overflow=SMALL_BODY + 1,
            **proxy,
        )
        server.channel_class = LimitingChannel
        say(f"Serving on http://{f'[{host}]' if host == _IPV6 else host}:{listener.getsockname()[1]}/")
        server.run()
