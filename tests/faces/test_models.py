import bz2
import os
import re
import socket
import subprocess
import sys
import threading
import time
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from morphset.faces.downloads import HubFile
from morphset.faces.models import MODELS, Model, fetch
from morphset.support.errors import MorphsetError
from morphset.support.files import sha256_bytes

WEIGHTS = b"weights" * 1000
COMMIT = "c" * 40


class Flaky(SimpleHTTPRequestHandler):
    """It also answers as the hub does. The first requests for the server's `failing` paths get a 503."""

    def send_head(self):
        self.server.asked.append(self.path)
        if self.server.failing.get(self.path):
            self.server.failing[self.path] -= 1
            return self.send_error(503)
        return super().send_head()

    def end_headers(self):
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", '"weights"')
        super().end_headers()


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    with HTTPServer(("127.0.0.1", 0), partial(Flaky, directory=tmp_path)) as server:
        server.asked, server.failing = [], {}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def maker(server, tmp_path):
    (tmp_path / "plain.dat").write_bytes(WEIGHTS)
    (tmp_path / "packed.dat.bz2").write_bytes(bz2.compress(WEIGHTS))
    (tmp_path / "cut.dat.bz2").write_bytes(bz2.compress(WEIGHTS)[:-9])
    (tmp_path / "other.dat").write_bytes(b"other")
    return lambda name: Model("model.dat", sha256_bytes(WEIGHTS), f"http://127.0.0.1:{server.server_port}/{name}", "")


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


PACKAGED = Model("first.dat", sha256_bytes(WEIGHTS), "weights==1.0", "")


def test_a_download_is_tried_again(server, maker, tmp_path):
    server.failing["/plain.dat"] = 2
    assert fetch(maker("plain.dat"), tmp_path / "models").read_bytes() == WEIGHTS


@pytest.mark.parametrize("path", ["/simple/weights/", "/simple/weights/weights-1.0-py3-none-any.whl"])
def test_a_package_is_tried_again(server, index, path, tmp_path):
    server.failing[path] = 2
    assert fetch(PACKAGED, tmp_path / "models").read_bytes() == WEIGHTS


def test_an_index_that_fails_is_not_said_to_lack_the_package(server, index, tmp_path):
    server.failing["/simple/weights/"] = 99
    with pytest.raises(MorphsetError, match="answered 503"):
        fetch(PACKAGED, tmp_path / "models")


def test_a_mirror_on_plain_http_is_used(server, index, tmp_path, monkeypatch):
    """By a name, since loopback addresses are trusted anyway."""
    look_up = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *rest, **options: look_up("127.0.0.1", *rest, **options))
    monkeypatch.setenv("PIP_INDEX_URL", f"http://lab:word@mirror.test:{server.server_port}/simple")
    assert fetch(PACKAGED, tmp_path / "models").read_bytes() == WEIGHTS


def test_the_hubs_mirror_offline_mode_and_cache_are_honoured(server, tmp_path):
    """In other processes, since the hub's client reads its settings when it is imported."""
    path = f"/lab/net/resolve/{COMMIT}/net.onnx"
    (tmp_path / path[1:]).parent.mkdir(parents=True)
    (tmp_path / path[1:]).write_bytes(WEIGHTS)
    server.failing[path] = 1
    model = Model("model.dat", sha256_bytes(WEIGHTS), HubFile("lab/net", COMMIT, "net.onnx"), "")

    def fetched(folder, offline):
        code = f"from morphset.faces.models import *; fetch({model!r}, Path({str(tmp_path / folder)!r}))"
        settings = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HUB_OFFLINE": offline}
        env = os.environ | settings | {"HF_HOME": str(tmp_path / "hub"), "HF_HUB_CACHE": str(tmp_path / "hub/cache")}
        return subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True).stderr

    assert "HF_HUB_OFFLINE" in fetched("none", offline="1").splitlines()[-1]
    assert server.asked == []
    fetched("online", offline="0")
    server.asked.clear()
    fetched("cached", offline="1")
    assert [file.read_bytes() for file in tmp_path.glob("*/model.dat")] == [WEIGHTS, WEIGHTS]
    assert server.asked == []


def test_every_model_on_the_hub_is_pinned_to_a_commit():
    for model in MODELS.values():
        if isinstance(model.source, HubFile):
            assert re.fullmatch("[0-9a-f]{40}", model.source.revision)
        else:
            assert not re.search("huggingface|/main/|/master/|latest", model.source)
