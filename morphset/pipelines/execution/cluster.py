"""A Dask cluster in place of the local pool of workers.

Its workers are sent a function's name and a batch, and nothing of Prefect's. A Prefect task that ran on them would
carry all of Prefect's settings there, the API key included, and they would import Prefect with its analytics on.
"""

from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any, Self
from uuid import uuid4

from morphset.pipelines.execution.children import portable
from morphset.support.errors import MorphsetError

_LEAST_IN_FLIGHT = 64
"""Batches. A cluster that is still starting, or that grows on demand, has few workers to count."""


class Cluster:
    def __init__(self, address: str) -> None:
        from distributed import Client

        self._address = address
        try:
            self._client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise MorphsetError(f"No Dask scheduler answers at {address}: {error}") from error
        self.size = max(_LEAST_IN_FLIGHT, 2 * sum(self._client.nthreads().values()))
        """How many batches to hand over at a time."""

    def run(self, work: Callable[[Any], Any], batch: Any) -> Any:
        from distributed import KilledWorker

        try:
            result, error = self._client.submit(_Call(work, batch), key=f"morphset-{uuid4()}").result()
        except KilledWorker as killed:
            raise MorphsetError("Several Dask workers died on one batch. Out of memory?") from killed
        except CancelledError as lost:
            raise MorphsetError(
                f"The Dask scheduler at {self._address} was lost. Run the same command again to continue."
            ) from lost
        if error:
            raise error
        return result

    def stop(self) -> None:
        """Cancel the batches that have not started."""
        self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


class _Call:
    """Hides a batch from Dask, which would otherwise search it for keys and tasks, and rebuild its dataclasses."""

    def __init__(self, work: Callable[[Any], Any], batch: Any) -> None:
        self.work = work
        self.batch = batch

    def __call__(self) -> tuple[Any, BaseException | None]:
        try:
            return self.work(self.batch), None
        except Exception as error:
            return None, portable(error)
