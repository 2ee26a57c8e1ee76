import json
import shlex
import sys

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score, roc_curve

from morphset.detectors.runners import run_detector
from morphset.evaluation.benchmark import Benchmark
from morphset.evaluation.metrics.curves import Ranking
from morphset.evaluation.metrics.detection import evaluate
from morphset.evaluation.scores import Scores, read_scores
from morphset.support.errors import MorphsetError
from tests.helpers import run

tied_scores = st.lists(st.integers(0, 6), min_size=1, max_size=40)


@given(tied_scores, tied_scores)
def test_rates_equal_scikit_learns_with_ties(morphs, bona_fide):
    scores = np.array(morphs + bona_fide, float)
    labels = np.arange(len(morphs + bona_fide)) < len(morphs)
    curve = Ranking(scores, labels).curve()
    fpr, tpr, _ = roc_curve(labels, scores, drop_intermediate=False)
    assert np.allclose(curve.bpcer[::-1], fpr) and np.allclose(curve.apcer[::-1], 1 - tpr)
    assert curve.auc == pytest.approx(roc_auc_score(labels, scores))
    assert curve.bpcer_at(0.1) == pytest.approx(fpr[tpr >= 0.9 - 1e-9].min())
    assert curve.apcer_at(0.1) == pytest.approx(1 - tpr[fpr <= 0.1 + 1e-9].max())
    gaps = np.abs(fpr + tpr - 1)
    assert np.isclose(curve.eer, ((fpr + 1 - tpr) / 2)[gaps < gaps.min() + 1e-9]).any()


@pytest.fixture(scope="module")
def smad(dataset):
    return Benchmark.open(dataset.root, "S-MAD digital")


def test_every_figure_on_known_scores(smad):
    """Half the opencv morphs are missed, one bona fide image is flagged, and another fails."""
    values = np.where(smad.morph, 0.9, 0.1)
    values[[t.species == "opencv" and t.attributes["alpha"] == ("0.3",) for t in smad.tasks]] = 0.05
    values[np.flatnonzero(~smad.morph)[:2]] = 0.6, np.nan
    whole = evaluate(smad, [Scores("a", values), Scores("b", smad.morph * 1.0)])
    result, perfect = whole.detectors
    rates = {name: rate.value for name, rate in result.rates.items()}
    assert {name: rate.value for name, rate in result.apcer_by_method.items()} == {"landmark": 0, "opencv": 0.5}
    assert (rates["apcer_weighted"], rates["apcer_worst"], rates["bpcer"]) == (0.25, 0.5, 2 / 6)
    assert rates["acer"] == pytest.approx((0.25 + 2 / 6) / 2) and result.failures == {"morph": 0, "bona_fide": 1}
    subset = next(s for s in result.subsets if s.value == "landmark")
    assert subset.deviation == pytest.approx(100 * (subset.eer.value - rates["eer"]) / rates["eer"])
    assert (
        str(perfect.rates["bpcer10"]) == "< 16.7%" and str(perfect.rates["bpcer100"]) == "n/a (needs 100 morph tasks)"
    )
    assert {name: len(tasks) for name, tasks in whole.tiers.items()} == {"easy": 22, "medium": 8, "hard": 0}


FORMS = {
    "csv": ("task,score\n", "{t.task},{s}\n"),
    "european": ("Results\n\nImage;Score\n", "{t.image};{comma}\n"),
    "no header": ("", "{t.task},{s}\n"),
    "nist": ("image isMorph score returnCode\n", "/data/{t.image} 1 {s} 0\n"),
    "nist without header": ("", "/data/{t.image} 1 {s} 0\n"),
}


@pytest.mark.parametrize(("header", "line"), FORMS.values(), ids=FORMS)
def test_score_files(smad, header, line, tmp_path):
    scores = np.linspace(0, 1, len(smad.tasks)).round(4)
    lines = [line.format(t=t, s=s, comma=str(s).replace(".", ",")) for t, s in zip(smad.tasks, scores, strict=True)]
    (tmp_path / "s.txt").write_text(header + "".join(lines[::-1]))
    assert np.array_equal(read_scores(tmp_path / "s.txt", smad).values, scores)


