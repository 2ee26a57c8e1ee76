"""`host backup` and `host restore`, on both databases."""

import shutil
import zipfile
from contextlib import nullcontext

import pytest

from morphset.hosting.backup import restore
from morphset.support.errors import MorphsetError
from tests.helpers import run
from tests.hosting.helpers import PASSWORD, Engine, names_on_board, new_site, postgresql, published, serving


@pytest.mark.parametrize("database", [nullcontext, postgresql], ids=["sqlite", "postgresql"])
def test_a_restore_after_a_crash_brings_back_the_backup_and_nothing_later(database, tmp_path):
    root, backup = tmp_path / "host", tmp_path / "backup.zip"
    with database() as url:
        new_site(root, "--no-approval", "--database", url or "")
        with serving(root) as site:
            engine = Engine(site, "board")
            ada = site.visitor("ada")
            engine.take()
            published(ada, engine, name="before")
            ada.submit("board", b"waiting")
            run("host", "backup", root, backup)
            engine.finish_next()
            # SQLite keeps its write-ahead file for as long as any connection is open, as one is at a crash.
            with site.connected() as reader:
                reader.execute("SELECT count(*) FROM hosting_entry").fetchall()
                published(ada, engine, name="after")
                with pytest.raises(MorphsetError, match="stop it first"):
                    restore(root, backup)
                site.server.kill()
                site.server.wait()
                crashed = shutil.copytree(root, tmp_path / "crashed")
        assert url or (crashed / "site/site.sqlite3-wal").stat().st_size > 0
        assert backup.stat().st_mode & 0o077 == 0

        aside = restore(crashed, backup)
        assert len(list((aside / "entries").iterdir())) == 3
        with serving(crashed) as site:
            ada = site.visitor()
            assert ada.log_in("ada", PASSWORD).url.path == "/entries/"
            assert names_on_board(ada, engine) == ["before"]
            engine = Engine(site, "board", commitment=engine.offer.commitment)
            engine.download(engine.take(), tmp_path / "upload")
            assert (tmp_path / "upload").read_bytes() == b"waiting"


def test_a_site_without_its_database_does_not_start_and_a_backup_restores_a_lost_folder(old_host, tmp_path):
    run("host", "backup", old_host, tmp_path / "backup.zip")
    assert not [name for name in zipfile.ZipFile(tmp_path / "backup.zip").namelist() if "release" in name]
    (old_host / "site/site.sqlite3").unlink()
    assert "site.sqlite3 is missing or empty" in run("host", "serve", old_host, "--port", 0, check=False)
    assert not (old_host / "site/site.sqlite3").exists()

    run("host", "restore", tmp_path / "new", tmp_path / "backup.zip")
    assert (tmp_path / "new/engine/settings.json").is_file()
    assert (tmp_path / "new/site").stat().st_mode & 0o077 == 0
    assert "smad-digital" in run("host", "list", tmp_path / "new")


@pytest.mark.parametrize("damage", ["cut short", "another zip"])
def test_a_bad_backup_changes_nothing(old_host, tmp_path, damage):
    backup = tmp_path / "backup.zip"
    with zipfile.ZipFile(backup, "w") as archive:
        archive.writestr("site/settings.json", "{}")
    if damage == "cut short":
        backup.write_bytes(backup.read_bytes()[:-20])
    before = sorted(old_host.rglob("*"))
    with pytest.raises(MorphsetError, match="not made by `morphset host backup`"):
        restore(old_host, backup)
    assert sorted(old_host.rglob("*")) == before
