"""Fills what the last migration added. PostgreSQL cannot change rows and tables in one migration."""

from typing import Any

import numpy as np
from django.db import migrations
from django.db.models import Q


def fill(apps: Any, schema_editor: Any) -> None:
    benchmarks, releases, runs, stored_rounds = (
        apps.get_model("hosting", name).objects for name in ("Benchmark", "Release", "Run", "StoredRounds")
    )
    for run_id in list(runs.filter(state="scored").values_list("id", flat=True)):
        for metric, rounds in runs.get(id=run_id).rounds.items():
            low, high = (np.array(rounds[end], "<f4").tobytes() for end in ("low", "high"))
            stored_rounds.create(run_id=run_id, metric=metric, low=low, high=high)
    runs.filter(Q(state__in=("running", "scored")) | Q(percent__gt=0)).update(met_sealed_data=True)
    in_use = benchmarks.exclude(release=None).values("release__commitment")
    releases.exclude(commitment__in=in_use).update(replaced=True)
    for benchmark in benchmarks.all():
        names = benchmark.entries.filter(kind="baseline").values_list("name", flat=True)
        benchmarks.filter(id=benchmark.id).update(baseline_requests=[[name, ""] for name in names])


class Migration(migrations.Migration):
    dependencies = [("hosting", "0002_stored_boards")]
    operations = [migrations.RunPython(fill)]
