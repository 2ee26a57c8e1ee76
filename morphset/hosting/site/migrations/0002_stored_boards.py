"""Stored boards, datasheets, and a table for the bootstrap's rounds."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("hosting", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="benchmark",
            name="baseline_requests",
            field=models.JSONField(default=list, editable=False),
        ),
        migrations.AddField(
            model_name="benchmark",
            name="citation",
            field=models.TextField(
                blank=True, help_text="Such as your paper. It is shown above the board's own citation."
            ),
        ),
        migrations.AddField(
            model_name="benchmark",
            name="licence",
            field=models.TextField(blank=True, help_text="Leave it empty to show what the release says."),
        ),
        migrations.AddField(
            model_name="benchmark",
            name="sources",
            field=models.TextField(
                blank=True, help_text="Leave it empty to show what the release says.", verbose_name="whose photos"
            ),
        ),
        migrations.AddField(
            model_name="release",
            name="replaced",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="release",
            name="stored_datasheet",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="met_sealed_data",
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name="Board",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("metric", models.CharField(max_length=40)),
                ("fingerprint", models.CharField(max_length=64)),
                ("places", models.JSONField()),
                ("earlier_places", models.JSONField()),
                ("csv", models.TextField()),
                ("json", models.TextField()),
                (
                    "benchmark",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="hosting.benchmark"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("benchmark", "metric"), name="board_once")],
            },
        ),
        migrations.CreateModel(
            name="StoredRounds",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("metric", models.CharField(max_length=40)),
                ("low", models.BinaryField()),
                ("high", models.BinaryField()),
                (
                    "run",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="hosting.run"),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("run", "metric"), name="rounds_once")],
            },
        ),
    ]
