import pytest

from tests.custody.lab import Lab, without_audits


@pytest.fixture(scope="module", autouse=True)
def empty_audits():
    with without_audits():
        yield


@pytest.fixture(scope="session")
def originals(tmp_path_factory):
    return tmp_path_factory.mktemp("custody")


@pytest.fixture
def first_build(originals):
    lab = Lab(originals)
    if not lab.root.exists():
        lab.build()
    return lab


@pytest.fixture
def lab(first_build, tmp_path):
    return first_build.copy_to(tmp_path)
