"""The real server on both databases. The tests play the engine, and each has a benchmark of its own."""

import csv
import re
import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache

import numpy as np
import pytest

from morphset.evaluation.judge import judge
from morphset.evaluation.scores import Scores
from morphset.hosting.engine.client import LeaseLost, SiteClient
from morphset.hosting.engine.totals import rounds_of, totals_of
from morphset.hosting.messages import Claim, HandedBack, Offer, Progress, Rejected, Scored
from morphset.support.errors import MorphsetError
from tests.helpers import run, wait_until
from tests.hosting.helpers import PASSWORD, made_up_benchmark


@cache
def scored(separation=1.5, seed=0):
    benchmark = made_up_benchmark()
    result = judge(benchmark, [Scores("entry", np.random.default_rng(seed).normal(separation * benchmark.morph))])
    return Scored(log="private log", totals=totals_of(result, 0.25), rounds=rounds_of(result))


class Engine(SiteClient):
    def __init__(self, site, name, **changes):
        super().__init__(site.url, site.token)
        self.name = name
        described = {"protocol": "smad-digital", "hosted": True, "differential": False, "image_format": ".png"}
        described |= {"morphs": 40, "bona_fide": 40, "people": 40, "commitment": secrets.token_hex(32)}
        self.offers = Claim(offers=[Offer(name=name, **described | changes)])

    def take(self):
        return self.claim(self.offers).job

    def finish_next(self, outcome=None):
        self.send_outcome(wait_until(self.take), outcome or scored())


@pytest.fixture
def engine(site):
    engine = Engine(site, f"b{secrets.token_hex(4)}")
    engine.take()
    return engine


@pytest.fixture
def ada(site):
    return site.visitor("ada")


@pytest.fixture
def bob(site):
    return site.visitor("bob")


@pytest.fixture
def host(site):
    return site.visitor("host")


def published(visitor, engine, outcome=None, **fields):
    entry = visitor.submit(engine.name, **fields)
    engine.finish_next(outcome)
    visitor.send_form(f"{entry}publish/", published="yes")
    return entry


def names_on_board(visitor, engine, part="entries"):
    return [row["name"] for row in visitor.board(engine.name)[part]]


