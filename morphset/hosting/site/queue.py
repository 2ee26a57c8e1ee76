"""The queue that engines share.

Every change is one UPDATE that names the lease it expects. Of two engines that race for a run only one can match,
and an engine that was taken for dead can no longer report.
"""

import secrets
from datetime import datetime, timedelta

import numpy as np
from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from morphset.hosting.messages import HandedBack, Job, Progress, Rejected, Scored
from morphset.hosting.site.models import EngineToken, Entry, Release, Run, StoredRounds

MOST_LOST_TRIES = 5
"""After this many, an entry waits for the host, so that one that brings engines down cannot block the queue."""
_HEARTBEAT_SECONDS = 2


def enqueue(entry: Entry) -> bool:
    """False if it is in the queue already."""
    try:
        with transaction.atomic():
            Run.objects.create(entry=entry)
    except IntegrityError:
        return False
    return True


def claim(release_baselines: dict[Release, list[str]]) -> Job | None:
    """The oldest run that the engine can do, given its releases and the baselines that it has for each."""
    releases = {release.benchmark_id: release for release in release_baselines}
    waiting = Run.objects.filter(state__in=Run.OPEN, not_before__lte=timezone.now(), entry__benchmark__in=releases)
    for run in waiting.select_related("entry__benchmark").order_by("id"):
        release = releases[run.entry.benchmark_id]
        if run.entry.kind == "baseline" and run.entry.name not in release_baselines[release]:
            continue
        unchanged = Run.objects.filter(id=run.id, lease=run.lease, state=run.state, not_before=run.not_before)
        lost_tries = run.lost_tries + 1 if run.state in Run.LEASED else run.lost_tries
        if lost_tries >= MOST_LOST_TRIES:
            unchanged.update(state=Run.FAULT, lease="", lost_tries=lost_tries, finished=timezone.now())
            continue
        lease = secrets.token_hex(16)
        if unchanged.update(
            state=Run.CHECKING, lease=lease, not_before=_lease_end(), release=release, lost_tries=lost_tries
        ):
            return _job(run, lease)
    return None


def held_by(lease: str) -> QuerySet:
    return Run.objects.filter(lease=lease, state__in=Run.LEASED)


def record_progress(lease: str, progress: Progress) -> bool:
    """False if the lease is lost."""
    held = held_by(lease)
    if progress.stage == Run.RUNNING:
        held.filter(met_sealed_data=False).update(met_sealed_data=True)
        # A long run may outlast many restarts of its engine. Only tries that get no further count as lost.
        held.filter(percent__lt=progress.percent).update(percent=progress.percent, lost_tries=0)
    return bool(held.update(state=progress.stage, log=progress.log, not_before=_lease_end()))


def record_outcome(lease: str, outcome: Scored | Rejected | HandedBack) -> bool:
    """False if the lease is lost."""
    held = held_by(lease)
    run = held.first()
    if run is None:
        return False
    if isinstance(outcome, HandedBack):
        return bool(held.update(**_handed_back(run, outcome)))
    ended = {"lease": "", "log": outcome.log, "finished": timezone.now()}
    if isinstance(outcome, Rejected):
        met_sealed_data = outcome.met_sealed_data or run.met_sealed_data
        changed = held.update(state=Run.REJECTED, reason=outcome.reason, met_sealed_data=met_sealed_data, **ended)
        if changed and run.entry.result is None:
            run.entry.file.delete(save=False)
        return bool(changed)
    with transaction.atomic():
        totals = outcome.totals.model_dump(mode="json")
        if not held.update(state=Run.SCORED, met_sealed_data=True, stored_totals=totals, **ended):
            return False
        for metric, rounds in outcome.rounds.items():
            low, high = (np.array(values, StoredRounds.NUMBERS).tobytes() for values in (rounds.low, rounds.high))
            StoredRounds.objects.create(run=run, metric=metric, low=low, high=high)
    return True


def restart(runs: QuerySet) -> None:
    """From the first attempt. Their engines learn of it at the next heartbeat, and stop."""
    runs.filter(state__in=Run.OPEN).update(state=Run.QUEUED, lease="", percent=0, not_before=timezone.now())


def cancel(runs: QuerySet) -> None:
    runs.filter(state__in=Run.OPEN).update(state=Run.CANCELLED, lease="", finished=timezone.now())


def place_of(run: Run) -> int:
    """1 for the run that is next."""
    return Run.objects.filter(state=Run.QUEUED, id__lte=run.id).count()


def an_engine_is_connected() -> bool:
    return EngineToken.objects.filter(last_seen__gte=timezone.now() - timedelta(minutes=1)).exists()


def _handed_back(run: Run, outcome: HandedBack) -> dict[str, object]:
    changes: dict[str, object] = {"state": Run.QUEUED, "lease": "", "not_before": timezone.now()}
    if outcome.outcome == "fault":
        changes |= {"lost_tries": run.lost_tries + 1, "not_before": _lease_end()}
    return changes


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)


def _job(run: Run, lease: str) -> Job:
    entry = run.entry
    benchmark = entry.benchmark
    return Job(
        lease=lease,
        run=run.id,
        heartbeat_seconds=min(_HEARTBEAT_SECONDS, settings.LEASE_SECONDS / 4),
        benchmark=benchmark.name,
        kind=entry.kind,
        baseline=entry.name if entry.kind == "baseline" else "",
        size=entry.size,
        sha256=entry.sha256,
        seconds=benchmark.seconds,
        memory_mb=benchmark.memory_mb,
        processes=benchmark.processes,
        disk_mb=benchmark.disk_mb,
        unpacked_mb=benchmark.unpacked_mb,
    )
