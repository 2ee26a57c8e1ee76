"""The main function of the flow's process."""

import gc
import os
import secrets
import shutil
import socket
from contextlib import chdir
from pathlib import Path

from morphset.pipelines.execution.children import Parent, portable
from morphset.pipelines.execution.cluster import Cluster
from morphset.pipelines.execution.warm_up import warm_up
from morphset.pipelines.execution.workers import Pool
from morphset.support.processes import kill_tree

_SETTINGS = {
    "PREFECT_LOGGING_LEVEL": "CRITICAL",
    "PREFECT_INTERNAL_LOGGING_LEVEL": "CRITICAL",
    "PREFECT_SERVER_LOGGING_LEVEL": "CRITICAL",
    "PREFECT_LOGGING_TO_API_ENABLED": "false",
    "PREFECT_RESULTS_PERSIST_BY_DEFAULT": "false",
    "PREFECT_SERVER_EPHEMERAL_ENABLED": "false",
}
_KEPT = ("PREFECT_HOME", "PREFECT_SERVER_ANALYTICS_ENABLED", "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY")


def serve() -> None:
    parent = Parent(on_orphaned=_end_all)
    try:
        job, worker_count, scheduler = parent.inbox.get()
        listener = None if os.environ.get("PREFECT_API_URL") else _claim_port()
        os.environ.update(_SETTINGS)
        with Cluster(scheduler) if scheduler else Pool(worker_count) as workers:
            if isinstance(workers, Pool):
                workers.warm(warm_up, job.recipe.matcher_keys)
            _start_prefect(listener)
            from morphset.pipelines.execution.flows.flow import run_flow

            run_flow(job, workers, lambda *progress: parent.send(progress))
        parent.send(None)
    except BaseException as error:
        parent.send(portable(error))


def _start_prefect(listener: socket.socket | None) -> None:
    """Import Prefect, and start a private server on `listener`, or else check that the user's own answers."""
    gc.disable()  # importing Prefect makes objects by the million, and none of them is garbage
    # Prefect takes settings from any prefect.toml, pyproject.toml or .env in the current folder. Its home has none.
    with chdir(os.environ["PREFECT_HOME"]):
        from morphset.pipelines.execution.flows.flow import require_server

        if listener:
            from morphset.pipelines.execution.flows.server import start_server

            start_server(listener)
        else:
            require_server(os.environ["PREFECT_API_URL"])
    gc.freeze()
    gc.set_threshold(100_000)  # a build keeps most of its records, so frequent searches for garbage find none
    gc.enable()


def _end_all() -> None:
    shutil.rmtree(os.environ["PREFECT_HOME"], ignore_errors=True)
    kill_tree(os.getpid())


def _claim_port() -> socket.socket:
    """A loopback port for a private server. Its password lives only in this process and its workers."""
    for name in [name for name in os.environ if name.startswith("PREFECT_") and name not in _KEPT]:
        del os.environ[name]
    listener = socket.create_server(("127.0.0.1", 0))
    password = f"morphset:{secrets.token_hex(24)}"
    unproxied = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    database = Path(os.environ["PREFECT_HOME"], "prefect.db")
    os.environ.update(
        PREFECT_API_URL=f"http://127.0.0.1:{listener.getsockname()[1]}/api",
        PREFECT_API_AUTH_STRING=password,
        PREFECT_SERVER_API_AUTH_STRING=password,
        PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS="http://none.invalid",
        PREFECT_SERVER_UI_ENABLED="false",
        PREFECT_SERVER_DATABASE_CONNECTION_URL=f"sqlite+aiosqlite:///{database}",
        PREFECT_SERVER_DATABASE_MIGRATE_ON_START="false",
        PREFECT_API_BLOCKS_REGISTER_ON_START="false",
        no_proxy=f"127.0.0.1,{unproxied}" if unproxied else "127.0.0.1",
    )
    return listener
