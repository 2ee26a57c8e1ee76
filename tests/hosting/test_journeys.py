"""A real site and real engines, used through Chromium."""

import shutil
import signal
import subprocess
import sys
import zipfile
from types import SimpleNamespace

import pytest

import morphset
from morphset.hosting.engine.benchmarks import add_benchmarks
from morphset.hosting.engine.loop import open_engine
from morphset.hosting.folders import check_address
from morphset.pipelines.withdrawal import withdraw
from morphset.sharing.seal import seal
from morphset.support.errors import MorphsetError
from tests.helpers import run, wait_until
from tests.hosting.helpers import PASSWORD, running_site, started, zipped

QUICK_ENTRY = zipped({"run.sh": "wc -c < $1"})


@pytest.fixture(scope="module")
def site(sealed, tmp_path_factory):
    with running_site(tmp_path_factory.mktemp("host")) as site:
        run("host", "add", site.root, sealed.release, "--key", sealed.key, "--protocol", "smad-digital")
        yield site


def empty_the_queue(site):
    with open_engine(site.root / "engine", site.url, print) as engine:
        engine.run_until_idle()


@pytest.fixture
def tabs(browser, site):
    """Two visitors, one on a phone. Any request to another address, or any error in a page, fails the test."""
    faults = []

    def tab(width):
        page = browser.new_page(base_url=site.url, viewport={"width": width, "height": 800})
        page.set_default_timeout(120_000)
        page.on("request", lambda request: request.url.startswith(site.url) or faults.append(request.url))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", faults.append)
        return page

    yield SimpleNamespace(phone=tab(360), desktop=tab(1280))
    assert faults == []


def assert_fits_and_shows_its_images(page):
    page.wait_for_load_state()
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


def test_from_registering_to_the_board(site, tabs):
    entrant, host = tabs.phone, tabs.desktop
    entrant.goto("/")
    entrant.get_by_role("link", name="Register").click()
    fields = {"username": "ada", "email": "ada@example.org", "password1": PASSWORD, "password2": PASSWORD}
    for name, value in fields.items():
        entrant.fill(f"[name={name}]", value)
    entrant.get_by_role("button", name="Register").click()
    entrant.goto("/benchmarks/smad-digital/submit/")
    assert "has to approve your account" in entrant.inner_text("main")

    host.goto("/accounts/login/")
    host.get_by_label("User name").fill("host")
    host.get_by_label("Password").fill(site.password)
    host.get_by_role("button", name="Log in").click()
    host.get_by_role("link", name="1 account is waiting").click()
    host.check("[name=_selected_action]")
    host.select_option("[name=action]", "approve")
    host.click("[name=index]")
    host.wait_for_selector("text=Approved: 1")

    entrant.reload()
    with entrant.expect_download() as download:
        entrant.get_by_role("link", name="Download the starter kit").click()
    kit = {"name": "kit.zip", "mimeType": "application/zip", "buffer": download.value.path().read_bytes()}
    name = "<img src=x>" + "W" * 49
    entrant.get_by_label("Name").fill(name)
    entrant.get_by_label("File").set_input_files(kit)
    entrant.get_by_role("button", name="Submit the entry").click()
    entrant.wait_for_selector("text=Number 1 in the queue")
    empty_the_queue(site)
    entrant.get_by_role("button", name="Publish on the board").click()
    entrant.wait_for_selector("text=The entry is published")
    assert_fits_and_shows_its_images(entrant)
    assert entrant.locator("figure").count() == 3
    assert "Score 0." in entrant.text_content("pre")

    for path in ("/", "/guide/", "/entries/", "/benchmarks/smad-digital/rules/", "/benchmarks/smad-digital/"):
        entrant.goto(path)
        assert_fits_and_shows_its_images(entrant)
    entrant.get_by_role("link", name="BPCER10", exact=True).click()
    entrant.get_by_label(f"Compare {name}").check()
    entrant.get_by_role("button", name="Compare the ticked entries").click()
    entrant.wait_for_selector("text=DET curves")
    assert_fits_and_shows_its_images(entrant)


def test_the_entry_of_a_killed_engine_is_run_by_another(site):
    host = site.visitor("host")
    entry = host.submit("smad-digital", zipped({"run.sh": "sleep 0.1; wc -c < $1"}), name="survivor")
    with started("engine", site.root, "--site", site.url) as engine:
        wait_until(lambda: "Running on the sealed data" in host.get(f"{entry}status/").text)
        engine.send_signal(signal.SIGKILL)
    with open_engine(site.root / "engine", site.url, print) as other:
        wait_until(other.run_one)
    host.send_form(f"{entry}publish/", published="yes")
    assert [row["name"] for row in host.board("smad-digital")["entries"]].count("survivor") == 1
    assert list((site.root / "engine/work").iterdir()) == []


