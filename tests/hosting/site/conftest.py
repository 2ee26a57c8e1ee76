import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.hosting.helpers import running_site


@contextmanager
def postgresql():
    """A server of our own, on a Unix socket only. It will not run as root."""
    installed = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), *filter(None, [shutil.which("initdb")])]
    if not installed:
        pytest.skip("PostgreSQL is not installed")
    programs = Path(installed[-1]).parent
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        call("initdb", "--username=morphset", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        call("pg_ctl", "start", "--log=log", "--options", f"-F -k {folder} -c listen_addresses=")
        try:
            yield f"postgresql://morphset@{quote(folder, safe='')}/postgres"
        finally:
            call("pg_ctl", "stop", "--mode=immediate")


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def site(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("host")
    if request.param == "sqlite":
        with running_site(root, "--no-approval", lease_seconds=1) as running:
            yield running
    else:
        with postgresql() as url, running_site(root, "--no-approval", "--database", url, lease_seconds=1) as running:
            yield running
        assert not (root / "site/site.sqlite3").exists()
