import bz2
import sys
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from morphset.faces.models import MODELS, Model, fetch
from morphset.support.errors import MorphsetError
from morphset.support.files import sha256_bytes

WEIGHTS = b"weights" * 1000


@pytest.fixture
def maker(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "plain.dat").write_bytes(WEIGHTS)
    (tmp_path / "packed.dat.bz2").write_bytes(bz2.compress(WEIGHTS))
    (tmp_path / "cut.dat.bz2").write_bytes(bz2.compress(WEIGHTS)[:-9])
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


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("other.dat", "wrong SHA-256"),
        ("absent.dat", "404.*set MORPHSET_MODELS"),
        ("cut.dat.bz2", "ended before"),
    ],
)
def test_a_failed_download_names_its_cause_and_keeps_nothing(name, cause, maker, tmp_path):
    with pytest.raises(MorphsetError, match=cause):
        fetch(maker(name), tmp_path / "models")
    assert not list(tmp_path.glob("models/*"))


def test_a_damaged_file_is_not_used(maker, tmp_path):
    (tmp_path / "model.dat").write_bytes(WEIGHTS[:-1])
    with pytest.raises(MorphsetError, match="damaged"):
        fetch(maker("plain.dat"), tmp_path)


@pytest.fixture
def index(maker, tmp_path, monkeypatch):
    """A package index with one wheel, in an environment that has no pip."""
    (tmp_path / "simple/weights").mkdir(parents=True)
    with zipfile.ZipFile(tmp_path / "simple/weights/weights-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("weights/first.bin", WEIGHTS)
        wheel.writestr("weights/second.bin", b"second")
    for name in ("UV_DEFAULT_INDEX", "UV_INDEX_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PIP_INDEX_URL", maker("simple").source)
    monkeypatch.setitem(sys.modules, "pip", None)
    monkeypatch.setattr(sys, "executable", "")


def test_all_models_of_a_package_come_from_one_download(index, tmp_path, monkeypatch):
    monkeypatch.setitem(MODELS, "second", Model("second.dat", sha256_bytes(b"second"), "weights==1.0", ""))
    first = Model("first.dat", sha256_bytes(WEIGHTS), "weights==1.0", "")
    assert fetch(first, tmp_path / "models").read_bytes() == WEIGHTS
    assert (tmp_path / "models/second.dat").read_bytes() == b"second"


def test_a_package_that_the_index_lacks_is_named(index, tmp_path):
    with pytest.raises(MorphsetError, match=r"weights==2\.0: the package index does not offer it"):
        fetch(Model("first.dat", sha256_bytes(WEIGHTS), "weights==2.0", ""), tmp_path / "models")
