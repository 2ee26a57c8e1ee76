"""Lists of trials with no images behind them, and the command line in this process."""

from pathlib import Path

import numpy as np
from typer.testing import CliRunner

from morphset.cli.main import app
from morphset.evaluation.scores import Scores
from morphset.sets.benchmark import Benchmark
from morphset.sets.trial import Trial, groups_in


def made_up(people=24, probes=0, traits=lambda person: "none"):
    """Everyone has a bona fide image. Persons 0 and 1, 2 and 3 and so on have a morph by each method and alpha."""
    documents = []
    for person in range(people):
        attributes = {
            "gender": ("female" if person % 4 < 2 else "male",),
            "traits": groups_in("traits", traits(person)),
        }
        documents.append((f"b{person}", "bona_fide", "", (f"p{person}",), attributes))
        if person % 2 == 0 and person + 1 < people:
            for method in ("landmark", "opencv"):
                for alpha in ("0.3", "0.5"):
                    own = attributes | {"method": (method,), "alpha": (alpha,)}
                    pair = (f"p{person}", f"p{person + 1}")
                    documents.append((f"m{person}{method}{alpha[-1]}", "morph", method, pair, own))
    trials = []
    for name, label, species, shown, attributes in documents:
        for probe in [f"{shown[-1]}x{number}" for number in range(probes)] or [""]:
            trial = Trial(
                task=f"{name}-{probe}" if probe else name,
                image=f"images/{name}.png",
                probe=f"probes/{probe}.png" if probe else "",
                label=label,
                species=species,
                people=shown,
                attributes=attributes,
            )
            trials.append(trial)
    return Benchmark(Path("/nowhere"), "dmad-digital" if probes else "smad-digital", "test", trials, "dataset")


def noisy(benchmark, separation, name="noisy", seed=0):
    """Scores from 0 to 1, with the classes this many standard deviations apart."""
    noise = np.random.default_rng(seed).normal(size=len(benchmark.tasks))
    return Scores(name, 1 / (1 + np.exp(-noise - separation * (benchmark.morph - 0.5))))


def write_scores(path, benchmark, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(Scores("", np.asarray(values, float)).as_csv(benchmark), encoding="utf-8")
    return path


def spy_on_detectors(monkeypatch):
    """Stands in for every detector. The list that it returns gets (train, test) for each run."""
    runs = []

    learnt = []

    def fit(detector, train, *_):
        learnt.append(train)
        return detector

    def score(detector, test, *_):
        runs.append((learnt.pop() if learnt else None, test))
        return noisy(test, 2, detector.name)

    monkeypatch.setattr("morphset.detectors.kinds.baselines.NamedBaseline.fit", fit)
    monkeypatch.setattr("morphset.detectors.study.runs.score", score)
    return runs


def command(*arguments):
    """What it prints. A MorphsetError is raised as it is."""
    result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout
