"""A Prefect server for one run, as a thread of the flow's process, so that it cannot outlive it."""

import socket
import threading

import uvicorn
from prefect.server.api.server import create_app

from morphset.support.errors import MorphsetError


def start_server(listener: socket.socket) -> None:
    server = uvicorn.Server(uvicorn.Config(create_app(ephemeral=True), log_level="critical"))
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    while not server.started:
        thread.join(0.02)
        if not thread.is_alive():
            raise MorphsetError("The private Prefect server did not start. Is the disk full?")
