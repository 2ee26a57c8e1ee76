"""Tables of attacks, scored by the command, against the figures in the papers of CASIA-SURF and LivDet 2023."""

import numpy as np
import pytest

from morphset.evaluation.metrics.curves import curve_of, lowest_where
from morphset.evaluation.metrics.rates import Sample, decision_rates
from morphset.sets.trial import Trial
from tests.attack_tables import evaluated, percent, score_file, surf_rows
from tests.helpers import write_rows

LIVDET_TEST = {"paper": 1686, "ecoflex": 1551, "playdoh": 620, "wood glue": 2528, "latex": 2800, "synthetic": 1000}
LIVDET_LIVE = 2718
LIVDET_UNKNOWN = ("latex", "synthetic")


def scored(tmp_path, rows, *options):
    """Each row is (label, species, split, score)."""
    table = [("path", "label", "species", "split"), *((f"{n}.png", *row[:3]) for n, row in enumerate(rows))]
    scores = score_file(tmp_path / "s.csv", {f"{n}.png": row[3] for n, row in enumerate(rows)})
    return evaluated(write_rows(tmp_path / "table.csv", table), "--scores", scores, *options)["detectors"][0]


def livdet_rows(tested, apcers, live, bpcer):
    rows = [("live", "", "train", 90)]
    for (species, count), apcer in zip(tested.items(), apcers, strict=True):
        missed = round(count * apcer / 100)
        rows += [("spoof", species, "test", 50 if n < missed else 49) for n in range(count)]
        if species not in LIVDET_UNKNOWN:
            rows.append(("spoof", species, "train", 10))
    refused = round(live * bpcer / 100)
    return rows + [("live", "", "test", 20 if n < refused else 80) for n in range(live)]


@pytest.mark.parametrize(
    ("apcers", "weighted", "bpcer", "acer"),
    [
        ((9.20, 0, 0, 0.10, 0, 99.9), 11.35, 0.62, 6),
        ((24.60, 38.10, 18.60, 26.90, 34.43, 12.70), 28.40, 0.15, 14.28),
        ((33.61, 0.59, 0.65, 1.90, 7.39, 98), 17.83, 27.31, 22.57),
        ((30.80, 23.92, 0.48, 25.79, 64, 98.10), 42.37, 62.25, 52.31),
    ],
)
def test_livdet_table_3_follows_from_each_species(apcers, weighted, bpcer, acer, tmp_path):
    result = scored(tmp_path, livdet_rows(LIVDET_TEST, apcers, LIVDET_LIVE, bpcer), "--protocol", "livdet")
    assert [percent(result["apcer_by_method"][name]) for name in LIVDET_TEST] == pytest.approx(apcers, abs=0.06)
    assert percent(result["rates"]["apcer_weighted"]) == pytest.approx(weighted, abs=0.06)
    assert percent(result["rates"]["apcer_worst"]) == pytest.approx(max(apcers), abs=0.06)
    assert percent(result["rates"]["acer"]) == pytest.approx(acer, abs=0.04)


@pytest.mark.parametrize(
    ("apcers", "bpcers", "acer"),
    [((13.17, 12.90), (2.23, 1.12), 7.36), ((16.13, 12.63), (3.70, 2.96), 8.86), ((5.40, 2.70), (43.34, 24.07), 18.90)],
)
def test_livdet_table_5_follows_from_both_phones(apcers, bpcers, acer, tmp_path):
    rows = livdet_rows({"on one phone": 382, "on the other": 382}, apcers, 540, np.mean(bpcers))
    assert percent(scored(tmp_path, rows, "--protocol", "livdet")["rates"]["acer"]) == pytest.approx(acer, abs=0.06)


def test_known_and_unknown_species_are_counted_apart(tmp_path):
    rows = livdet_rows({"paper": 10, "ecoflex": 30, "latex": 20}, (40, 0, 25), 20, 0)
    subsets = scored(tmp_path, rows, "--protocol", "livdet")["subsets"]
    apcers = {one["value"]: percent(one["rates"]["apcer_weighted"]) for one in subsets if one["attribute"] == "novelty"}
    assert apcers == {"known": 10, "unknown": 25}


@pytest.mark.parametrize(
    "options", [(), ("--protocol", "livdet"), ("--high-is-bona-fide",), ("--high-is-bona-fide", "--threshold", 50)]
)
def test_a_1000_is_right_for_an_attack_and_wrong_for_a_live_sample(options, tmp_path):
    rows = [("live", "", "test", score) for score in (1000, 50, 80, 100)]
    rows += [("spoof", "glue", "test", score) for score in (1000, 1000, 0, 49, 50)]
    result = scored(tmp_path, rows, *options)
    assert percent(result["rates"]["bpcer"]) == 25
    assert percent(result["rates"]["apcer_weighted"]) == 20
    assert result["failures"] == {"morph": 2, "bona_fide": 1}


def test_the_labels_never_decide_on_livdets_scale(tmp_path):
    """The same scores are read in the same way, whether the truth agrees with them or not."""
    for live, spoof, eer in ((90, 10, 0), (10, 90, 100)):
        rows = [("live", "", "test", live)] * 4 + [("spoof", "glue", "test", score) for score in (spoof, spoof, spoof)]
        result = scored(tmp_path, [*rows, ("spoof" if eer == 0 else "live", "glue" if eer == 0 else "", "test", 1000)])
        assert result["high_means"] == "bona_fide"
        assert percent(result["rates"]["eer"]) == eer


def test_scores_from_0_to_1_keep_our_direction_under_livdet(tmp_path):
    rows = [("live", "", "test", 0.1), ("live", "", "test", 0.2), ("spoof", "glue", "test", 0.9)]
    assert percent(scored(tmp_path, rows, "--protocol", "livdet")["rates"]["acer"]) == 0


