"""A real site and real engines, used through Chromium."""

import shutil
import signal
import subprocess
import sys
import zipfile
from types import SimpleNamespace

import pytest

from morphset.hosting.engine.benchmarks import add_benchmarks
from morphset.hosting.folders import check_address
from morphset.support.errors import MorphsetError
from tests.helpers import run, wait_until
from tests.hosting.helpers import (
    OLD_HOST,
    PASSWORD,
    QUICK_ENTRY,
    Engine,
    empty_the_queue,
    id_of,
    published,
    running_site,
    scored,
    started,
    zipped,
)

RELEASE, KEY = OLD_HOST / "release", OLD_HOST / "release.key"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with running_site(tmp_path_factory.mktemp("host")) as site:
        run("host", "add", site.root, RELEASE, "--key", KEY, "--protocol", "smad-digital")
        yield site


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
    entrant.get_by_role("button", name="Register").dblclick()
    entrant.wait_for_selector("text=Welcome, ada")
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

    board = "/benchmarks/smad-digital/"
    for path in ("/", "/guide/", "/entries/", "/accounts/", f"{board}rules/", board):
        entrant.goto(path)
        assert_fits_and_shows_its_images(entrant)
    entrant.get_by_role("link", name="BPCER10", exact=True).click()
    entrant.get_by_label(f"Compare {name}").check()
    entrant.get_by_role("button", name="Compare the ticked entries").click()
    entrant.wait_for_selector("text=DET curves")
    assert_fits_and_shows_its_images(entrant)


def test_on_a_phone_the_subsets_keep_their_names_and_the_legend_its_lines(site, tabs):
    engine, host, page = Engine(site, "made-up"), site.visitor("host"), tabs.phone
    engine.take()
    entries = [published(host, engine, scored(n), name=f"{'A very long name ' * 3}{n}") for n in range(3)]
    compared = "/benchmarks/made-up/compare/?" + "&".join(f"entry={id_of(entry)}" for entry in entries)
    for path in (entries[0], compared):
        page.goto(path)
        assert_fits_and_shows_its_images(page)
        scrolled = page.evaluate(
            "(table => (table.scrollLeft = 1000, table.scrollLeft))(document.querySelector('.scroll'))"
        )
        assert scrolled == 0 or path == compared
        table, first_column = (page.locator(part).first.bounding_box() for part in (".scroll", ".scroll tbody th"))
        assert table["x"] <= first_column["x"] < first_column["x"] + first_column["width"] < table["x"] + table["width"]
    assert [line[-1] for line in page.locator(".key li").all_inner_texts()] == ["2", "1", "0"]
    assert "long name" not in host.get(page.get_attribute("figure img", "src")).text


def test_the_entry_of_a_killed_engine_is_finished_by_another_from_where_it_was(site):
    host = site.visitor("host")
    entry = host.submit("smad-digital", zipped({"run.sh": "sleep 0.2; wc -c < $1"}), name="survivor")
    unfinished = site.root / "engine/unfinished"

    def outcomes():
        return [line for file in unfinished.glob("*") for line in file.read_text().splitlines() if line]

    with started("engine", site.root, "--site", site.url) as engine:
        wait_until(lambda: len(outcomes()) >= 7)
        engine.send_signal(signal.SIGKILL)
    # Most attempts now seem to have taken 77 s, which the result shows only if they are not made again.
    (file,) = unfinished.iterdir()
    file.write_text("".join(f"{line.rpartition(',')[0]}, 77]\n" for line in outcomes()))
    site.let_leases_end()
    empty_the_queue(site)
    host.send_form(f"{entry}publish/", published="yes")
    assert [row["seconds"] for row in host.board("smad-digital")["entries"] if row["name"] == "survivor"] == [77]
    assert [*(site.root / "engine/work").iterdir(), *unfinished.iterdir()] == []


def test_after_a_withdrawal_the_host_replaces_the_release_and_runs_entries_again(site, sealed, resealed):
    host = site.visitor("host")
    for name in ("reissued", "also-reissued"):
        add_benchmarks(site.root / "engine", sealed.release, sealed.key, ["smad-digital"], name=name)
    empty_the_queue(site)
    entry = host.submit("reissued", QUICK_ENTRY)
    empty_the_queue(site)
    host.send_form(f"{entry}publish/", published="yes")
    people = host.board("reissued")["people"]

    run("host", "add", site.root, resealed.release, "--key", resealed.key, "--replace")
    assert [host.board(name)["people"] for name in ("reissued", "also-reissued")] == [people - 1] * 2
    assert "from an earlier release" in host.get(entry).text

    host.admin_action("benchmark", "run_outdated_entries_again", host.admin_id("benchmark", "reissued"))
    empty_the_queue(site)
    assert len(host.board("reissued")["entries"]) == 1


def test_the_site_holds_no_key_image_or_task_name(site):
    site.visitor("host").submit("smad-digital", QUICK_ENTRY)
    empty_the_queue(site)
    stored = b"".join(file.read_bytes() for file in (site.root / "site").rglob("*") if file.is_file())
    names = [file.stem for file in (RELEASE / "images").iterdir()]
    assert [text for text in ("AGE-SECRET-KEY", "\x89PNG\r\n", *names) if text.encode("latin-1") in stored] == []


def test_the_kit_of_a_public_release_writes_a_score_file(site, tmp_path):
    release = shutil.copytree(RELEASE, tmp_path / "public")
    description = release / "release.json"  # so few people give too small a public release
    description.write_text(description.read_text().replace('"hosted": true', '"hosted": false'))
    add_benchmarks(site.root / "engine", release, KEY, ["smad-digital"], name="public")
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
