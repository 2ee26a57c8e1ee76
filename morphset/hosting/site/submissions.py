"""Accepting and deleting entries, within the quotas."""

import hashlib
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from morphset.hosting.site import queue
from morphset.hosting.site.models import Benchmark, Configuration, Entrant, Entry, Run

MOST_UPLOADS_A_DAY = 30
_WEEK = timedelta(days=7)


class Refused(Exception):
    """The message tells the entrant why."""


@dataclass(frozen=True)
class Allowance:
    left_this_week: int
    left_in_all: int
    next_free: datetime | None
    """When the weekly quota next has room, if it is full."""


def allowance(user: Any, benchmark: Benchmark) -> Allowance:
    counted = _counted(user, benchmark)
    recent = list(counted.filter(submitted__gt=timezone.now() - _WEEK).order_by("-submitted"))
    left_in_all = max(0, benchmark.total_quota - counted.count())
    left_this_week = max(0, benchmark.weekly_quota - len(recent))
    next_free = None
    if left_this_week == 0 and benchmark.weekly_quota > 0:
        next_free = recent[benchmark.weekly_quota - 1].submitted + _WEEK
    return Allowance(min(left_this_week, left_in_all), left_in_all, next_free)


def is_approved(user: Any) -> bool:
    if user.is_superuser or not Configuration.objects.get().require_approval:
        return True
    return Entrant.objects.filter(user=user, approved=True).exists()


def why_closed(user: Any, benchmark: Benchmark) -> str | None:
    """None if the user may submit now."""
    if benchmark.retired:
        return "This benchmark is retired, and takes no more entries."
    if benchmark.release.replaced:
        return "The host has withdrawn this benchmark's test set. It takes entries again once it has a new one."
    if not is_approved(user):
        return "The host has to approve your account before you can submit."
    left = allowance(user, benchmark)
    if left.left_in_all == 0:
        return f"You have used this benchmark's whole quota ({benchmark.total_quota} for each entrant)."
    if left.left_this_week == 0:
        when = f" You can submit again on {left.next_free:%d %B at %H:%M} UTC." if left.next_free else ""
        return f"You have used this week's quota ({benchmark.weekly_quota} for each entrant).{when}"
    if user.entries.filter(submitted__gt=timezone.now() - timedelta(days=1)).count() >= MOST_UPLOADS_A_DAY:
        return f"You have uploaded {MOST_UPLOADS_A_DAY} entries within a day, which is the limit. Try again tomorrow."
    return None


def submit(entry: Entry, upload: Any) -> None:
    """The file is stored under the entry's id, never under the name that the entrant gave it."""
    entry.size = upload.size
    digest = hashlib.sha256()
    for chunk in upload.chunks():
        digest.update(chunk)
    entry.sha256 = digest.hexdigest()
    entry.file.save(entry.id.hex, upload, save=False)
    try:
        with transaction.atomic():
            # The lock makes uploads that arrive together count the quota one after the other.
            User.objects.select_for_update().get(pk=entry.owner_id)
            if reason := why_closed(entry.owner, entry.benchmark):
                raise Refused(reason)
            entry.save()
            queue.enqueue(entry)
    except BaseException:
        entry.file.delete(save=False)
        raise


def delete(entry: Entry) -> None:
    queue.cancel(entry.runs.all())
    entry.file.delete(save=False)
    Entry.objects.filter(id=entry.id).update(deleted=True, published=False, description="", file="")
    entry.runs.update(log="", reason="")


def _counted(user: Any, benchmark: Benchmark) -> QuerySet:
    """Every entry but those that were rejected or deleted before they met the sealed data."""
    runs = Run.objects.filter(entry__owner=user, entry__benchmark=benchmark)
    runs = runs.exclude(state__in=(Run.REJECTED, Run.CANCELLED), met_sealed_data=False)
    return Entry.objects.filter(id__in=runs.values("entry"))
