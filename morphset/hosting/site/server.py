"""The production web server. It listens on loopback only; TLS is the job of a reverse proxy in front of it."""

import socket
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

import waitress
from django.core.wsgi import get_wsgi_application

from morphset.hosting.site.startup import start_django
from morphset.support.errors import MorphsetError

MOST_UPLOAD_MB = 1024
_HOST, _DEFAULT_PORT = "127.0.0.1", 8000


def listening_socket(port: int) -> socket.socket:
    try:
        return socket.create_server((_HOST, port))
    except OSError as error:
        raise MorphsetError(f"Port {port} is in use or not allowed; choose another with --port.") from error


def serve_site(folder: Path, port: int | None, say: Callable[[str], None]) -> None:
    """Until it is interrupted."""
    address = urlsplit(start_django(folder).url)
    behind_proxy = address.scheme == "https"
    if port is None:
        port = _DEFAULT_PORT if behind_proxy else address.port or _DEFAULT_PORT
    # Only a proxy may say who the visitor is. Without one, the header would be a way around the limit on logins.
    proxy = {"trusted_proxy": _HOST, "trusted_proxy_headers": {"x-forwarded-for"}} if behind_proxy else {}
    with listening_socket(port) as listener:
        server = waitress.create_server(
            get_wsgi_application(),
            sockets=[listener],
            threads=8,
            ident="morphset",
            url_scheme=address.scheme,
            max_request_body_size=(MOST_UPLOAD_MB + 1) << 20,
            **proxy,
        )
        say(f"Serving on http://{_HOST}:{listener.getsockname()[1]}/")
        server.run()
