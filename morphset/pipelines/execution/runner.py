"""How a stage's batches get run. Stages are plain functions; the caller picks the runner."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

from morphset.support.progress import Report

T = TypeVar("T")


class Runner(Protocol):
    def __call__(self, stage: str, work: Callable[[Any], Any], batches: Sequence[Any]) -> Iterator[int]:
        """Run `work` on every batch, and yield each batch's index as it ends. Results go through files."""


def in_process(stage: str, work: Callable[[Any], Any], batches: Sequence[Any]) -> Iterator[int]:
    for index, batch in enumerate(batches):
        work(batch)
        yield index


def run_stage(
    runner: Runner, report: Report, stage: str, work: Callable[[list[T]], Any], batches: Sequence[list[T]]
) -> None:
    if not batches:
        return
    ending = runner(stage, work, batches)
    total = sum(len(batch) for batch in batches)
    done = 0
    report(stage, 0, total)
    for index in ending:
        done += len(batches[index])
        report(stage, done, total)


def chunks(items: Sequence[T], size: int) -> list[list[T]]:
    return [list(items[start : start + size]) for start in range(0, len(items), size)]
