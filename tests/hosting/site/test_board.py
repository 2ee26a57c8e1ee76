"""What a visitor reads: the board in its three forms, the datasheet and the citation."""

import csv
import html
import re

from bs4 import BeautifulSoup

from morphset.evaluation.metrics.intervals import percent
from morphset.hosting.messages import METRICS, Datasheet, Estimate
from tests.hosting.helpers import Engine, id_of, names_on_board, published, scored


def cells_on_page(visitor, engine, **query):
    page = BeautifulSoup(visitor.get(f"/benchmarks/{engine.name}/", params=query).text, "html.parser")
    return [[list(cell.stripped_strings) for cell in row(["td", "th"])] for row in page.select(".board tbody tr")]


def test_a_rank_comes_with_the_range_that_the_sample_allows(engine, bob):
    published(bob, engine, scored(0, seed=1), name="chance")
    published(bob, engine, scored(3.5, seed=2), name="good")
    published(bob, engine, scored(3.6, seed=3), name="also good")
    rows = bob.board(engine.name)["entries"]
    assert [row["name"] for row in rows] == ["good", "also good", "chance"]
    assert [(row["best_rank"], row["worst_rank"]) for row in rows] == [(1, 2), (1, 2), (3, 3)]
    assert [row["name"] for row in bob.board(engine.name, "bpcer10")["entries"]] == ["also good", "good", "chance"]
    assert {row["rank"] for row in bob.board(engine.name, "bpcer100")["entries"]} == {None}


def test_the_page_the_csv_and_the_json_hold_the_same_rows_and_figures(site, engine, bob):
    published(bob, engine, scored(1), name="earlier")
    engine = Engine(site, engine.name, replaces=True)
    published(bob, engine, scored(0, seed=1), name="chance")
    published(bob, engine, scored(3.5, seed=2), name="good")
    for sort in METRICS:
        board = bob.board(engine.name, sort)
        lines = csv.DictReader(bob.get(f"/benchmarks/{engine.name}/board.csv?sort={sort}").text.splitlines())
        page = cells_on_page(bob, engine, sort=sort)
        assert len(page) == 3
        for row, line, cells in zip(board["entries"] + board["earlier_releases"], lines, page, strict=True):
            assert row["name"] == line["name"] == cells[1][0]
            assert str(row["rank"] or "") == line["rank"] == cells[0][0].strip("\N{EN DASH}")
            for metric, cell in zip(METRICS, cells[2:], strict=False):
                value, low, high = (row["rates"][metric][part] for part in ("value", "low", "high"))
                written = [line[metric + part] for part in ("", "_low", "_high")]
                if cell[0] == "n/a":
                    assert (value, low, high, *written) == (None, None, None, "", "", "")
                else:
                    assert list(map(float, written)) == [value, low, high]
                    assert cell == [f"{percent(value)}%", f"{percent(low)} to {percent(high)}"]


def test_a_result_that_lacks_a_metric_or_has_a_further_one_stays_on_the_board(engine, ada):
    whole = scored(3.5, seed=2)
    rates = {name: rate for name, rate in whole.totals.rates.items() if name != "bpcer20"}
    rates["a_later_metric"] = Estimate(value=0.5, low=0, high=1)
    rounds = {name: one for name, one in whole.rounds.items() if name != "bpcer20"}
    older = whole.model_copy(update={"totals": whole.totals.model_copy(update={"rates": rates}), "rounds": rounds})
    entries = [published(ada, engine, older, name="older"), published(ada, engine, name="newer")]
    assert names_on_board(ada, engine) == ["older", "newer"]
    by_the_lacking = ada.board(engine.name, "bpcer20")["entries"]
    assert [(row["name"], row["rank"]) for row in by_the_lacking] == [("newer", 1), ("older", None)]
    compared = f"/benchmarks/{engine.name}/compare/?" + "&".join(f"entry={id_of(entry)}" for entry in entries)
    for page in (entries[0], f"/benchmarks/{engine.name}/?sort=bpcer20", compared):
        assert "needs a newer run" in ada.get(page).text


def test_a_visitor_is_served_the_stored_board_and_never_ranks(site, engine, ada):
    published(ada, engine)
    site.sql("DELETE FROM hosting_storedrounds WHERE run_id = (SELECT max(id) FROM hosting_run)")
    assert cells_on_page(site.visitor(), engine)[0][0] == ["1"]
    assert site.visitor().board(engine.name)["entries"][0]["rank"] == 1


def test_a_long_board_has_pages_and_its_files_are_whole(site, engine):
    names = [f"plug-in {number}" for number in range(52)]
    long = Engine(site, engine.name, commitment=engine.offer.commitment, baselines=names)
    long.finish_next()
    first = "(SELECT min(run_id) FROM hosting_storedrounds WHERE run_id > (SELECT max(id) - 52 FROM hosting_run))"
    site.sql(
        "INSERT INTO hosting_storedrounds (run_id, metric, low, high) SELECT run.id, metric, low, high "
        f"FROM hosting_run run, hosting_storedrounds WHERE run_id = {first} AND run.id > {first} + 1"
    )
    site.sql(
        "UPDATE hosting_run SET (state, release_id, stored_totals) = "
        f"(SELECT state, release_id, stored_totals FROM hosting_run WHERE id = {first}) WHERE id > {first} + 1"
    )
    long.finish_next()
    pages = [cells_on_page(site.visitor(), engine, page=number) for number in (1, 2)]
    assert [len(page) for page in pages] == [50, 2]
    assert [cells[1][0] for page in pages for cells in page] == names_on_board(site.visitor(), engine) == names


def test_the_field_lists_come_first(site, engine):
    Engine(site, f"{engine.name}-field", protocol="smad-field").take()
    listed = re.findall(r'class="tag name">([\w-]+)<', site.visitor().get("/").text)
    assert listed.index(f"{engine.name}-field") < listed.index(engine.name)


def test_the_matcher_is_shown_as_the_line_to_beat_and_baselines_are_explained(site, engine):
    differential = Engine(site, f"{engine.name}-d", differential=True, baselines=["matcher", "dfr:dlib"])
    differential.finish_next(scored(2))
    differential.finish_next()
    page = site.visitor().get(f"/benchmarks/{differential.name}/").text
    assert f"the face matcher alone</a>, with an EER of {percent(scored(2).totals.rates['eer'].value)}%" in page
    assert "It learns nothing" in page
    assert "embeddings of the two images" in page
    assert "APCER is the share of morphs that pass" in page


def test_the_datasheet_says_what_the_release_says_unless_the_host_knows_better(site, engine, host):
    sheet = Datasheet(
        sources="Our <b>volunteers</b>",
        licence="CC BY 4.0",
        methods=["landmark", "gan"],
        media=["printscan"],
        simulated_printers=["laser"],
    )
    Engine(site, engine.name, commitment=engine.offer.commitment, datasheet=sheet).take()
    host.change_benchmark(engine.name, title="R&D {50%}", licence="Research only", citation="Our paper")
    page = site.visitor().get(f"/benchmarks/{engine.name}/rules/").text
    shown = ["Our &lt;b&gt;volunteers", "Research only", "landmark, gan", "Printing and scanning (laser)", "Our paper"]
    assert [text for text in shown if text not in page] == []
    assert "CC BY" not in page
    bibtex = html.unescape(re.search(r"@misc.*?\n}", page, re.S)[0])
    assert r"R\&D \textbraceleft{}50\%\textbraceright{}" in bibtex
    assert engine.offer.commitment[:16] in bibtex
    assert f"/benchmarks/{engine.name}/" in bibtex
