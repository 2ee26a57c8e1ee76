"""The real server on both databases. The tests play the engine, and each has a benchmark of its own."""

import csv
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from morphset.hosting.engine.client import LeaseLost, SiteClient
from morphset.hosting.messages import HandedBack, Progress, Rejected
from morphset.support.errors import MorphsetError
from tests.hosting.helpers import id_of, names_on_board, published, scored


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
    with ThreadPoolExecutor(6) as pool:
        jobs = list(filter(None, pool.map(lambda _: engine.take(), range(6))))
    assert len(jobs) == 3
    assert len({job.sha256 for job in jobs}) == 3


def test_the_entry_of_a_silent_engine_is_run_again_and_counted_once(site, engine, ada):
    entry = ada.submit(engine.name)
    first = engine.take()
    assert engine.take() is None
    site.let_leases_end()
    second = engine.take()
    with pytest.raises(LeaseLost):
        engine.send_outcome(first, scored())
    engine.send_outcome(second, scored())
    with pytest.raises(LeaseLost):
        engine.send_outcome(second, scored())
    ada.send_form(f"{entry}publish/", published="yes")
    assert names_on_board(ada, engine) == ["entry"]


def test_an_entry_that_keeps_bringing_engines_down_waits_for_the_host(site, engine, ada, host):
    entry = ada.submit(engine.name)
    for _ in range(5):
        engine.send_outcome(engine.take(), HandedBack(outcome="fault"))
        site.let_leases_end()
    assert engine.take() is None
    assert "could not finish" in ada.get(entry).text
    host.admin_action("entry", "run_again", id_of(entry))
    assert engine.take() is not None


def test_a_long_run_outlasts_any_number_of_restarts_while_it_gets_further(site, engine, ada):
    entry = ada.submit(engine.name)
    jobs = []
    for percent in range(5, 45, 5):
        jobs.append(engine.take())
        engine.send_progress(jobs[-1], Progress(stage="running", percent=percent))
        site.let_leases_end()
    assert len({job.run for job in jobs}) == 1
    assert "sealed data: 40%" in ada.get(entry).text


@pytest.mark.parametrize(("stage", "left"), [("checking", 3), ("running", 2)])
def test_deleting_a_running_entry_costs_quota_only_once_it_has_met_the_sealed_data(engine, ada, stage, left):
    entry = ada.submit(engine.name)
    engine.send_progress(engine.take(), Progress(stage=stage))
    ada.send_form(f"{entry}delete/")
    assert f"{left} this week" in ada.get(f"/benchmarks/{engine.name}/submit/").text


def test_a_double_click_on_delete_gets_the_same_answer_twice(engine, ada, bob):
    entry = ada.submit(engine.name)
    assert [ada.send_form(f"{entry}delete/").url.path for _ in range(2)] == ["/entries/", "/entries/"]
    assert bob.send_form(f"{entry}delete/").status_code == 404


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
        ({"name": "MBLBP"}, "one of the host&#x27;s baselines"),
        ({"name": "\uff44fr\u200b:dlib"}, "one of the host&#x27;s baselines"),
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


def test_an_engine_needs_a_token_that_the_host_can_revoke(site, engine, host):
    page = host.send_form("/admin/hosting/enginetoken/add/", name="spare").text
    spare = SiteClient(site.url, re.search(r"The token is (\S+)", page)[1])
    spare.claim(engine.offers)
    host.send_form(f"/admin/hosting/enginetoken/{host.admin_id('enginetoken', 'spare')}/delete/", post="yes")
    with pytest.raises(MorphsetError, match="does not know this engine's token"):
        spare.claim(engine.offers)
    assert host.post("/engine/claim", json={"offers": []}).status_code == 401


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
