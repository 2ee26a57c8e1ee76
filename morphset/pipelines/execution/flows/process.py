"""The main function of the flow's process."""

import gc
import os
import secrets
import shutil
import signal
import socket

from morphset.pipelines.execution.warm_up import warm_up
from morphset.pipelines.execution.workers import Parent, Pool, portable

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
    parent = Parent(_end_all)
    try:
        job, workers, scheduler = parent.inbox.get()
        listener = None if os.environ.get("PREFECT_API_URL") else _claim_port()
        os.environ.update(_SETTINGS)
        with Pool(workers) as pool:
            if not scheduler:
                pool.warm(warm_up, job.recipe.matchers)
            gc.disable()  # importing Prefect makes objects by the million, and none of them is garbage
            from morphset.pipelines.execution.flows.flow import require_server, run_flow

            if listener:
                from morphset.pipelines.execution.flows.server import start_server

                start_server(listener)
            else:
                require_server(os.environ["PREFECT_API_URL"])
            gc.freeze()
            gc.enable()
            run_flow(job, pool, scheduler, lambda *progress: parent.send(progress))
        parent.send(None)
    except BaseException as error:
        parent.send(portable(error))


def _end_all() -> None:
    shutil.rmtree(os.environ["PREFECT_HOME"], ignore_errors=True)
    os.killpg(0, signal.SIGKILL)


def _claim_port() -> socket.socket:
    """A loopback port for a private server. Its password lives only in this process and its workers."""
    for name in [name for name in os.environ if name.startswith("PREFECT_") and name not in _KEPT]:
        del os.environ[name]
    listener, password = socket.create_server(("127.0.0.1", 0)), f"morphset:{secrets.token_hex(24)}"
    database = os.path.join(os.environ["PREFECT_HOME"], "prefect.db")  # noqa: PTH118
    os.environ.update(
        PREFECT_API_URL=f"http://127.0.0.1:{listener.getsockname()[1]}/api",
        PREFECT_API_AUTH_STRING=password,
        PREFECT_SERVER_API_AUTH_STRING=password,
        PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS="http://none.invalid",
        PREFECT_SERVER_UI_ENABLED="false",
        PREFECT_SERVER_DATABASE_CONNECTION_URL=f"sqlite+aiosqlite:///{database}",
        PREFECT_SERVER_DATABASE_MIGRATE_ON_START="false",
        PREFECT_API_BLOCKS_REGISTER_ON_START="false",
        no_proxy=",".join(filter(None, ["127.0.0.1", os.environ.get("no_proxy") or os.environ.get("NO_PROXY")])),
    )
    return listener
