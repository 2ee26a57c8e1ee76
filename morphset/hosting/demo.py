"""A whole site and engine on loopback, with benchmarks of the synthetic people."""

import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from morphset.api.build import build
from morphset.detectors.sandbox.bubblewrap import find_bubblewrap
from morphset.hosting import setup
from morphset.hosting.engine.benchmarks import add_benchmarks
from morphset.hosting.engine.loop import open_engine
from morphset.hosting.folders import engine_folder, has_settings, site_folder
from morphset.hosting.site.server import listening_socket
from morphset.pipelines.demo import SAMPLE
from morphset.pipelines.recipe import Recipe
from morphset.sets.open import open_set
from morphset.sets.release import is_release
from morphset.sharing.seal import seal
from morphset.support.errors import MorphsetError
from morphset.support.folders import make_private
from morphset.support.progress import Report

_MARK = "demo.txt"
_BASELINES = {"smad": ["mblbp", "sse"], "dmad": ["dfr", "fade", "wl"]}
SMALL_RECIPE = {
    "splits": {"train": 0.375, "dev": 0, "test": 0.625},
    "morphing": {"methods": ["landmark", "opencv"]},
    "retouch": {"keep_unretouched": False},
    "images": {"size": [413, 531]},
    "chip": {"profile": "bsi-5.2.1", "format": "jpeg"},
    "printscan": {"profiles": []},
    "gates": {"captures": 2},
}
_INTRODUCTION = (
    "This is a demonstration. Its sixteen people are synthetic, and far too few to rank detectors. "
    "Register, download a starter kit and submit it to see an entry go through."
)


def free_port(port: int) -> int:
    """Tried before the build, so that a port in use is reported at once. For 0, the system picks one."""
    with listening_socket(port) as trial:
        return trial.getsockname()[1]


def prepare_demo(root: Path, url: str, report: Report) -> str:
    """Returns the host's password. What an earlier run has made is kept."""
    find_bubblewrap()
    if root.exists() and not (root / _MARK).is_file() and (not root.is_dir() or any(root.iterdir())):
        raise MorphsetError(f"{root} already exists and is not a demo; choose a new folder.")
    (make_private(root) / _MARK).write_text("`morphset host demo` made this folder. It is safe to delete.\n")
    if not has_settings(engine_folder(root)):
        setup.init(root, url, title="morphset demo", require_approval=False, introduction=_INTRODUCTION)
    engine = engine_folder(root)
    dataset = engine / "dataset"
    release = engine / "release"
    key = engine / "release.key"
    if not is_release(release):
        recipe = {"about": Recipe.load(SAMPLE / "recipe.toml").about.model_dump(), **SMALL_RECIPE}
        seal(build(SAMPLE / "subjects.csv", dataset, recipe, report=report), release, key, hosted=True)
    headline = open_set(release).default_protocols()
    for task, baselines in _BASELINES.items():
        protocol = next(name for name in headline if name.startswith(task))
        setup.tell_site(
            root, add_benchmarks(engine, release, key, [protocol], baselines=baselines, train=dataset).offers
        )
    return setup.new_password(root, setup.HOST_ACCOUNT)


def run_demo(root: Path, port: int, on_ready: Callable[[], None], say: Callable[[str], None]) -> None:
    """The engine runs here and the site in a process of its own, which is never told where the key is."""
    with site_process(root, port), open_engine(engine_folder(root), f"http://127.0.0.1:{port}", say) as engine:
        engine.run_until_idle()
        on_ready()
        engine.run_forever()


@contextmanager
def site_process(root: Path, port: int) -> Iterator[None]:
    command = [sys.executable, "-m", "morphset", "host", "serve", str(site_folder(root).parent), "--port", str(port)]
    site = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    try:
        while not _is_listening(port):
            if site.poll() is not None:
                raise MorphsetError("The site did not start; its message is above.")
            time.sleep(0.1)
        yield
    finally:
        site.terminate()
        try:
            site.wait(timeout=10)
        except subprocess.TimeoutExpired:
            site.kill()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
