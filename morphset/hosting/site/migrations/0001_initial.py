"""The first version of the database."""

import uuid

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Benchmark",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.SlugField(editable=False, max_length=80, unique=True)),
                ("title", models.CharField(max_length=120)),
                ("description", models.TextField(blank=True, help_text="Plain text.")),
                ("rules", models.TextField(blank=True, help_text="Plain text, shown above the quotas and limits.")),
                (
                    "download_url",
                    models.URLField(
                        blank=True, help_text="Where entrants get a public release.", verbose_name="download address"
                    ),
                ),
                (
                    "retired",
                    models.BooleanField(default=False, help_text="It keeps its board, and takes no more entries."),
                ),
                (
                    "weekly_quota",
                    models.PositiveIntegerField(
                        default=3,
                        help_text="For each entrant. Every result tells a little of the labels.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="entries a week",
                    ),
                ),
                (
                    "total_quota",
                    models.PositiveIntegerField(
                        default=20,
                        help_text="For each entrant.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(100000),
                        ],
                        verbose_name="entries in all",
                    ),
                ),
                (
                    "upload_mb",
                    models.PositiveIntegerField(
                        default=500,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1024),
                        ],
                        verbose_name="upload size (MB)",
                    ),
                ),
                (
                    "unpacked_mb",
                    models.PositiveIntegerField(
                        default=2000,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100000),
                        ],
                        verbose_name="unpacked size (MB)",
                    ),
                ),
                (
                    "seconds",
                    models.PositiveIntegerField(
                        default=30,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(3600),
                        ],
                        verbose_name="seconds an attempt",
                    ),
                ),
                (
                    "memory_mb",
                    models.PositiveIntegerField(
                        default=4096,
                        validators=[
                            django.core.validators.MinValueValidator(64),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="memory (MB)",
                    ),
                ),
                (
                    "processes",
                    models.PositiveIntegerField(
                        default=64,
                        validators=[
                            django.core.validators.MinValueValidator(4),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="processes",
                    ),
                ),
                (
                    "disk_mb",
                    models.PositiveIntegerField(
                        default=512,
                        validators=[
                            django.core.validators.MinValueValidator(64),
                            django.core.validators.MaxValueValidator(100000),
                        ],
                        verbose_name="files written (MB)",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Configuration",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("title", models.CharField(default="Morph detection benchmark", max_length=80)),
                ("introduction", models.TextField(blank=True, help_text="Plain text for the front page.")),
                (
                    "contact",
                    models.EmailField(blank=True, help_text="Shown at the foot of every page.", max_length=254),
                ),
                ("registration_open", models.BooleanField(default=True)),
                (
                    "require_approval",
                    models.BooleanField(
                        default=True,
                        help_text="Without approval, one person can get around the quotas with several accounts.",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "configuration",
            },
        ),
        migrations.CreateModel(
            name="EngineToken",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "name",
                    models.CharField(
                        help_text="Such as the engine's machine. Delete a token to revoke it.", max_length=80
                    ),
                ),
                ("sha256", models.CharField(editable=False, max_length=64, unique=True)),
                ("last_seen", models.DateTimeField(editable=False, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Entrant",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("affiliation", models.CharField(blank=True, max_length=120)),
                ("approved", models.BooleanField(default=False)),
                (
                    "user",
                    models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=60)),
                ("description", models.TextField(blank=True, max_length=2000)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("onnx", "ONNX file"),
                            ("archive", "Program"),
                            ("scores", "Score file"),
                            ("baseline", "Baseline"),
                        ],
                        max_length=10,
                    ),
                ),
                ("file", models.FileField(blank=True, upload_to="")),
                ("size", models.PositiveBigIntegerField(default=0)),
                ("sha256", models.CharField(blank=True, max_length=64, verbose_name="SHA-256")),
                ("submitted", models.DateTimeField(default=django.utils.timezone.now)),
                ("published", models.BooleanField(default=False)),
                (
                    "hidden",
                    models.BooleanField(
                        default=False, help_text="Keeps it off the board, whatever its entrant chooses."
                    ),
                ),
                ("deleted", models.BooleanField(default=False)),
                (
                    "benchmark",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="entries", to="hosting.benchmark"
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entries",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "entries",
                "ordering": ["-submitted"],
            },
        ),
        migrations.CreateModel(
            name="Release",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("commitment", models.CharField(max_length=64)),
                ("protocol", models.CharField(max_length=200)),
                ("hosted", models.BooleanField()),
                ("differential", models.BooleanField()),
                ("morphs", models.PositiveIntegerField()),
                ("bona_fide", models.PositiveIntegerField()),
                ("people", models.PositiveIntegerField()),
                ("image_format", models.CharField(max_length=200)),
                ("added", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "benchmark",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="releases", to="hosting.benchmark"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="benchmark",
            name="release",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="hosting.release",
            ),
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "In the queue"),
                            ("checking", "Trial run"),
                            ("running", "Running"),
                            ("scored", "Scored"),
                            ("rejected", "Rejected"),
                            ("fault", "Engine fault"),
                            ("cancelled", "Cancelled"),
                        ],
                        db_index=True,
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("lease", models.CharField(blank=True, db_index=True, max_length=32)),
                ("not_before", models.DateTimeField(default=django.utils.timezone.now)),
                ("lost_tries", models.PositiveIntegerField(default=0)),
                ("percent", models.PositiveIntegerField(default=0)),
                ("log", models.TextField(blank=True)),
                ("reason", models.TextField(blank=True)),
                ("stored_totals", models.JSONField(null=True)),
                ("rounds", models.JSONField(null=True)),
                ("finished", models.DateTimeField(null=True)),
                (
                    "entry",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="hosting.entry"
                    ),
                ),
                (
                    "release",
                    models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, to="hosting.release"),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="release",
            constraint=models.UniqueConstraint(fields=("benchmark", "commitment", "protocol"), name="release_once"),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state__in", ["queued", "checking", "running"])),
                fields=("entry",),
                name="one_open_run",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "scored")), fields=("entry", "release"), name="one_result"
            ),
        ),
    ]
