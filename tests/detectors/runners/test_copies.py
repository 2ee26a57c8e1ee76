"""A function in the sandbox is loaded once, and still cannot remember an earlier attempt."""

import shutil
import textwrap

import numpy as np
import pytest

from tests.detectors.helpers import grey_benchmark, run_detector

pytestmark = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")
GREYS = [10, 20, 30]


@pytest.fixture
def run(tmp_path):
    """run(source): the scores, and how often the function was loaded."""
    release = grey_benchmark(tmp_path / "release", origin="release")

    def run(source, test=release, workers=1, **options):
        (tmp_path / "mine").mkdir(exist_ok=True)
        header = "import ctypes, mmap, os, resource, signal, sys, threading, time\nprint('loading')\n"
        (tmp_path / "mine/mine.py").write_text(header + textwrap.dedent(source))
        log = []
        scores = run_detector(f"{tmp_path}/mine/mine.py:score", test, log=log.append, workers=workers, **options)
        return scores.values.tolist(), "".join(log).count("loading")

    return run


def test_it_is_loaded_once_for_each_core(run, tmp_path):
    greys = list(range(10, 130, 10))
    release = grey_benchmark(tmp_path / "larger", greys=greys, origin="release")
    assert run("def score(image): return image.mean()", release, workers=2) == (greys, 2)


def test_each_copy_starts_with_the_memory_and_the_files_of_the_load(run):
    source = """
        seen = []
        os.mkdir("/tmp/unpacked")
        with open("/tmp/unpacked/count", "w") as file:
            file.write("7")

        def score(image):
            marks = ["mark", "/mark", "/tmp/mark", "/dev/shm/mark", os.path.expanduser("~/mark")]
            kept = len(seen) + sum(map(os.path.exists, marks)) + (os.stat("/tmp").st_mtime == 1)
            count = int(open("/tmp/unpacked/count").read())
            helpers = sum(name.isdigit() for name in os.listdir("/proc")) - 3
            seen.append(image)
            for mark in [*marks[1:], "/tmp/unpacked/count"]:
                open(mark, "w").write("100")
            os.utime("/tmp", (1, 1))
            if not os.fork():
                os.setsid()
                time.sleep(60)
            return count + kept + helpers
        """
    assert run(source) == ([7, 7, 7], 1)


WAYS_TO_REMEMBER = {
    "shared memory": """
        shared = mmap.mmap(-1, 1)
        def score(image):
            shared[0] += 1
            return shared[0] - 1
        """,
    "an open file": """
        file = open("/tmp/notes", "ab", buffering=0)
        def score(image):
            return file.tell() + file.write(b"x") - 1
        """,
    "a place in its own source": """
        file = os.open(__file__, os.O_RDONLY)
        def score(image):
            return os.lseek(file, 1, os.SEEK_CUR) - 1
        """,
    "a pipe": """
        reading, writing = os.pipe2(os.O_NONBLOCK)
        def score(image):
            os.write(writing, b"x")
            held = os.read(reading, 100)
            return os.write(writing, held) - 1
        """,
    "the template's limits": """
        template = os.getpid()
        resource.setrlimit(resource.RLIMIT_NOFILE, (900, 900))
        def score(image):
            soft, hard = resource.prlimit(template, resource.RLIMIT_NOFILE)
            resource.prlimit(template, resource.RLIMIT_NOFILE, (soft - 1, hard))
            return 900 - soft
        """,
    "a thread of the template": """
        template, seen = os.getpid(), set()
        def watch():
            while True:
                seen.update(os.listdir("/attempt") if os.path.exists("/attempt") else [])
                time.sleep(0.005)
        threading.Thread(target=watch, daemon=True).start()
        def score(image):
            if os.getpid() != template:  # it is not forked if the thread was caught with the folder open
                os.kill(template, signal.SIGCONT)
                time.sleep(0.1)
                os.kill(template, signal.SIGSTOP)
            return len(seen)
        """,
    "a closed connection": """
        import socket
        def score(image):
            lingering = len(open("/proc/net/tcp").readlines()) - 1
            with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()):
                server.accept()[0].close()
            return lingering
        """,
    "a helper process": """
        if not os.fork():
            time.sleep(60)
        def score(image):
            return 0
        """,
    "not forking": """
        seen = []
        os.fork = lambda: 0
        def score(image):
            seen.append(image)
            return len(seen) - 1
        """,
}


@pytest.mark.parametrize("way", WAYS_TO_REMEMBER)
def test_one_that_could_remember_is_loaded_for_each_attempt(run, way, monkeypatch):
    monkeypatch.setattr("morphset.detectors.sandbox.template._SETTLING_SECONDS", 2)
    scores, loads = run(WAYS_TO_REMEMBER[way])
    assert scores == [0, 0, 0]
    assert loads >= 6


def test_one_that_needs_the_threads_of_its_load_still_works(run):
    source = """
        from concurrent.futures import ThreadPoolExecutor
        threads = ThreadPoolExecutor(1)
        threads.submit(int).result()
        def score(image):
            return threads.submit(image.mean).result(timeout=0.5)
        """
    assert run(source)[0] == GREYS


@pytest.mark.parametrize("fault", ["raise KeyError", "os._exit(3)", "time.sleep(60)"])
def test_a_copy_fails_only_its_own_task(run, fault):
    source = f"def score(image):\n    if image.mean() == 20:\n        {fault}\n    return image.mean()"
    np.testing.assert_equal(run(source, seconds=1.5)[0], [10, np.nan, 30])