def test_after_a_withdrawal_the_host_replaces_the_release_and_runs_entries_again(site, sealed, tmp_path):
    host, engine = site.visitor("host"), site.root / "engine"
    add_benchmarks(engine, sealed.release, sealed.key, ["smad-digital"], name="reissued")
    empty_the_queue(site)
    entry = host.submit("reissued", QUICK_ENTRY)
    empty_the_queue(site)
    host.send_form(f"{entry}publish/", published="yes")
    people = host.board("reissued")["people"]

    dataset = morphset.Dataset.open(shutil.copytree(sealed.dataset, tmp_path / "dataset"))
    withdraw(dataset.root, next(record.holder for record in dataset if record.split == "test"))
    seal(morphset.Dataset.open(dataset.root), tmp_path / "second", sealed.key, hosted=True)
    add_benchmarks(engine, tmp_path / "second", sealed.key, ["smad-digital"], name="reissued", replace=True)
    empty_the_queue(site)
    assert host.board("reissued")["people"] == people - 1
    assert "from an earlier release" in host.get(entry).text

    host.admin_action("benchmark", "run_outdated_entries_again", host.admin_id("benchmark", "reissued"))
    empty_the_queue(site)
    assert len(host.board("reissued")["entries"]) == 1


def test_the_site_holds_no_key_image_or_task_name(site, sealed):
    site.visitor("host").submit("smad-digital", QUICK_ENTRY)
    empty_the_queue(site)
    stored = b"".join(file.read_bytes() for file in (site.root / "site").rglob("*") if file.is_file())
    names = [file.stem for file in (sealed.release / "images").iterdir()]
    assert [text for text in ("AGE-SECRET-KEY", "\x89PNG", *names) if text.encode("latin-1") in stored] == []


def test_the_kit_of_a_public_release_writes_a_score_file(site, sealed, tmp_path):
    release = shutil.copytree(sealed.release, tmp_path / "public")
    description = release / "release.json"  # so few people give too small a public release
    description.write_text(description.read_text().replace('"hosted": true', '"hosted": false'))
    add_benchmarks(site.root / "engine", release, sealed.key, ["smad-digital"], name="public")
    empty_the_queue(site)
    host = site.visitor("host")
    (tmp_path / "kit.zip").write_bytes(host.get("/benchmarks/public/starter-kit.zip").content)
    zipfile.ZipFile(tmp_path / "kit.zip").extractall(tmp_path)
    scores = subprocess.check_output(
        [sys.executable, tmp_path / "starter-kit/score_release.py", release, "smad-digital"]
    )
    entry = host.submit("public", scores, "scores.csv")
    empty_the_queue(site)
    assert "Publish on the board" in host.get(entry).text


def test_behind_a_proxy_cookies_are_secure_and_visitors_are_told_apart(tmp_path):
    with running_site(tmp_path, "--url", "https://morph.example.org") as site:
        page = site.visitor().get("/accounts/login/", headers={"Host": "morph.example.org"})
        assert "Secure" in page.headers["Set-Cookie"]
        assert "max-age" in page.headers["Strict-Transport-Security"]
        assert site.visitor().get("/", headers={"Host": "other.example.org"}).status_code == 400

        def log_in(address, password):
            token = page.cookies["csrftoken"]
            headers = {
                "Origin": "https://morph.example.org",
                "X-Forwarded-For": address,
                "Cookie": f"csrftoken={token}",
            }
            form = {"csrfmiddlewaretoken": token, "username": "host", "password": password}
            return site.visitor().post("/accounts/login/", data=form, headers=headers, follow_redirects=False)

        assert [log_in("192.0.2.1", "wrong").status_code for _ in range(5)][-1] == 429
        assert log_in("192.0.2.2", site.password).status_code == 302


@pytest.mark.parametrize("address", ["http://morph.example.org", "morph.example.org", "https://example.org/morph"])
def test_an_unsafe_or_partial_address_is_refused(address):
    with pytest.raises(MorphsetError, match="https://"):
        check_address(address)


def test_a_database_that_cannot_be_reached_leaves_nothing_behind(tmp_path):
    url = f"postgresql://user:hidden@/name?host={tmp_path}/no-socket"
    message = run("host", "init", tmp_path / "host", "--database", url, check=False)
    assert "The database cannot be used" in message
    assert "hidden" not in message
    assert not (tmp_path / "host/site").exists()
