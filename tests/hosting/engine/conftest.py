import shutil

import pytest

from morphset.hosting.engine.benchmarks import add_benchmarks
from tests.helpers import require
from tests.hosting.helpers import OLD_HOST, held_benchmark, new_engine


@pytest.fixture(scope="session")
def small_host(tmp_path_factory):
    """An engine with a release of twelve small images, on which an entry is judged in a second or two."""
    require(shutil.which("bwrap"), "bubblewrap")
    root = tmp_path_factory.mktemp("small")
    add_benchmarks(new_engine(root), OLD_HOST / "release", OLD_HOST / "release.key")
    return root


@pytest.fixture
def smad(small_host):
    return held_benchmark(small_host, "smad-digital")


@pytest.fixture
def dmad(small_host):
    return held_benchmark(small_host, "dmad-digital")
