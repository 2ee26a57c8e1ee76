"""A Prefect server for one run, as a thread of the flow's process, so that it cannot outlive it."""

import asyncio
import socket
import threading

import uvicorn
from prefect.server.api.server import create_app
from prefect.server.database import provide_database_interface
from sqlalchemy.schema import CreateIndex, CreateTable

from morphset.support.errors import MorphsetError


def start_server(listener: socket.socket) -> None:
    """Without its lifespan, it runs no background services. They would poll, to keep a history that nobody reads."""
    server = uvicorn.Server(uvicorn.Config(create_app(ephemeral=True), lifespan="off", log_level="critical"))

    async def run() -> None:
        await _create_tables()
        await server.serve([listener])

    thread = threading.Thread(target=asyncio.run, args=(run(),), daemon=True)
    thread.start()
    while not server.started:
        thread.join(0.02)
        if not thread.is_alive():
            raise MorphsetError("The private Prefect server did not start. Is the disk full?")


async def _create_tables() -> None:
    """The database is new and is thrown away, so it skips the six seconds of replaying every migration."""
    database = provide_database_interface()
    async with (await database.engine()).begin() as connection:
        for table in database.Base.metadata.tables.values():
            await connection.execute(CreateTable(table))
            for index in table.indexes:
                if index.unique:
                    await connection.execute(CreateIndex(index, if_not_exists=True))
