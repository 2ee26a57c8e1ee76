import csv
import io
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure as Canvas
from scipy.special import expit, ndtri

from morphset.evaluation.judge import judge
from morphset.evaluation.metrics.curves import curve_of
from morphset.evaluation.metrics.distributions import Distribution, distribution
from morphset.evaluation.metrics.intervals import Rate
from morphset.evaluation.reports.detection_tables import all_tables, image_tables
from morphset.evaluation.reports.document import Document, Section, file_names
from morphset.evaluation.reports.figures import det_figure, distribution_figure, threshold_figure
from morphset.evaluation.reports.tables import Change, ResultTable
from tests.evaluation.made_up import made_up, noisy

HOSTILE = r"[1]*\input{/etc/passwd}^^5c $x_1$ & 50% #~<b>|" + "Ørsted é 한"


@pytest.fixture(scope="module")
def document():
    """Every name that a user chooses is hostile, and the tables are too wide and too long for one page."""
    benchmark = made_up(people=24, traits=lambda person: HOSTILE if person % 4 else "=1+1")
    detectors = [replace(noisy(benchmark, 1, seed=n), detector=f"{HOSTILE}{n}") for n in range(2)]
    detectors += [noisy(benchmark, 2, f"d{n}", seed=n) for n in range(8)]
    evaluation = judge(benchmark, detectors, by=["traits"])
    first = evaluation.detectors[0]
    figures = {"det": det_figure({first.detector: first.curve}), "one": threshold_figure(first.detector, first.curve)}
    tables = [*all_tables(evaluation), *image_tables(HOSTILE, benchmark.tasks)]
    return Document(HOSTILE, HOSTILE, [Section("smad", HOSTILE, HOSTILE, [HOSTILE], tables, figures)])


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_compiles_fits_the_page_and_keeps_text_as_text(document, tmp_path):
    import pypdfium2

    for name, content in document.files():
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "report.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout[-2000:]
    assert "Overfull" not in result.stdout
    text = pypdfium2.PdfDocument(tmp_path / "report.pdf")[0].get_textpage().get_text_range()
    assert "/etc/passwd" in text
    assert "root:" not in text


def test_the_page_shows_its_figures_and_keeps_text_as_text(document, tmp_path, browser):
    (tmp_path / "r.html").write_text(document.page(), encoding="utf-8")
    page = browser.new_page()
    page.goto((tmp_path / "r.html").as_uri())
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True, True]
    assert HOSTILE in page.inner_text("h1")
    assert page.locator("b").count() == 0


def test_csv_has_one_number_a_cell_and_no_formula():
    rows = [["=1+1", Rate(0.125, (0.05, 0.25), 8), Change(-20.0, (-50.0, 10.0))], ["b", Rate(0, None, 8, "100"), None]]
    assert list(csv.reader(io.StringIO(ResultTable("t", "", ["Name", "EER", "Dev"], rows).csv()))) == [
        ["Name", "EER", "EER low", "EER high", "Dev", "Dev low", "Dev high"],
        ["'=1+1", "12.5", "5.0", "25.0", "-20.0", "-50.0", "10.0"],
        ["b", "", "", "", "", "", ""],
    ]


def test_the_image_tables_count_each_kind():
    images, morphs = image_tables("set", made_up(people=5).tasks)
    assert images.rows[0] == ["all", "", 5, 5, 8]
    assert ["method", "opencv", 4, 0, 4] in images.rows
    assert ["landmark", "0.3", 2] in morphs.rows


def test_the_det_draws_no_errors_off_the_scale():
    attack = np.arange(4000) % 2 == 0
    scores = np.where(attack, 1.0, 0.0)
    scores[:2] = -1, 2
    axes = Canvas().subplots()
    det_figure({"one error": curve_of(scores, attack)}).draw(axes)
    ticks = dict(zip((label.get_text() for label in axes.get_xticklabels()), axes.get_xticks(), strict=True))
    drawn = axes.lines[0].get_xdata()
    assert drawn[0] == ticks["0"] < ticks["0.01"]
    assert drawn[1] == pytest.approx(ndtri(1 / 2000))


@pytest.mark.parametrize(
    "values", [[0.3, 0.30000000000000004], [7.0, 7.0], [0.0, 5e-324], [-1.7e308, 1.7e308], [np.nan, np.nan]]
)
def test_any_scores_can_be_drawn(values):
    scores = np.array(values)
    counted = distribution({"bona fide": scores[:1], "morph": scores[1:]})
    assert sum(map(sum, counted.counts.values())) == np.isfinite(scores).sum()
    assert distribution_figure("d", counted, 0.5).pdf().startswith(b"%PDF")
    curve = curve_of(np.nan_to_num(scores, nan=np.inf), np.array([False, True]))
    assert threshold_figure("d", curve, 0.5).svg().startswith(b"<?xml")
    assert det_figure({"d": curve}).svg().startswith(b"<?xml")


def test_file_names_are_safe_and_distinct():
    assert file_names(["../a b", "A/B", "한"]) == ["a-b", "a-b-2", "unnamed"]


def drawn(figure):
    axes = Canvas().subplots()
    figure.draw(axes)
    return axes


@pytest.mark.parametrize("sign", [1, -1])
def test_the_threshold_plot_has_the_true_rates_on_both_sides_of_piles_at_0_and_1(sign):
    scores = np.array([0, 0, 0, 0.4, 1, 0, 0.6, 1, 1, 1])
    attack = np.arange(10) >= 5
    axes = drawn(threshold_figure("d", curve_of(sign * scores, attack).points(sign)))
    x, y = axes.lines[0].get_data()
    assert axes.get_xlim()[0] < 0 and axes.get_xlim()[1] > 1
    for threshold in (-0.01, 0.01, 0.5, 0.99, 1.01):
        shown = y[np.argmax(sign * x >= sign * threshold)]
        assert shown == pytest.approx(100 * np.mean(sign * scores[attack] < sign * threshold))


def test_scores_that_a_sigmoid_piles_up_are_spread_over_the_plots():
    rng = np.random.default_rng(0)
    by_class = {"bona fide": expit(rng.normal(-25, 3, 500)), "morph": expit(rng.normal(-10, 3, 500))}
    counted = distribution(by_class)
    bona_fide, morphs = np.array(list(counted.counts.values()))
    assert bona_fide.sum() == morphs.sum() == 500
    assert np.minimum(bona_fide, morphs).sum() < 25
    for bars in drawn(distribution_figure("d", counted)).patches:
        heights, edges, _ = bars.get_data()
        assert np.ptp(edges[:-1][heights > 0]) > 0.3 * np.ptp(edges)


def test_the_areas_of_uneven_bins_are_their_shares():
    axes = drawn(distribution_figure("d", Distribution([0, 0.1, 0.2, 1], {"morph": [10, 30, 60]})))
    heights, edges, _ = axes.patches[0].get_data()
    areas = heights * np.diff(edges)
    assert areas / areas.sum() == pytest.approx([0.1, 0.3, 0.6])


def test_no_table_shows_minus_zero_or_all_rates_as_an_interval():
    rows = [[Rate(-1e-17, (-0.0, 0.2), 8), Change(-1e-9, (-0.2, 3.0)), Rate(0.1, (0.0, 1.0), 8)]]
    table = ResultTable("t", "", ["A", "B", "C"], rows, keys=0)
    assert table.text()[1] == ["0.0 [0.0, 20.0]", "+0 [+0, +3]", "10.0 [no bound]"]
    assert table.csv().splitlines()[1] == "0.0,0.0,20.0,0.0,-0.2,3.0,10.0,,"
