"""An entrant holds the result about a sealed release against their own scores, and tries to read the labels."""

import itertools
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from morphset.evaluation.disclosure.bins import FEWEST_IMAGES
from morphset.evaluation.judge import judge
from morphset.evaluation.scores import Scores
from morphset.sets.benchmark import Benchmark
from morphset.sets.trial import Trial

BOTH = pytest.mark.parametrize("sealed", ["public", "hosted"])


def release(sealed, people=40, probes=1):
    """Each person has one bona fide image and holds one morph. Only the first two have the ethnicity "rare"."""
    tasks = []
    for person in range(people):
        attributes = {"gender": ("FM"[person // 2 % 2],), "ethnicity": ("rare" if person < 2 else "common",)}
        for label, shown in (("bona_fide", (person,)), ("morph", (person, person ^ 1))):
            image, names = f"{label}{person}", tuple(map(str, shown))
            tasks += [
                Trial(f"{image}-{probe}", image, label=label, people=names, attributes=attributes)
                for probe in range(probes)
            ]
    return Benchmark(Path(), "smad-digital", "test", tasks, sealed=sealed)


def result_of(benchmark, values, **options):
    return judge(benchmark, [Scores("entry", np.asarray(values, float))], **options).detectors[0]


def ordinary_scores(benchmark, separation=1.5, seed=0):
    return np.random.default_rng(seed).normal(separation * benchmark.morph)


def labels_read(result, scores, morph):
    """How many labels follow for certain from the counts at all the thresholds that the result tells of."""
    attacks, bona_fide = morph.sum(), (~morph).sum()
    points = list(zip(result.curve.apcer, result.curve.bpcer, strict=True))
    points.append((result.rates["apcer_weighted"].value, result.rates["bpcer"].value))
    below = sorted({(round(apcer * attacks), round((1 - bpcer) * bona_fide)) for apcer, bpcer in points}, key=sum)
    truth = morph[np.argsort(scores)]
    read = 0
    for start, end in itertools.pairwise(below):
        if start[0] == end[0] or start[1] == end[1]:
            assert len(set(truth[sum(start) : sum(end)])) == 1
            read += sum(end) - sum(start)
    return read


@pytest.mark.parametrize("separation", [0, 1, 2])
def test_the_curve_of_a_public_release_gives_no_label_away_and_the_full_one_all(separation):
    benchmark = release("public", people=100)
    scores = ordinary_scores(benchmark, separation)
    assert labels_read(result_of(benchmark, scores, full=True), scores, benchmark.morph) == 200
    assert labels_read(result_of(benchmark, scores), scores, benchmark.morph) == 0


@BOTH
@pytest.mark.parametrize("probes", [1, 6])
@pytest.mark.parametrize("mark", [0.0, 1.0, np.nan])
def test_singling_out_an_image_gives_the_same_result_whatever_its_label(mark, probes, sealed):
    benchmark = release(sealed, probes=probes)
    outputs = []
    for image in ("morph7", "bona_fide7"):
        values = np.array([mark if task.image == image else 0.4 for task in benchmark.tasks])
        own_decisions = np.array([task.image == image for task in benchmark.tasks])
        entries = [Scores("scores", values), Scores("decisions", values, own_decisions)]
        result = judge(benchmark, entries, by=["gender"])
        outputs.append((result.to_dict(), repr(result), result.rounds["scores"]["eer"].low.tolist()))
    assert outputs[0] == outputs[1]


def test_one_flagged_image_in_a_group_does_not_show_in_the_groups_rates():
    benchmark = release("public")
    for image in ("morph4", "bona_fide4"):
        values = [float(task.image == image or task.attributes["gender"] == ("M",)) for task in benchmark.tasks]
        result = result_of(benchmark, values, by=["gender"])
        assert [subset.rates for subset in result.subsets if subset.attribute == "gender"] == [{}, {}]
        assert result.differences == []


@BOTH
def test_no_output_names_a_task(sealed):
    benchmark = release(sealed)
    entries = [Scores(name, ordinary_scores(benchmark, seed=seed)) for seed, name in enumerate("ab")]
    assert "morph7-0" in json.dumps(judge(benchmark, entries, full=True).to_dict())
    assert "morph7-0" not in json.dumps(judge(benchmark, entries).to_dict())


def test_an_ordinary_detector_on_a_hosted_release_gets_its_exact_rates():
    benchmark = release("hosted", people=200)
    scores = ordinary_scores(benchmark)
    told, exact = result_of(benchmark, scores), result_of(benchmark, scores, full=True)
    for name in ("eer", "bpcer10", "bpcer20", "bpcer100", "bpcer", "apcer_weighted"):
        assert told.rates[name].value == exact.rates[name].value
        assert told.rates[name].interval == pytest.approx(exact.rates[name].interval, abs=0.01)
    assert len(told.distribution.edges) > 20


@BOTH
@settings(max_examples=25)
@given(st.lists(st.one_of(st.floats(allow_infinity=False), st.floats(0, 1), st.just(np.nan)), min_size=79, max_size=79))
def test_no_bin_describes_too_few_images(sealed, scores):
    result = result_of(release(sealed), [*scores, 0.5])
    counts = result.distribution.counts
    assert (np.diff(result.distribution.edges) > 0).all()
    assert sum(counts["morph"]) + (result.failures["morph"] or 0) == 40
    for morphs, bona_fide in zip(counts["morph"], counts["bona fide"], strict=True):
        assert morphs + bona_fide >= FEWEST_IMAGES
        assert 1 not in (morphs, bona_fide)


def test_on_a_public_release_the_eer_the_curve_and_the_threshold_never_differ_by_one_task():
    """One task scores between two halves. Figures from both sides of it would give its label away."""
    benchmark = release("public")
    by_image = {f"{label}{n}": float(n >= 20) for label in ("morph", "bona_fide") for n in range(40)}
    by_image |= {"morph0": 1.0, "bona_fide30": 0.5}
    result = result_of(benchmark, [by_image[task.image] for task in benchmark.tasks], threshold=0.25)
    missed_morphs, _ = result.distribution.counts["morph"]
    _, rejected_bona_fide = result.distribution.counts["bona fide"]
    assert result.rates["eer"].value == pytest.approx((missed_morphs + rejected_bona_fide) / 80)
    assert result.rates["acer"].value == pytest.approx(result.rates["eer"].value)
    assert "decides 1 of the tasks otherwise" in result.remarks[-1]


@pytest.mark.parametrize("people", [6, 12, 40])
def test_a_balanced_public_release_keeps_its_exact_eer(people):
    benchmark = release("public", people)
    scores = ordinary_scores(benchmark)
    assert result_of(benchmark, scores).rates["eer"].value == result_of(benchmark, scores, full=True).rates["eer"].value


def test_neither_a_scores_digits_nor_a_failures_words_leave_a_hosted_release():
    benchmark = release("hosted")
    values = ordinary_scores(benchmark).round(2) + 0.00031415926
    values[0] = np.nan
    nothing = np.full(80, np.nan)
    entries = [Scores("a", values, causes={"pixels": 1}), Scores("b", nothing, causes={"pixels": 80})]
    result = judge(benchmark, entries)
    told = json.dumps(result.to_dict()) + repr(result)
    assert "1415" not in told
    assert "5840" not in told
    assert "pixels" not in told
    assert "pixels" in result.failed["b"]


@BOTH
def test_many_failures_are_counted_by_class_and_as_morphs(sealed):
    benchmark = release(sealed)
    scores = benchmark.morph.astype(float)
    scores[:20] = np.nan
    result = result_of(benchmark, scores)
    assert result.failures == {"morph": 10, "bona_fide": 10}
    assert result.rates["bpcer10"].value == 0.25


def test_a_subset_is_shown_only_if_it_and_the_rest_are_large():
    benchmark = release("hosted")
    subsets = result_of(benchmark, ordinary_scores(benchmark)).subsets
    assert [(subset.attribute, subset.value) for subset in subsets] == [("gender", "F"), ("gender", "M")]


@BOTH
def test_livdets_scale_holds_on_a_release(sealed):
    benchmark = release(sealed)
    attacks = [replace(task, label="attack") if task.is_attack else task for task in benchmark.tasks]
    benchmark = replace(benchmark, protocol="livdet", tasks=attacks)
    result = result_of(benchmark, np.where(benchmark.morph, 10, 70) + np.arange(80) / 4)
    assert result.rates["eer"].value == result.rates["acer"].value == 0
    assert result.distribution.counts["attack"][0] > 0 == result.distribution.counts["attack"][-1]


@BOTH
def test_a_perfect_detector_has_no_errors_on_the_smallest_release(sealed):
    benchmark = release(sealed, people=4)
    rates = result_of(benchmark, benchmark.morph * 0.8 + np.arange(8) / 100).rates
    assert rates["eer"].value == rates["acer"].value == 0