def test_an_entrant_follows_an_entry_through_the_queue(engine, ada, tmp_path):
    entries = [ada.submit(engine.name, content) for content in (b"first", b"second")]
    places = [int(re.search(r"Number (\d+) in the queue", ada.get(entry).text)[1]) for entry in entries]
    assert places[1] == places[0] + 1
    job = engine.take()
    engine.download(job, tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == b"first"
    engine.send_progress(job, Progress(stage="running", percent=35, log="hello\0"))
    assert "sealed data: 35%" in ada.get(f"{entries[0]}status/").text
    engine.send_outcome(job, scored())
    assert f"{100 * scored().totals.rates['eer'].value:.1f}%" in ada.get(entries[0]).text


def test_nobody_else_sees_or_changes_a_private_entry(site, engine, ada, bob):
    entry = ada.submit(engine.name, name="secret-name")
    engine.finish_next()
    compared = f"/benchmarks/{engine.name}/compare/%s?entry={entry.split('/')[2]}"
    pages = [entry + part for part in ("", "status/", "det.svg", "scores.svg", "thresholds.svg", "edit/", "delete/")]
    pages += [compared % "", compared % "det.svg"]
    assert {ada.get(page).status_code for page in pages} == {200}
    for other in (bob, site.visitor()):
        assert {other.get(page).status_code for page in pages} == {404}
        for action in ("publish/", "delete/", "run-again/", "edit/"):
            assert other.send_form(entry + action, published="yes", name="x").status_code == 404
        for page in ("", "board.csv", "board.json"):
            assert "secret-name" not in other.get(f"/benchmarks/{engine.name}/{page}").text


def test_publishing_shows_the_result_but_not_the_log(engine, ada, bob):
    entry = published(ada, engine)
    assert names_on_board(bob, engine) == ["entry"]
    assert "private log" not in bob.get(entry).text
    assert bob.get(f"{entry}status/").status_code == 404
    ada.send_form(f"{entry}publish/", published="no")
    assert names_on_board(bob, engine) == []


def test_the_board_ties_what_the_sample_cannot_separate(engine, bob):
    published(bob, engine, scored(0, seed=1), name="chance")
    published(bob, engine, scored(3.5, seed=2), name="good")
    published(bob, engine, scored(3.6, seed=3), name="also good")
    rows = bob.board(engine.name)["entries"]
    assert [(row["rank"], row["tied"]) for row in rows] == [(1, True), (1, True), (3, False)]
    assert [row["name"] for row in rows] == ["good", "also good", "chance"]
    assert [row["name"] for row in bob.board(engine.name, "bpcer10")["entries"]] == ["also good", "good", "chance"]
    assert {row["rank"] for row in bob.board(engine.name, "bpcer100")["entries"]} == {None}


def test_names_stay_text(engine, ada):
    name = "=1+<script>x</script>$\\frac$"
    entry = published(ada, engine, name=name, description="<script>y</script>")
    for page in ("/", f"/benchmarks/{engine.name}/", entry, f"{entry}det.svg", "/entries/"):
        assert "<script>" not in ada.get(page).raise_for_status().text
    (row,) = csv.DictReader(ada.get(f"/benchmarks/{engine.name}/board.csv").text.splitlines())
    assert row["name"] == f"'{name}"
    assert float(row["eer"]) == scored().totals.rates["eer"].value


def test_engines_that_race_get_different_entries(site, engine, bob):
    for content in (b"a", b"b", b"c"):
        bob.submit(engine.name, content)
    started = time.monotonic()
    with ThreadPoolExecutor(6) as pool:
        jobs = list(filter(None, pool.map(lambda _: engine.take(), range(6))))
    if time.monotonic() - started > 1:
        pytest.skip("the machine is so slow that a lease may have run out")
    assert len(jobs) == 3
    assert len({job.sha256 for job in jobs}) == 3


def test_the_entry_of_a_silent_engine_is_run_again_and_counted_once(engine, ada):
    entry = ada.submit(engine.name)
    first = engine.take()
    second = wait_until(engine.take)
    with pytest.raises(LeaseLost):
        engine.send_outcome(first, scored())
    engine.send_outcome(second, scored())
    with pytest.raises(LeaseLost):
        engine.send_outcome(second, scored())
    ada.send_form(f"{entry}publish/", published="yes")
    assert names_on_board(ada, engine) == ["entry"]


def test_an_entry_that_keeps_bringing_engines_down_waits_for_the_host(engine, ada, host):
    entry = ada.submit(engine.name)

    def is_set_aside():
        time.sleep(0.3)
        if job := engine.take():
            engine.send_outcome(job, HandedBack(outcome="fault"))
        return "could not finish" in ada.get(entry).text

    wait_until(is_set_aside)
    host.admin_action("entry", "run_again", entry.split("/")[2])
    assert engine.take() is not None


def test_uploads_that_arrive_together_keep_to_the_quota(engine, bob):
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda _: bob.upload(engine.name), range(6)))
    assert sorted(answer.status_code for answer in answers) == [200] * 3 + [403] * 3
    assert "You can submit again on" in bob.get(f"/benchmarks/{engine.name}/submit/").text


def test_a_rejected_entry_costs_no_quota_and_a_deleted_one_does(site, engine, ada, host):
    host.change_benchmark(engine.name, total_quota=1)
    rejected = ada.submit(engine.name)
    engine.finish_next(Rejected(log="", reason="It has no program."))
    assert "It has no program." in ada.get(rejected).text
    entry = published(ada, engine)
    ada.send_form(f"{entry}delete/")
    assert "whole quota" in ada.upload(engine.name).text
    stored = {file.name for file in (site.root / "site/entries").iterdir()}
    assert stored.isdisjoint(path.split("/")[2].replace("-", "") for path in (rejected, entry))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"content": bytes(1 << 20) + b"x"}, "over the limit of 1 MB"),
        ({"content": b""}, "file is empty"),
        ({"file": "model.pt"}, "must end in one of"),
        ({"file": "scores.csv"}, "takes no score files"),
        ({"name": "abc\u202edef"}, "without control characters"),
    ],
)
def test_a_bad_upload_gets_a_clear_message(engine, ada, host, fields, message):
    host.change_benchmark(engine.name, upload_mb=1)
    assert message in ada.upload(engine.name, **fields).text
    assert engine.take() is None


