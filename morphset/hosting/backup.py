"""A host's folder as one zip file, and back. It holds no release and no key."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
import zipfile
import zlib
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from morphset.hosting.folders import (
    SETTINGS,
    EngineSettings,
    SiteSettings,
    engine_folder,
    has_settings,
    read_settings,
    site_folder,
    write_settings,
)
from morphset.hosting.site.server import not_served
from morphset.hosting.site.startup import SQLITE, UPLOADS, postgresql_settings, start_django
from morphset.support.errors import MorphsetError
from morphset.support.files import private_partial
from morphset.support.folders import make_private

_DUMP = "postgresql.sql"
_DROP_OUR_TABLES = """
DO $$ DECLARE name text; BEGIN
    FOR name IN SELECT tablename FROM pg_tables
        WHERE schemaname = current_schema() AND tablename ~ '^(hosting|auth|django|axes)_'
    LOOP EXECUTE format('DROP TABLE %I CASCADE', name); END LOOP;
END $$
"""


def back_up(root: Path, target: Path) -> None:
    """Of the parts that are in this folder. It is safe while the site runs."""
    site = site_folder(root)
    engine = engine_folder(root)
    if target.exists():
        raise MorphsetError(f"{target} already exists; give each backup a new name.")
    if not has_settings(site) and not has_settings(engine):
        raise MorphsetError(f"{root} holds no site and no engine.")
    partial = private_partial(target)
    partial.parent.mkdir(parents=True, exist_ok=True)
    partial.touch(mode=0o600)
    try:
        with zipfile.ZipFile(partial, "w", strict_timestamps=False) as archive:
            if has_settings(site):
                _pack_site(site, archive)
            if has_settings(engine):
                archive.write(engine / SETTINGS, f"engine/{SETTINGS}")
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def restore(root: Path, backup: Path, database: str = "") -> Path | None:
    """Returns the folder in which the site's earlier files were set aside, if it had any.

    An engine's settings stay if it has them, since they may name a newer release than the backup's.
    """
    root.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".restoring-", dir=root) as scratch:
        _unpack(backup, Path(scratch))
        saved_site = site_folder(Path(scratch))
        saved_engine = engine_folder(Path(scratch))
        aside = _restore_site(saved_site, site_folder(root), database) if has_settings(saved_site) else None
        if has_settings(saved_engine) and not has_settings(engine_folder(root)):
            write_settings(engine_folder(root), read_settings(saved_engine, EngineSettings))
    return aside


def _pack_site(site: Path, archive: zipfile.ZipFile) -> None:
    """The database comes first, so that each entry in it has its file."""
    url = start_django(site).database
    with tempfile.TemporaryDirectory(dir=site) as scratch:
        copy = Path(scratch, _DUMP if url else SQLITE)
        if url:
            _dump(url, copy)
        else:
            with closing(sqlite3.connect(site / SQLITE)) as live, closing(sqlite3.connect(copy)) as saved:
                live.backup(saved)
        archive.write(copy, f"site/{copy.name}", zipfile.ZIP_DEFLATED)
    archive.write(site / SETTINGS, f"site/{SETTINGS}")
    for upload in sorted((site / UPLOADS).iterdir()):
        with suppress(FileNotFoundError):  # its entrant has just deleted it
            archive.write(upload, f"site/{UPLOADS}/{upload.name}")


def _unpack(backup: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(backup) as archive:
            names = set(archive.namelist())
            has_site = f"site/{SETTINGS}" in names and bool(names & {f"site/{SQLITE}", f"site/{_DUMP}"})
            if not has_site and names != {f"engine/{SETTINGS}"}:
                raise MorphsetError(f"{backup} was not made by `morphset host backup`.")
            archive.extractall(folder)
    except (zipfile.BadZipFile, EOFError, zlib.error) as error:
        raise MorphsetError(f"{backup} is damaged, or was not made by `morphset host backup`: {error}") from error


def _restore_site(saved: Path, site: Path, database: str) -> Path | None:
    settings = read_settings(saved, SiteSettings)
    if database and not settings.database:
        raise MorphsetError("That backup is of a site on SQLite, so it cannot go into a PostgreSQL database.")
    if settings.database and not database and has_settings(site):
        database = read_settings(site, SiteSettings).database
    settings = settings.model_copy(update={"database": database or settings.database})
    write_settings(saved, settings)
    with not_served(make_private(site)):
        aside = site / f"before-restore-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
        if settings.database:
            _load(settings.database, saved / _DUMP, aside)
        # SQLite would replay a leftover write-ahead file into the restored database, so that goes aside too.
        for name in (SQLITE, f"{SQLITE}-wal", f"{SQLITE}-shm", f"{SQLITE}-journal", UPLOADS, SETTINGS):
            if (site / name).exists():
                shutil.move(site / name, make_private(aside))
        # The database comes last, so a site whose restore was cut short does not start.
        for name in (SETTINGS, UPLOADS, SQLITE):
            if (saved / name).exists():
                shutil.move(saved / name, site)
    return aside if aside.exists() else None


def _dump(url: str, target: Path) -> None:
    _call_postgresql(url, "pg_dump", "--no-owner", "--no-privileges", f"--file={target}")


def _load(url: str, dump: Path, aside: Path) -> None:
    """In one transaction, after what the database holds now has been saved."""
    earlier = dump.with_name("earlier.sql")
    _dump(url, earlier)
    options = ["--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1"]
    _call_postgresql(url, "psql", *options, f"--command={_DROP_OUR_TABLES}", f"--file={dump}")
    shutil.move(earlier, make_private(aside) / _DUMP)


def _call_postgresql(url: str, program: str, *options: str) -> None:
    from psycopg.conninfo import make_conninfo

    if not shutil.which(program):
        raise MorphsetError(f"This needs PostgreSQL's program {program}, as from `apt install postgresql-client`.")
    parts = postgresql_settings(url)
    named = {"dbname": parts["NAME"], "user": parts["USER"], "host": parts["HOST"], "port": parts["PORT"]}
    place = make_conninfo(**{name: value for name, value in (named | parts.get("OPTIONS", {})).items() if value})
    # Other users of the machine can read a command line, but not the environment.
    environment = os.environ | ({"PGPASSWORD": parts["PASSWORD"]} if parts["PASSWORD"] else {})
    command = [program, "--no-password", f"--dbname={place}", *options]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if result.returncode:
        raise MorphsetError(f"{program} failed: {' '.join(result.stderr.split())}")