def test_the_best_row_of_casia_surf_table_3(tmp_path):
    """17,458 live and 40,252 fake presentations. 17,423, 17,179 and 16,620 live ones pass at the three FPRs."""
    fakes = np.concatenate([np.linspace(0.001, 0.499, 644), np.linspace(0.6, 1, 40252 - 644)])
    live = np.repeat([0, fakes[20], fakes[200], 0.4995, 0.55], [16620, 17179 - 16620, 17423 - 17179, 21, 14])
    rows = [("live", "", "test", score) for score in live] + [("spoof", "cut", "test", score) for score in fakes]
    rates = scored(tmp_path, rows)["rates"]
    assert [round(percent(rates[f"tpr_at_fpr_{fpr}"]), 1) for fpr in ("1", "0.1", "0.01")] == [99.8, 98.4, 95.2]
    assert round(percent(rates["apcer_weighted"]), 1) == 1.6
    assert round(percent(rates["bpcer"]), 2) == 0.08
    assert round(percent(rates["acer"]), 1) == 0.8


@pytest.mark.parametrize(
    ("passed", "tprs"),
    [
        ((15555, 5866, 3108), [89.1, 33.6, 17.8]),
        ((16882, 14281, 9916), [96.7, 81.8, 56.8]),
        ((17074, 14804, 11557), [97.8, 84.8, 66.2]),
        ((17231, 16271, 12832), [98.7, 93.2, 73.5]),
        ((17353, 16725, 14211), [99.4, 95.8, 81.4]),
        ((17406, 17004, 16131), [99.7, 97.4, 92.4]),
    ],
)
def test_the_other_rows_of_casia_surf_table_3(passed, tprs):
    fakes = np.arange(40252)
    live = np.repeat([-1, 20.5, 200.5, 2000.5], np.diff([0, *passed[::-1], 17458]))
    curve = curve_of(np.concatenate([fakes, live]), np.arange(57710) < len(fakes))
    assert [round(100 - 100 * lowest_where(curve.bpcer, curve.apcer, fpr), 1) for fpr in (0.01, 0.001, 0.0001)] == tprs


def test_the_acers_of_casia_surf_tables_3_to_5():
    """Each row is APCER, NPCER and ACER, which the paper rounds to one decimal."""
    rows = [(5.6, 3.8, 4.7), (3.8, 1.0, 2.4), (3.7, 0.5, 2.1), (2.8, 0.3, 1.5), (2.3, 0.3, 1.3), (1.9, 0.1, 1.0)]
    rows += [(40.3, 1.6, 21.0), (6.0, 1.2, 3.6), (38.6, 0.4, 19.4), (5.8, 0.8, 3.3), (36.5, 0, 18.3), (2.0, 0.3, 1.1)]
    rows += [(82.9, 0.8, 41.8), (73.8, 0.4, 37.1), (42.4, 38.6, 40.5), (3.7, 86.5, 45.1), (93.9, 4.9, 49.4)]
    rows += [(60.2, 95.9, 78.1)]
    sample = Sample([Trial("", "", label=label, people=("a",)) for label in ["attack"] * 2000 + ["bona_fide"] * 1000])
    for apcer, npcer, acer in rows:
        flagged = np.concatenate([np.arange(2000) >= round(20 * apcer), np.arange(1000) < round(10 * npcer)])
        assert 100 * decision_rates(sample, flagged, sample.everyone)["acer"].value == pytest.approx(acer, abs=0.101)


@pytest.fixture
def surf(tmp_path):
    """The table, and a score for each image. Each modality is as noisy as the others."""
    rows = surf_rows(30)
    rng = np.random.default_rng(0)
    scores = {row[0]: float(np.clip(rng.normal(0.4 if row[1] == "live" else 0.6, 0.12), 0, 1)) for row in rows[1:]}
    return write_rows(tmp_path / "table.csv", rows), scores


def eers(result):
    return {one["detector"]: one["rates"]["eer"]["value"] for one in result["detectors"]}


def test_a_plain_table_needs_no_option_and_no_image(surf, tmp_path):
    table, scores = surf
    result = evaluated(table, "--scores", score_file(tmp_path / "s.csv", scores))
    assert (result["protocol"], result["morphs"], result["bona_fide"]) == ("pad", 540, 90)


def test_one_file_for_all_images_serves_a_protocol_of_some(surf, tmp_path):
    table, scores = surf
    result = evaluated(table, "--scores", score_file(tmp_path / "s.csv", scores), "--protocol", "casia-surf-ir")
    assert (result["split"], result["morphs"], result["bona_fide"]) == ("test", 54, 18)


def test_fusion_is_the_mean_and_stands_beside_each_modality(surf, tmp_path):
    table, scores = surf
    fused = eers(evaluated(table, "--scores", score_file(tmp_path / "s.csv", scores), "--protocol", "pad-fusion"))
    means = {
        path: np.mean([scores[path.replace("color", folder)] for folder in ("color", "depth", "ir")])
        for path in scores
        if "color" in path
    }
    by_hand = eers(evaluated(table, "--scores", score_file(tmp_path / "s.csv", means), "--protocol", "pad-multimodal"))
    assert fused["s"] == by_hand["s"]
    assert fused["s"] < min(fused["s (rgb)"], fused["s (depth)"], fused["s (ir)"])


def test_a_modality_on_a_larger_scale_does_not_drown_the_others(surf, tmp_path):
    table, scores = surf
    scaled = {path: 500 * score if "depth" in path else score for path, score in scores.items()}
    fused = eers(evaluated(table, "--scores", score_file(tmp_path / "s.csv", scaled), "--protocol", "pad-fusion"))
    assert fused["s"] < 0.7 * fused["s (depth)"]
