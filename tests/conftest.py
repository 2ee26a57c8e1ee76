import importlib
import os
import random
import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock
from hypothesis import settings

import morphset
from tests.helpers import SAMPLE, SMALL, read_rows, require, write_rows

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

_DRAWS = random.Random()
_SECRET_DRAWERS = ("sharing.seal", "manifests.disguise")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    _DRAWS.seed(item.nodeid)


@pytest.fixture(scope="session", autouse=True)
def seeded_secrets():
    """A seal draws its tasks and names in secret. Here each test gets the same draws on every run."""
    seeded = SimpleNamespace(token_hex=lambda size: _DRAWS.randbytes(size).hex())
    with pytest.MonkeyPatch.context() as patch:
        for module in _SECRET_DRAWERS:
            patch.setattr(importlib.import_module(f"morphset.{module}"), "secrets", seeded)
        yield


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["MORPHSET_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["MORPHSET_STATE"] = str(tmp_path_factory.mktemp("state"))
    os.environ.pop("PREFECT_API_URL", None)


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(fixturedef, request):
    """A fixture that outlives a test has a state folder of its own too."""
    if fixturedef.scope == "function" or "tests" not in fixturedef.func.__module__:
        return (yield)
    with tempfile.TemporaryDirectory() as state, pytest.MonkeyPatch.context() as patch:
        patch.setenv("MORPHSET_STATE", state)
        return (yield)


@pytest.fixture(autouse=True)
def no_known_datasets(tmp_path_factory, monkeypatch):
    """What one test withdraws or hands out must not bind another test's copy of the dataset."""
    monkeypatch.setenv("MORPHSET_STATE", str(tmp_path_factory.mktemp("state")))


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    """All 16 synthetic people with made-up attributes, built once for all test processes. Copy it to change it.

    MORPHSET_TEST_BUILD names a folder that keeps the build between runs.
    """
    base = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        base = base.parent
    folder = Path(os.environ.get("MORPHSET_TEST_BUILD") or base / "built")
    recipe = SMALL | {
        "about": {"name": "sample", "licence": "CC0-1.0", "consent": "nobody real"},
        "morphing": {},
        "gates": {"mode": "always"},
        "field": {},
        "chip": {"profile": "bsi-5.2.1"},
        "printscan": {"profiles": ["photo-lab", "ferrara"]},
        "protocols": {"shared_demorphing": True},
        "splits": {"train": 0.5, "dev": 0.125, "test": 0.375},
    }
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "out/audit.html").exists():
            shutil.copytree(SAMPLE, folder / "photos", dirs_exist_ok=True)
            rows = [
                (row["subject"], row["path"], row["role"], "MF"[n % 2], 25 + n, "<script>alert(1)</script>")
                for row in read_rows(SAMPLE / "subjects.csv")
                for n in [int(row["subject"][1:])]
            ]
            table = write_rows(
                folder / "photos/subjects.csv", [("subject", "path", "role", "sex", "age", "site"), *rows]
            )
            morphset.build(table, folder / "out", recipe)
    return morphset.Dataset.open(folder / "out")


@pytest.fixture
def browser():
    from playwright.sync_api import sync_playwright

    chromium = require(shutil.which("chromium") or shutil.which("google-chrome"), "Chromium")
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)
