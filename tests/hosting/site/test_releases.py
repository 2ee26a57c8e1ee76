"""A benchmark's life on the site: its baselines, a new release, retiring and reopening."""

import pytest

from morphset.hosting.engine.client import LeaseLost
from morphset.hosting.messages import Baseline, Progress
from tests.hosting.helpers import Engine, names_on_board, published


def act_on(host, engine, action):
    host.admin_action("benchmark", action, host.admin_id("benchmark", engine.name))


def test_a_retired_benchmark_keeps_its_board_and_takes_nothing(engine, bob, host):
    published(bob, engine)
    bob.submit(engine.name)
    act_on(host, engine, "retire")
    assert engine.take() is None
    assert "is retired" in bob.upload(engine.name).text
    assert names_on_board(bob, engine) == ["entry"]


@pytest.mark.parametrize("how", ["action", "form"])
def test_reopening_takes_up_the_runs_that_retiring_cancelled(engine, bob, host, how):
    bob.send_form(f"{bob.submit(engine.name, b'deleted')}delete/")
    bob.submit(engine.name, b"kept")
    act_on(host, engine, "retire")
    if how == "action":
        act_on(host, engine, "reopen")
    else:
        host.change_benchmark(engine.name)
    assert engine.take().size == len(b"kept")
    assert engine.take() is None
    bob.submit(engine.name)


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


def test_a_replaced_release_stops_on_the_boards_of_other_engines_too(site, engine, ada):
    other = Engine(site, f"{engine.name}-other", commitment=engine.offer.commitment)
    other.take()
    ada.submit(other.name)
    running = other.take()
    new = Engine(site, engine.name, replaces=True)
    new.take()
    with pytest.raises(LeaseLost):
        other.send_progress(running, Progress())
    answer = other.claim(other.offers)
    assert answer.job is None
    assert "has replaced this release" in answer.notices[0]
    assert "has withdrawn" in ada.upload(other.name).text
    assert Engine(site, other.name, commitment=new.offer.commitment, replaces=True).take() is not None


def test_a_retired_board_outlasts_a_replacement_and_takes_the_new_release_when_reopened(site, engine, ada, host):
    published(ada, engine)
    act_on(host, engine, "retire")
    new = Engine(site, engine.name, replaces=True)
    assert new.claim(new.offers).notices == []
    assert names_on_board(ada, engine) == ["entry"]
    act_on(host, engine, "reopen")
    assert engine.claim(engine.offers).notices != []
    new.take()
    assert ada.board(engine.name)["release"] == new.offer.commitment


def test_another_release_does_not_replace_one_unasked(site, engine):
    other = Engine(site, engine.name)
    assert "--replace" in other.claim(other.offers).notices[0]


def test_a_deleted_baseline_comes_back_only_when_the_host_asks_again(site, engine, host):
    def asking(request):
        baselines = [Baseline(name="dfr", request=request)]
        return Engine(site, engine.name, commitment=engine.offer.commitment, baselines=baselines)

    first = asking("first")
    first.finish_next()
    assert asking("of another engine").take() is None
    (row,) = host.board(engine.name)["entries"]
    host.send_form(f"/admin/hosting/entry/{row['id']}/delete/", post="yes")
    assert first.take() is None
    assert asking("of another engine").take() is None
    assert names_on_board(host, engine) == []
    asking("second").finish_next()
    assert names_on_board(host, engine) == ["dfr"]
