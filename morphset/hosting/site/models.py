"""What the site stores."""

import hashlib
import secrets
import uuid
from functools import cached_property
from typing import Any

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Case, Q, When
from django.urls import reverse
from django.utils import timezone

from morphset.hosting.messages import Datasheet, Totals

MOST_UPLOAD_MB = 1024
_FIRST_PROTOCOLS = ("smad-field", "dmad-field")


def _limit(title: str, default: int, least: int, most: int, help_text: str = "") -> Any:
    bounds = [MinValueValidator(least), MaxValueValidator(most)]
    return models.PositiveIntegerField(title, default=default, validators=bounds, help_text=help_text)


class Configuration(models.Model):
    """There is exactly one."""

    title = models.CharField(max_length=80, default="Morph detection benchmark")
    introduction = models.TextField(blank=True, help_text="Plain text for the front page.")
    contact = models.EmailField(blank=True, help_text="Shown at the foot of every page.")
    registration_open = models.BooleanField(default=True)
    require_approval = models.BooleanField(
        default=True, help_text="Without approval, one person can get around the quotas with several accounts."
    )

    class Meta:
        verbose_name_plural = "configuration"

    def __str__(self) -> str:
        return self.title


class Entrant(models.Model):
    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE)
    affiliation = models.CharField(max_length=120, blank=True)
    approved = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.user.username


class EngineToken(models.Model):
    name = models.CharField(max_length=80, help_text="Such as the engine's machine. Delete a token to revoke it.")
    sha256 = models.CharField(max_length=64, unique=True, editable=False)
    last_seen = models.DateTimeField(null=True, editable=False)

    def __str__(self) -> str:
        return self.name

    @staticmethod
    def digest(token: str) -> str:
        return hashlib.sha256(token.encode()).hexdigest()

    def generate(self) -> str:
        """Only the hash is stored, so this is the one chance to see the token."""
        token = secrets.token_urlsafe(32)
        self.sha256 = self.digest(token)
        return token


class BenchmarkQuerySet(models.QuerySet):
    def as_listed(self) -> "BenchmarkQuerySet":
        """The field lists come first, since their results best predict those on another camera."""
        group = Case(When(release__protocol__in=_FIRST_PROTOCOLS, then=0), default=1)
        return self.select_related("release").order_by(group, "id")


class Benchmark(models.Model):
    name = models.SlugField(max_length=80, unique=True, editable=False)
    title = models.CharField(max_length=120)
    description = models.TextField(blank=True, help_text="Plain text.")
    rules = models.TextField(blank=True, help_text="Plain text, shown above the quotas and limits.")
    download_url = models.URLField("download address", blank=True, help_text="Where entrants get a public release.")
    sources = models.TextField("whose photos", blank=True, help_text="Leave it empty to show what the release says.")
    licence = models.TextField(blank=True, help_text="Leave it empty to show what the release says.")
    citation = models.TextField(blank=True, help_text="Such as your paper. It is shown above the board's own citation.")
    retired = models.BooleanField(default=False, help_text="It keeps its board, and takes no more entries.")
    release = models.ForeignKey("Release", models.SET_NULL, null=True, editable=False, related_name="+")
    weekly_quota = _limit("entries a week", 3, 0, 1000, "For each entrant. Every result tells a little of the labels.")
    total_quota = _limit("entries in all", 20, 0, 100_000, "For each entrant.")
    upload_mb = _limit("upload size (MB)", 500, 1, MOST_UPLOAD_MB)
    unpacked_mb = _limit("unpacked size (MB)", 2000, 1, 100_000)
    seconds = _limit("seconds an attempt", 30, 1, 3600)
    memory_mb = _limit("memory (MB)", 4096, 64, 1_000_000)
    processes = _limit("processes", 64, 4, 1000)
    disk_mb = _limit("files written (MB)", 512, 64, 100_000)
    baseline_requests = models.JSONField(default=list, editable=False)
    """Those that have been met. Engines repeat their offers, which must not bring a deleted baseline back."""

    objects = BenchmarkQuerySet.as_manager()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("benchmark", args=[self.name])


class Release(models.Model):
    """What an engine has told the site of a sealed release."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="releases")
    commitment = models.CharField(max_length=64)
    protocol = models.CharField(max_length=200)
    hosted = models.BooleanField()
    differential = models.BooleanField()
    morphs = models.PositiveIntegerField()
    bona_fide = models.PositiveIntegerField()
    people = models.PositiveIntegerField()
    image_format = models.CharField(max_length=200)
    stored_datasheet = models.JSONField(null=True)
    added = models.DateTimeField(default=timezone.now)
    replaced = models.BooleanField(default=False)
    """It may show someone who has withdrawn, so nothing more is run on it, for any benchmark."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["benchmark", "commitment", "protocol"], name="release_once")]

    def __str__(self) -> str:
        return self.commitment[:8]

    @cached_property
    def datasheet(self) -> Datasheet:
        return Datasheet.model_validate(self.stored_datasheet or {})


