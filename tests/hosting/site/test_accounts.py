"""Accounts: registering, approval, logging in, changing and closing."""

import secrets
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from tests.helpers import run
from tests.hosting.helpers import PASSWORD, id_of, names_on_board, published


@pytest.fixture
def name():
    return f"user{secrets.token_hex(4)}"


def test_a_double_click_on_register_makes_one_account_and_logs_in(site, name):
    with ThreadPoolExecutor(2) as pool:
        answers = list(pool.map(lambda _: site.visitor().register(name), range(2)))
    assert [answer.url.path for answer in answers] == ["/entries/", "/entries/"]
    assert site.sql(f"SELECT count(*) FROM auth_user WHERE username = '{name}'") == [(1,)]


def test_a_second_click_whose_form_has_gone_stale_leads_to_the_entries(ada):
    assert ada.post("/accounts/register/", data={"csrfmiddlewaretoken": "x" * 64}).url.path == "/entries/"


def test_registering_a_taken_name_does_not_open_its_account(site, ada):
    stranger = site.visitor()
    passwords = {"password1": "another pass phrase", "password2": "another pass phrase"}
    answer = stranger.send_form("/accounts/register/", username="ada", email="someone@example.org", **passwords)
    assert "already exists" in answer.text
    assert stranger.get("/accounts/").url.path == "/accounts/login/"


def test_an_entrant_sees_changes_and_closes_their_account(site, engine, name):
    entrant = site.visitor(name)
    entry = published(entrant, engine)
    page = entrant.send_form("/accounts/", email="new@example.org", affiliation="A new lab").text
    assert name in page
    assert "new@example.org" in page
    assert entrant.board(engine.name)["entries"][0]["affiliation"] == "A new lab"
    assert "A new lab" in entrant.get(f"/benchmarks/{engine.name}/").text

    assert "not your password" in entrant.send_form("/accounts/close/", password="wrong").text
    assert "have been deleted" in entrant.send_form("/accounts/close/", password=PASSWORD).text
    assert names_on_board(entrant, engine) == []
    assert not (site.root / "site/entries" / id_of(entry).replace("-", "")).exists()
    assert site.sql(f"SELECT count(*) FROM auth_user WHERE username = '{name}'") == [(0,)]


def test_the_host_cannot_close_their_own_account(site, host):
    assert host.send_form("/accounts/close/", password=site.password).status_code == 403


@pytest.fixture
def approval(site):
    site.sql("UPDATE hosting_configuration SET require_approval = true")
    yield
    site.sql("UPDATE hosting_configuration SET require_approval = false")


def test_an_account_added_by_the_host_or_without_its_entrant_row_can_be_approved(site, engine, host, approval, name):
    host.send_form("/admin/auth/user/add/", username=name, password1=PASSWORD, password2=PASSWORD)
    entrant = site.visitor()
    entrant.log_in(name, PASSWORD)
    for _ in range(2):
        assert "has to approve" in entrant.upload(engine.name).text
        assert "waiting for your approval" in host.get("/").text
        host.admin_action("entrant", "approve", host.admin_id("entrant", name))
        entrant.submit(engine.name)
        host.send_form(f"/admin/hosting/entrant/{host.admin_id('entrant', name)}/delete/", post="yes")


def test_tries_during_a_lock_out_do_not_lengthen_it(site, name):
    site.visitor(name)
    guesser = site.visitor()
    for number in range(5):
        guesser.headers["X-Forwarded-For"] = f"192.0.2.{number}"
        guesser.log_in(name, "wrong")
    almost_over = datetime.now(UTC) - timedelta(minutes=10)
    site.sql(f"UPDATE axes_accessattempt SET attempt_time = '{almost_over:%Y-%m-%d %H:%M:%S}'")
    times = f"SELECT attempt_time FROM axes_accessattempt WHERE username = '{name}'"
    before = site.sql(times)
    assert [guesser.log_in(name, password).status_code for password in ("wrong", PASSWORD)] == [429, 429]
    assert site.sql(times) == before

    password = run("host", "password", site.root, name).split()[-1]
    assert guesser.log_in(name, password).url.path == "/entries/"
