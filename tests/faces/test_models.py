import bz2
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from morphset.faces.models import Model, fetch
from morphset.support.errors import MorphsetError
from morphset.support.files import sha256_bytes

WEIGHTS = b"weights" * 1000


@pytest.fixture
def maker(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "plain.dat").write_bytes(WEIGHTS)
    (tmp_path / "packed.dat.bz2").write_bytes(bz2.compress(WEIGHTS))
    (tmp_path / "other.dat").write_bytes(b"other")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield lambda name: Model(
            "model.dat", sha256_bytes(WEIGHTS), f"http://127.0.0.1:{server.server_port}/{name}", ""
        )
        server.shutdown()


@pytest.mark.parametrize("name", ["plain.dat", "packed.dat.bz2"])
def test_a_download_is_unpacked_and_checked(name, maker, tmp_path):
    assert fetch(maker(name), tmp_path / "models").read_bytes() == WEIGHTS


@pytest.mark.parametrize(("name", "cause"), [("other.dat", "wrong SHA-256"), ("absent.dat", "set MORPHSET_MODELS")])
def test_a_failed_download_keeps_nothing(name, cause, maker, tmp_path):
    with pytest.raises(MorphsetError, match=cause):
        fetch(maker(name), tmp_path / "models")
    assert not list(tmp_path.glob("models/*"))


def test_a_damaged_file_is_not_used(maker, tmp_path):
    (tmp_path / "model.dat").write_bytes(WEIGHTS[:-1])
    with pytest.raises(MorphsetError, match="damaged"):
        fetch(maker("plain.dat"), tmp_path)
