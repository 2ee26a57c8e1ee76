"""A board of the size of London's test, beside what `evaluate` gives for the same detectors."""

import numpy as np
import pytest

import morphset
from morphset.evaluation.metrics.comparison import rank
from morphset.hosting.engine.benchmarks import add_benchmarks
from morphset.hosting.messages import METRICS
from tests.helpers import save, write_rows
from tests.hosting.helpers import empty_the_queue, running_site, zipped

PEOPLE, MORPHS = 31, 112
SEPARATIONS = (0.3, 1.5, 1.7, 3.5)
DETECTOR = """
def score(image):
    band = len(image) // {bands}
    return float(image[{number} * band + 4 : ({number} + 1) * band - 4].mean())
"""


@pytest.fixture
def release(tmp_path):
    """Each image has one grey band for each detector, and the band's brightness is that detector's score."""
    rng = np.random.default_rng(0)
    rows = [("path", "label", "subject", "second_subject", "split")]
    for number in range(PEOPLE + MORPHS):
        is_morph = number >= PEOPLE
        levels = 80 + 20 * rng.normal(np.multiply(SEPARATIONS, is_morph))
        image = np.repeat(levels, 32)[:, None, None] + rng.normal(0, 2, (1, 128, 3))
        file = save(image.clip(0, 255).astype(np.uint8), tmp_path / f"images/{number}.png")
        holder = number % PEOPLE
        partner = f"p{(holder ^ 1) % PEOPLE}" if is_morph else ""
        rows.append((file, "morph" if is_morph else "bona fide", f"p{holder}", partner, "test"))
    morphset.seal(write_rows(tmp_path / "set.csv", rows), tmp_path / "release", tmp_path / "key", hosted=True)
    return tmp_path / "release"


def test_in_every_order_the_board_has_the_rates_and_ranks_of_evaluate(release, tmp_path):
    sources = {f"band {n}": DETECTOR.format(bands=len(SEPARATIONS), number=n) for n in (2, 0, 3, 1)}
    functions = {}
    for name, source in sources.items():
        exec(source, names := {})
        functions[name] = names["score"]
    (expected,) = morphset.evaluate(release, key=tmp_path / "key", detectors=functions).values()
    assert (expected.morphs, expected.bona_fide, expected.people) == (MORPHS, PEOPLE, PEOPLE)

    with running_site(tmp_path / "host") as site:
        add_benchmarks(site.root / "engine", release, tmp_path / "key", [expected.protocol], name="board")
        empty_the_queue(site)
        host = site.visitor("host")
        host.change_benchmark("board", weekly_quota=10)
        entries = [host.submit("board", zipped({"detector.py": text}), name=name) for name, text in sources.items()]
        empty_the_queue(site)
        for entry in entries:
            host.send_form(f"{entry}publish/", published="yes")
        boards = {metric: host.board("board", metric)["entries"] for metric in METRICS}

    def places(ranking):
        return {place.detector: (place.rank, place.best, place.worst) for place in ranking}

    for metric, rows in boards.items():
        rates = {result.detector: result.rates[metric] for result in expected.detectors}
        values = {name: rate.value for name, rate in rates.items()}
        assert [row["rates"][metric]["value"] for row in rows] == sorted(values.values())
        for row in rows:
            shown, rate = row["rates"][metric], rates[row["name"]]
            assert (shown["value"], shown["low"], shown["high"]) == (rate.value, *rate.interval)
        ranking, _ = rank(values, {name: rounds[metric] for name, rounds in expected.rounds.items()}, PEOPLE)
        on_the_board = {row["name"]: (row["rank"], row["best_rank"], row["worst_rank"]) for row in rows}
        assert on_the_board == places(expected.ranking if metric == "eer" else ranking)
    assert {row["tied"] for row in boards["eer"]} == {True, False}
