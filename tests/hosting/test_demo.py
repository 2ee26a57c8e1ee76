import re
import shutil
import socket

import httpx
import pytest

from tests.helpers import run
from tests.hosting.helpers import Visitor, started

pytestmark = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")


def test_the_demo_starts_with_baselines_on_its_boards_and_stops_cleanly(tmp_path):
    with started("demo", tmp_path / "demo", "--port", 0) as demo:
        printed = ""
        while "Ctrl-C" not in printed:
            line = demo.stdout.readline()
            assert line, printed
            printed += line
        host = Visitor(re.search(r"http://[\d.:]+", printed)[0])
        assert host.log_in("host", re.search(r"password: (\S+)", printed)[1]).url.path == "/entries/"
        for benchmark in ("smad-digital", "dmad-digital"):
            assert benchmark in host.get("/").text
            assert len(host.board(benchmark)["entries"]) >= 2
    assert demo.returncode == 0
    with pytest.raises(httpx.TransportError):
        host.get("/")


def test_a_port_in_use_is_reported_before_anything_is_built(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        message = run("host", "demo", tmp_path / "demo", "--port", taken.getsockname()[1], check=False)
    assert "is in use" in message
    assert not (tmp_path / "demo").exists()
