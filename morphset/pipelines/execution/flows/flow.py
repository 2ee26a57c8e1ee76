"""The build as a Prefect flow: one task a batch, on local workers or on a Dask cluster.

Prefect gets no photo, embedding or id. Results go through the dataset's folder.
"""

from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from functools import partial
from typing import Any

from prefect import flow, get_client, task
from prefect.cache_policies import NO_CACHE
from prefect.events.worker import EventsWorker
from prefect.task_runners import ThreadPoolTaskRunner

from morphset.pipelines.build.stages import Job, run_chain
from morphset.pipelines.execution.workers import Pool
from morphset.support.errors import MorphsetError
from morphset.support.progress import Report

NAME = "morphset-build"
_DRAIN_SECONDS = 5
_body: ContextVar[Callable[[], None]] = ContextVar("body")


def _build() -> None:
    """Prefect stores a flow's parameters and sends its closure to Dask's workers, so this one has neither."""
    _body.get()()


@task(cache_policy=NO_CACHE)
def run_batch(call: Callable[[], Any]) -> None:
    call()


def run_flow(job: Job, pool: Pool, scheduler: str | None, report: Report) -> None:
    def runner(stage: str, work: Callable[[Any], Any], batches: Sequence[Any]) -> Iterator[int]:
        named: Any = run_batch.with_options(name=stage)
        calls = (partial(work, batch) if scheduler else partial(pool.run, work, batch) for batch in batches)
        futures = [named.submit(call) for call in calls]
        for index, future in enumerate(futures):
            future.result()
            yield index

    def body() -> None:
        try:
            run_chain(job, runner, report)
        except BaseException:
            pool.stop()  # or the batches that are queued would all run first
            raise

    _body.set(body)
    try:
        flow(name=NAME, task_runner=_cluster(scheduler) if scheduler else ThreadPoolTaskRunner(pool.size + 1))(_build)()
    finally:
        EventsWorker.drain_all(timeout=_DRAIN_SECONDS)  # the tasks' states reach a server as events


def require_server(address: str) -> None:
    try:
        with get_client(sync_client=True, httpx_settings={"timeout": 10}) as client:
            client.read_flows(limit=1)
    except Exception as error:  # Prefect and httpx raise many types
        raise MorphsetError(f"PREFECT_API_URL is {address}, but no Prefect server lets us in there: {error}") from error


def _cluster(address: str) -> Any:
    from distributed import Client
    from prefect_dask import DaskTaskRunner

    try:
        Client(address, timeout=10, set_as_default=False).close()
    except (OSError, ValueError) as error:
        raise MorphsetError(f"No Dask scheduler answers at {address}: {error}") from error
    return DaskTaskRunner(address=address)