def test_the_host_hides_an_entry(engine, ada, bob, host):
    entry = published(ada, engine)
    host.admin_action("entry", "hide", entry.split("/")[2])
    ada.send_form(f"{entry}publish/", published="yes")
    assert names_on_board(bob, engine) == []
    assert bob.get(entry).status_code == 404


def test_a_retired_benchmark_keeps_its_board_and_takes_nothing(engine, bob, host):
    published(bob, engine)
    bob.submit(engine.name)
    host.admin_action("benchmark", "retire", host.admin_id("benchmark", engine.name))
    assert engine.take() is None
    assert "is retired" in bob.upload(engine.name).text
    assert names_on_board(bob, engine) == ["entry"]


def test_a_replaced_release_marks_results_and_ends_runs(site, engine, ada):
    entry = published(ada, engine)
    ada.submit(engine.name)
    running = engine.take()
    new_engine = Engine(site, engine.name, replaces=True)
    new_engine.finish_next()
    with pytest.raises(LeaseLost):
        engine.send_progress(running, Progress())
    assert names_on_board(ada, engine) == []
    assert names_on_board(ada, engine, "earlier_releases") == ["entry"]
    ada.send_form(f"{entry}run-again/")
    assert engine.take() is None
    new_engine.finish_next()
    assert names_on_board(ada, engine) == ["entry"]
    assert names_on_board(ada, engine, "earlier_releases") == []
    assert "cannot be run again" in ada.send_form(f"{entry}run-again/").text


def test_another_release_does_not_replace_one_unasked(site, engine):
    other = Engine(site, engine.name)
    assert "--replace" in other.claim(other.offers).notices[0]


def test_baselines_are_entered_once(site, ada):
    engine = Engine(site, "with-baselines", baselines=["dfr"])
    engine.finish_next()
    assert engine.take() is None
    assert names_on_board(ada, engine) == ["dfr"]


def test_an_engine_needs_a_token_that_the_host_can_revoke(site, engine, host):
    page = host.send_form("/admin/hosting/enginetoken/add/", name="spare").text
    spare = SiteClient(site.url, re.search(r"The token is (\S+)", page)[1])
    spare.claim(engine.offers)
    host.send_form(f"/admin/hosting/enginetoken/{host.admin_id('enginetoken', 'spare')}/delete/", post="yes")
    with pytest.raises(MorphsetError, match="does not know this engine's token"):
        spare.claim(engine.offers)
    assert host.post("/engine/claim", json={"offers": []}).status_code == 401


def test_logins_are_limited_until_the_host_gives_a_new_password(site):
    site.visitor("eve")
    guesser = site.visitor()
    for number in range(5):
        guesser.headers["X-Forwarded-For"] = f"192.0.2.{number}"
        guesser.log_in("eve", "wrong")
    assert guesser.log_in("eve", PASSWORD).status_code == 429
    password = run("host", "password", site.root, "eve").split()[-1]
    assert guesser.log_in("eve", password).url.path == "/entries/"


def test_an_entrant_cannot_open_the_hosts_pages(ada):
    assert ada.get("/admin/hosting/entry/").url.path == "/admin/login/"


def test_a_form_from_another_site_is_refused(engine, ada):
    assert ada.post(f"/benchmarks/{engine.name}/submit/", data={"name": "x"}).status_code == 403


@pytest.mark.parametrize(
    ("path", "status"),
    [("?sort=name", 400), ("?sort=%00", 400), ("compare/?entry=x", 404), ("compare/det.svg", 400), ("nothing/", 404)],
)
def test_a_bad_address_gets_our_error_page(engine, ada, path, status):
    answer = ada.get(f"/benchmarks/{engine.name}/{path}")
    assert answer.status_code == status
    assert "To the front page" in answer.text


def test_secrets_are_generated_and_private(site):
    for part in ("site", "engine"):
        assert (site.root / part).stat().st_mode & 0o077 == 0
    for file in (site.root / "site").glob("*.*"):
        with suppress(FileNotFoundError):  # SQLite's log comes and goes
            assert site.token.encode() not in file.read_bytes()
