"""A Prefect server for one run, as a thread of the flow's process, so that it cannot outlive it."""

import asyncio
import socket
import threading

import uvicorn
from prefect.server.api.server import create_app
from prefect.server.database import provide_database_interface


def start_server(listener: socket.socket) -> None:
    """Requests wait on the listening socket until the server is up."""
    app = create_app(ephemeral=True)

    async def run() -> None:
        # The database is new, so its tables are made at once; replaying every migration takes seconds.
        database = provide_database_interface()
        async with (await database.engine()).begin() as connection:
            await connection.run_sync(database.Base.metadata.create_all)
        await uvicorn.Server(uvicorn.Config(app, log_level="critical")).serve([listener])

    threading.Thread(target=asyncio.run, args=(run(),), daemon=True).start()