def test_nist_dmad_log_with_a_failure(dataset, tmp_path):
    dmad = Benchmark.open(dataset.root, "dmad-digital/test")
    lines = [f"{t.image} {t.probe} {t.label == 'morph':d} 0.3 {int(i == 0)}\n" for i, t in enumerate(dmad.tasks)]
    (tmp_path / "s.log").write_text("image probeImage isMorph score returnCode\n" + "".join(lines))
    result = evaluate(dmad, [read_scores(tmp_path / "s.log", dmad)]).detectors[0]
    assert (result.failures["bona_fide"], result.rates["bpcer"].value, result.rates["apcer_weighted"].value) == (
        1,
        1 / 12,
        0,
    )


def test_bad_scores_are_named(smad, tmp_path):
    a, b, *rest = (task.task for task in smad.tasks)
    text = f"task,score\n{b},nan\nstranger,1\n" + "".join(f"{task},0.5\n" for task in rest)
    (path := tmp_path / "s.csv").write_text(text)
    with pytest.raises(MorphsetError, match=rf"unknown scores: stranger \(row 3\).*NaN.*{b}.*missing scores: {a}"):
        read_scores(path, smad)
    lenient = read_scores(path, smad, lenient=True)
    assert np.isnan(lenient.values).sum() == 2 and len(lenient.remarks) == 3
    path.write_text(text + f"{rest[0]},0.7\n")
    with pytest.raises(MorphsetError, match=f"duplicate scores: {rest[0]}"):
        read_scores(path, smad, lenient=True)


def test_a_command_sees_only_opaque_paths_and_no_shell(smad, tmp_path):
    script = tmp_path / "my detector.sh"
    script.write_text(f'echo "$@" >> {tmp_path}/seen; echo working; wc -c < "$1"')
    scores = run_detector(f"sh {shlex.quote(str(script))} {{image}} ; touch {tmp_path}/shell", smad)
    assert scores.values.tolist() == [smad.files(task)[0].stat().st_size for task in smad.tasks]
    seen = " ".join(line.split()[0] for line in (tmp_path / "seen").read_text().splitlines())
    assert not [word for word in ("morph", "bona", *(task.task for task in smad.tasks)) if word in seen]
    assert not (tmp_path / "shell").exists()


def test_a_command_that_hangs_fails_and_is_ended(smad):
    scores = run_detector("sh -c 'sleep 987.6 & wait'", smad, limit=0.03)
    assert np.isnan(scores.values).all() and "no answer in 0.03 s" in scores.remarks[0]
    assert not [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", "987.6"]]


def test_callables_side_by_side_in_a_page(dataset, tmp_path, browser):
    (tmp_path / "mine.py").write_text(
        "def light(image):\n    return image.mean() / 255\ndef broken(image):\n    raise KeyError('<b>')"
    )
    detectors = [word for name in ("light", "broken") for word in ("--detector", f"{tmp_path}/mine.py:{name}")]
    outputs = ["--json", tmp_path / "r.json", "-o", tmp_path / "r.html"]
    assert "30 tasks failed with KeyError" in run(
        "evaluate", dataset.root, "--protocol", "smad-digital", *detectors, *outputs
    )
    assert [sum(one["failures"].values()) for one in json.loads((tmp_path / "r.json").read_text())["detectors"]] == [
        0,
        30,
    ]
    page = browser.new_page()
    page.goto((tmp_path / "r.html").as_uri())
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3
    assert "KeyError: '<b>'" in page.inner_text("body")


@pytest.mark.parametrize(
    ("name", "protocol", "least_auc"),
    [
        ("mblbp", "smad-digital-unretouched", 0.7),
        ("dfr", "dmad-digital", 0.8),
        ("fade", "dmad-digital-unseen-method-opencv", 0.8),
    ],
)
def test_baselines_learn(dataset, name, protocol, least_auc):
    benchmark = Benchmark.open(dataset.root, protocol)
    assert Ranking(run_detector(name, benchmark).values, benchmark.morph).curve().auc > least_auc


def test_an_unknown_protocol_or_detector_gets_the_choices(dataset, smad):
    with pytest.raises(MorphsetError, match="did you mean 'smad-digital'"):
        Benchmark.open(dataset.root, "smad-digitl")
    with pytest.raises(MorphsetError, match="choose from: mblbp, dfr, fade"):
        run_detector("lbp", smad)
    with pytest.raises(MorphsetError, match="has no probes"):
        run_detector(f"{sys.executable} {{probe}}", smad)
