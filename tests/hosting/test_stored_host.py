"""A host's folder as version 0.2.0 stored it. Never regenerate the fixture."""

import json
import subprocess
import sys

from tests.helpers import run
from tests.hosting.helpers import OLD_HOST, PASSWORD, empty_the_queue, serving


def test_its_accounts_results_queue_and_engine_all_go_on(old_host):
    stored = json.loads((OLD_HOST / "board.json").read_text())["entries"]
    with serving(old_host) as site:
        ada = site.visitor()
        assert "waiting" in ada.log_in("ada", PASSWORD).text
        rows = ada.board("smad-digital")["entries"]
        assert [(row["id"], row["rates"]["eer"]) for row in rows] == [
            (one["id"], one["rates"]["eer"]) for one in stored
        ]
        assert [row["rank"] for row in rows] == [1, 2]
        for part in ("", "det.svg", "thresholds.svg", "scores.svg"):
            ada.get(f"/entries/{rows[0]['id']}/{part}").raise_for_status()
        assert "19 in all" in ada.get("/benchmarks/smad-digital/submit/").text

        empty_the_queue(site)
        assert ada.board("smad-digital")["entries"] == rows
        assert [row["name"] for row in ada.board("dmad-digital")["entries"]] == ["matcher"]
        assert ada.get("/entries/").text.count(">Scored<") == 2
        assert "landmark" in ada.get("/benchmarks/dmad-digital/rules/").text


def test_a_replacement_that_the_site_refuses_fails_and_leaves_the_engine_as_it_was(old_host, sealed):
    settings = old_host / "engine/settings.json"
    before = settings.read_bytes()
    run("host", "add", old_host, sealed.release, "--key", sealed.key, "--replace")
    settings.write_bytes(before)  # as another engine's folder is, which was not told
    listed = run("host", "list", old_host)
    assert listed.count(f"folder: {old_host}/release") == listed.count("its board shows the release") == 2
    message = run(
        "host", "add", old_host, old_host / "release", "--key", old_host / "release.key", "--replace", check=False
    )
    assert "the site has replaced this release" in message
    assert settings.read_bytes() == before


def test_the_migrations_describe_the_models(old_host):
    check = (
        "import pathlib, sys; from morphset.hosting.site import startup; "
        "startup.start_django(pathlib.Path(sys.argv[1])); "
        "startup.call_command('makemigrations', check=True, dry_run=True, skip_checks=True)"
    )
    subprocess.run([sys.executable, "-c", check, old_host / "site"], check=True)
