import re
import shutil
import socket
import sys

import httpx
import pytest

from morphset import Recipe
from morphset.hosting.demo import SMALL_RECIPE
from tests.helpers import run
from tests.hosting.helpers import Visitor, started

pytestmark = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")


# The whole demo takes two minutes of one core, and is run by benchmarks/hosting.py.
SHORT_DEMO = """
import shutil, sys
from morphset import Dataset
from morphset.cli.main import main
from morphset.hosting import demo

if __name__ == "__main__":
    built = Dataset.open(sys.argv.pop(1))
    demo.build = lambda table, out, recipe, report: Dataset.open(shutil.copytree(built.root, out))
    demo._BASELINES = {"smad": ["prnu"]}
    main()
"""


def test_the_demos_recipe_is_valid():
    assert Recipe.load(SMALL_RECIPE).splits.test > 0.5


def test_the_demo_starts_with_a_baseline_on_its_board_and_stops_cleanly(dataset, tmp_path):
    with started(
        "demo", tmp_path / "demo", "--port", 0, program=[sys.executable, "-c", SHORT_DEMO, dataset.root]
    ) as demo:
        printed = ""
        while "Ctrl-C" not in printed:
            line = demo.stdout.readline()
            assert line, printed
            printed += line
        host = Visitor(re.search(r"http://[\d.:]+", printed)[0])
        assert host.log_in("host", re.search(r"password: (\S+)", printed)[1]).url.path == "/entries/"
        assert "smad-field" in host.get("/").text
        assert [row["name"] for row in host.board("smad-field")["entries"]] == ["prnu"]
    assert demo.returncode == 0
    with pytest.raises(httpx.TransportError):
        host.get("/")


def test_a_port_in_use_is_reported_before_anything_is_built(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        message = run("host", "demo", tmp_path / "demo", "--port", taken.getsockname()[1], check=False)
    assert "is in use" in message
    assert not (tmp_path / "demo").exists()
