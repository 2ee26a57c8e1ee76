"""The build as a Prefect flow: one task a batch, on local workers or on a Dask cluster.

Prefect gets no photo, embedding or id. Results go through the dataset's folder.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib import import_module
from typing import Any

from prefect import flow, get_client, task
from prefect.cache_policies import NO_CACHE
from prefect.events.worker import EventsWorker
from prefect.task_runners import ThreadPoolTaskRunner

from morphset.pipelines.build.images import MAKING_IMAGES
from morphset.pipelines.build.stages import Job, run_chain
from morphset.pipelines.execution.cluster import Cluster
from morphset.pipelines.execution.workers import Pool
from morphset.support.errors import MorphsetError
from morphset.support.progress import Report

NAME = "morphset-build"
_DRAIN_SECONDS = 5
_AUDITS_LIBRARIES = ("scipy.stats", "sklearn.linear_model", "matplotlib.figure", "matplotlib.backends.backend_svg")


@task(cache_policy=NO_CACHE)
def run_batch(call: Callable[[], Any]) -> None:
    call()


def run_flow(job: Job, workers: Pool | Cluster, report: Report) -> None:
    """Every task runs in a thread of this process, and hands its batch to one of the workers."""

    def runner(stage: str, work: Callable[[Any], Any], batches: Sequence[Any]) -> Iterator[int]:
        stage_task: Any = run_batch.with_options(name=stage)
        futures = [stage_task.submit(partial(workers.run, work, batch)) for batch in batches]
        if stage == MAKING_IMAGES:  # this thread only waits now, and at the audit the workers would wait for it
            for library in _AUDITS_LIBRARIES:
                import_module(library)
        for index, future in enumerate(futures):
            future.result()
            yield index

    threads: Any = ThreadPoolTaskRunner(workers.size + 1)

    @flow(name=NAME, task_runner=threads)
    def build() -> None:  # it takes no parameters, because Prefect would store them
        try:
            run_chain(job, runner, report)
        except BaseException:
            workers.stop()  # or the batches that are queued would all run first
            raise

    try:
        build()
    finally:
        EventsWorker.drain_all(timeout=_DRAIN_SECONDS)  # the tasks' states reach a server as events


def require_server(address: str) -> None:
    try:
        with get_client(sync_client=True, httpx_settings={"timeout": 10}) as client:
            client.read_flows(limit=1)
    except Exception as error:  # Prefect and httpx raise many types
        raise MorphsetError(f"PREFECT_API_URL is {address}, but no Prefect server lets us in there: {error}") from error
