import secrets

import pytest

from tests.hosting.helpers import Engine, postgresql, running_site


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def site(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("host")
    if request.param == "sqlite":
        with running_site(root, "--no-approval") as running:
            yield running
    else:
        with postgresql() as url, running_site(root, "--no-approval", "--database", url) as running:
            yield running
        assert not (root / "site/site.sqlite3").exists()


@pytest.fixture
def engine(site):
    """With a new benchmark of its own."""
    engine = Engine(site, f"b{secrets.token_hex(4)}")
    engine.take()
    return engine


@pytest.fixture
def ada(site):
    """The same entrant in many tests, whose uploads of the day are not held against her."""
    site.sql("UPDATE hosting_entry SET submitted = '2000-01-01 00:00:00'")
    return site.visitor("ada")


@pytest.fixture
def bob(site, ada):
    return site.visitor("bob")


@pytest.fixture
def host(site):
    return site.visitor("host")