class EntryQuerySet(models.QuerySet):
    def public(self) -> "EntryQuerySet":
        return self.filter(published=True, hidden=False, deleted=False)

    def visible_to(self, user: Any) -> "EntryQuerySet":
        if user.is_superuser:
            return self.filter(deleted=False)
        if user.is_authenticated:
            return self.public() | self.filter(owner=user, deleted=False)
        return self.public()


class Entry(models.Model):
    KINDS = {"onnx": "ONNX file", "archive": "Program", "scores": "Score file", "baseline": "Baseline"}

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    benchmark = models.ForeignKey(Benchmark, models.PROTECT, related_name="entries")
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="entries")
    """None for a baseline."""
    name = models.CharField(max_length=60)
    description = models.TextField(max_length=2000, blank=True)
    kind = models.CharField(max_length=10, choices=KINDS)
    file = models.FileField(blank=True)
    size = models.PositiveBigIntegerField(default=0)
    sha256 = models.CharField("SHA-256", max_length=64, blank=True)
    submitted = models.DateTimeField(default=timezone.now)
    published = models.BooleanField(default=False)
    hidden = models.BooleanField(default=False, help_text="Keeps it off the board, whatever its entrant chooses.")
    deleted = models.BooleanField(default=False)
    """The row stays, so that deleting an entry does not give its place in the quota back."""

    objects = EntryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "entries"
        ordering = ["-submitted"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("entry", args=[self.id])

    @property
    def author(self) -> str:
        return self.owner.username if self.owner else "Baseline"

    @property
    def affiliation(self) -> str:
        entrant = getattr(self.owner, "entrant", None)
        return entrant.affiliation if entrant else ""

    @cached_property
    def last_run(self) -> "Run":
        return self.runs.latest("id")

    @cached_property
    def result(self) -> "Run | None":
        """The newest run that was scored, which may be on an earlier release."""
        return self.runs.filter(state=Run.SCORED).order_by("id").last()

    @property
    def is_outdated(self) -> bool:
        return self.result is not None and self.result.release_id != self.benchmark.release_id

    @property
    def can_run_again(self) -> bool:
        """A score file names the tasks of the release that it was made for, so it fits no other."""
        if self.deleted or self.benchmark.retired or self.last_run.is_open:
            return False
        if self.result is None:
            return self.last_run.state in (Run.FAULT, Run.CANCELLED)
        return self.is_outdated and self.kind != "scores"


class Run(models.Model):
    """One passage of an entry through the queue. If an engine dies, the same run is tried again."""

    QUEUED = "queued"
    CHECKING = "checking"
    RUNNING = "running"
    SCORED = "scored"
    REJECTED = "rejected"
    FAULT = "fault"
    CANCELLED = "cancelled"
    LEASED = (CHECKING, RUNNING)
    OPEN = (QUEUED, *LEASED)
    STATES = {
        QUEUED: "In the queue",
        CHECKING: "Trial run",
        RUNNING: "Running",
        SCORED: "Scored",
        REJECTED: "Rejected",
        FAULT: "Engine fault",
        CANCELLED: "Cancelled",
    }

    entry = models.ForeignKey(Entry, models.CASCADE, related_name="runs")
    release = models.ForeignKey(Release, models.PROTECT, null=True)
    state = models.CharField(max_length=10, choices=STATES, default=QUEUED, db_index=True)
    lease = models.CharField(max_length=32, blank=True, db_index=True)
    not_before = models.DateTimeField(default=timezone.now)
    """When an engine may next take it: the end of the lease, or of the pause after a fault."""
    lost_tries = models.PositiveIntegerField(default=0)
    percent = models.PositiveIntegerField(default=0)
    """The furthest that any try has come."""
    met_sealed_data = models.BooleanField(default=False)
    log = models.TextField(blank=True)
    reason = models.TextField(blank=True)
    stored_totals = models.JSONField(null=True)
    finished = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["entry"], condition=Q(state__in=["queued", "checking", "running"]), name="one_open_run"
            ),
            models.UniqueConstraint(fields=["entry", "release"], condition=Q(state="scored"), name="one_result"),
        ]

    def __str__(self) -> str:
        return f"{self.entry}: {self.get_state_display()}"

    @property
    def is_open(self) -> bool:
        return self.state in self.OPEN

    @cached_property
    def totals(self) -> Totals:
        return Totals.model_validate(self.stored_totals)


class StoredRounds(models.Model):
    """One rate of a result in each round of the bootstrap, for the paired test. The site never shows them."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    metric = models.CharField(max_length=40)
    low = models.BinaryField()
    high = models.BinaryField()
    """Arrays of NUMBERS."""

    NUMBERS = "<f4"

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "metric"], name="rounds_once")]

    def __str__(self) -> str:
        return f"{self.run}, {self.metric}"


class Board(models.Model):
    """A benchmark's public results in the order of one metric. It is made when they change, and visitors only read."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="+")
    metric = models.CharField(max_length=40)
    fingerprint = models.CharField(max_length=64)
    """Of all that it was made from."""
    places = models.JSONField()
    earlier_places = models.JSONField()
    """Of the entries that have no result on the current release."""
    csv = models.TextField()
    json = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["benchmark", "metric"], name="board_once")]

    def __str__(self) -> str:
        return f"{self.benchmark} by {self.metric}"
