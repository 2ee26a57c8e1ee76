"""Detectors on a release, in a folder where a careless host keeps everything together."""

import shutil
import socket
import sys
import textwrap
import venv
from pathlib import Path

import numpy as np
import pytest
from onnx import TensorProto, helper, save_model

from morphset.detectors.runners import run_detector
from morphset.faces.decode import read_image
from morphset.sets.benchmark import Benchmark
from morphset.support.errors import MorphsetError

FIXTURE = Path(__file__).parents[2] / "fixtures/format-1"
pytestmark = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")


@pytest.fixture
def desk(tmp_path, monkeypatch):
    folder = shutil.copytree(FIXTURE, tmp_path / "desk")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def release(desk):
    benchmark = Benchmark.open(desk / "release", "smad-digital", key=desk / "release.key")
    return benchmark.with_tasks(benchmark.tasks[:2])


def write(path, source):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(textwrap.dedent(source).lstrip())
    Path(path).chmod(0o755)


def scores_of(detector, release, **options):
    scores = run_detector(detector, release, key=Path("release.key"), **options)
    assert not scores.remarks
    return scores.values.tolist()


def failure_of(source, release, **options):
    write("mine.py", source)
    return run_detector("python mine.py", release.with_tasks(release.tasks[:1]), **options).remarks[0]


@pytest.mark.parametrize("detector", ["./mine.py {image}", "python mine.py", "python -m mine", "mine.py:f", "mine:f"])
def test_an_ordinary_detector_works_beside_the_key(release, detector):
    write("helpers/scale.py", "FACTOR = 2")
    write("offset.py", "OFFSET = 3")
    write(
        "mine.py",
        """
        #!/usr/bin/env python3
        import numpy, offset
        from helpers.scale import FACTOR

        def f(image):
            open("scratch.txt", "w").write("a detector may write")
            return float(numpy.load("weights.npy")) * FACTOR + offset.OFFSET

        if __name__ == "__main__":
            print(f(None))
        """,
    )
    np.save("weights.npy", 5.0)
    assert scores_of(detector, release) == [13, 13]
    assert not Path("scratch.txt").exists()


def test_a_detector_in_a_project_finds_weights_by_a_relative_path(release):
    write("src/detect.sh", "cat src/half.txt > /dev/null && cat weights/model.pt")
    write("src/half.txt", "0.5")
    write("weights/model.pt", "0.75")
    assert scores_of("sh src/detect.sh", release) == [0.75, 0.75]


def test_a_built_program_elsewhere_finds_its_libraries_and_settings(release, tmp_path):
    write(tmp_path / "built/bin/detect", '#!/bin/sh\ncd "$(dirname "$0")/.." && cat lib/part config/threshold')
    write(tmp_path / "built/lib/part", "loaded\n")
    write(tmp_path / "built/config/threshold", "0.25")
    assert scores_of(f"{tmp_path}/built/bin/detect", release) == [0.25, 0.25]


def test_a_detector_runs_in_a_virtual_environment_of_its_own(release):
    venv.create(".venv", symlinks=True)
    write(next(Path(".venv/lib").glob("*/site-packages")) / "only_here.py", "SCORE = 0.125")
    write("mine.py", "import only_here\nprint(only_here.SCORE)")
    assert scores_of(".venv/bin/python mine.py", release) == [0.125, 0.125]


@pytest.mark.parametrize("detector", ["python spy.py release.key dataset release/truth.age", "spy.py:count"])
def test_the_hosts_data_is_invisible(desk, release, detector, tmp_path, monkeypatch):
    write(tmp_path / "home/notes.txt", "private")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("HOST_TOKEN", "private")
    write("old/copy-of-key.txt", (desk / "release.key").read_text())
    write("old/truth.json", '{"salt": "00"}')
    write("scores.csv", "task,score\n")
    write(".env", "private")
    shutil.copy(release.files(release.tasks[0])[0], "photo.png")
    Path("link").symlink_to(tmp_path / "home/notes.txt")
    hidden = ["release.key", "release", "dataset", "old/copy-of-key.txt", "old/truth.json", "scores.csv", ".env"]
    hidden += ["photo.png", "link", str(tmp_path / "home")]
    write(
        "spy.py",
        f"""
        import glob, os

        def count(image=None):
            found = [path for path in {hidden} if os.path.exists(path)]
            found += [name for name in os.environ if name == "HOST_TOKEN"]
            parent = open(f"/proc/{{os.getppid()}}/cmdline").read()
            sees_other_processes = len(glob.glob("/proc/[0-9]*")) > 2
            return len(found) + sees_other_processes + (not parent.split(chr(0))[0].endswith("bwrap"))

        if __name__ == "__main__":
            print(count())
        """,
    )
    assert scores_of(detector, release) == [0, 0]
    assert min(scores_of(detector, release, trust=True)) > len(hidden)


def test_a_detector_in_the_home_folder_sees_only_code_there(desk, release, monkeypatch):
    monkeypatch.setenv("HOME", str(desk))
    write("offset.py", "OFFSET = 3")
    Path("notes.txt").write_text("private")
    write("mine.py", "import os, offset\nprint(offset.OFFSET + os.path.exists('notes.txt'))")
    assert scores_of("python mine.py", release) == [3, 3]


def test_nothing_tells_where_the_image_came_from(release):
    name = Path(release.tasks[0].image).stem
    write("spy.sh", f"(echo $1; cat /proc/self/mountinfo /proc/1/cmdline) | grep -c {name[:8]}''{name[8:]} || true")
    assert scores_of("sh spy.sh", release) == [0, 0]


def test_there_is_no_network(release):
    with socket.create_server(("127.0.0.1", 0)) as server:
        write("mine.py", f"import socket\nprint(int(not socket.socket().connect_ex({server.getsockname()})))")
        assert scores_of("python mine.py", release) == [0, 0]
        assert scores_of("python mine.py", release, trust=True) == [1, 1]


def test_nothing_is_kept_between_attempts(release):
    write(
        "mine.py",
        """
        import os
        seen = []

        def f(image):
            marks = ["mark", "/tmp/mark", "/dev/shm/mark", os.path.expanduser("~/mark")]
            kept = len(seen) + sum(map(os.path.exists, marks))
            seen.append(image)
            for mark in marks:
                open(mark, "w").close()
            return kept
        """,
    )
    assert scores_of("mine.py:f", release) == [0, 0]


def test_the_detectors_own_files_cannot_be_changed(release):
    assert "Read-only file system" in failure_of("open(__file__, 'a')", release)


def test_memory_outside_any_process_is_refused(release):
    assert "Function not implemented" in failure_of("import os\nos.memfd_create('store')", release)


def test_the_time_limit_holds(release):
    assert "no answer in 0.3 s" in failure_of("while True: print('x' * 1000)", release, limit=0.3)


def test_the_memory_limit_counts_all_processes(release):
    source = "import os, time\nos.fork()\nheld = b'x' * (70 << 20)\ntime.sleep(20)"
    assert "more than 100 MB of memory" in failure_of(source, release, memory_mb=100)


def test_the_process_limit_holds(release):
    source = "import subprocess\n[p.wait() for p in [subprocess.Popen(['sleep', '20']) for _ in range(70)]]"
    assert "more than 64 processes" in failure_of(source, release)


def test_the_disk_limit_holds(release):
    source = "import os\nos.posix_fallocate(os.open('big', os.O_CREAT | os.O_WRONLY), 0, 600 << 20)"
    assert "No space left" in failure_of(source, release)


def test_an_onnx_file_runs_in_the_sandbox(release):
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, "height", "width"])
    score = helper.make_tensor_value_info("score", TensorProto.FLOAT, None)
    graph = helper.make_graph([helper.make_node("ReduceMean", ["image"], ["score"])], "mean", [image], [score])
    save_model(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), "model.onnx")
    means = [read_image(release.files(task)[0]).mean() / 255 for task in release.tasks]
    assert scores_of("model.onnx", release) == pytest.approx(means, abs=1e-3)


@pytest.mark.parametrize("detector", [f"{sys.executable} mine.py", "mine.py:f"])
def test_without_bubblewrap_nothing_runs(release, detector, monkeypatch, tmp_path):
    write("mine.py", "open('ran', 'w')")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(MorphsetError, match=r"apt install bubblewrap.*--trust"):
        run_detector(detector, release)
    assert not Path("ran").exists()


def test_a_sandbox_that_cannot_start_is_not_a_failure_of_the_detector(release, monkeypatch, tmp_path):
    write(tmp_path / "bin/bwrap", '#!/bin/sh\n[ "$1" = --version ] && echo 0.9 && exit\necho no namespaces >&2\nexit 1')
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:/usr/bin:/bin")
    with pytest.raises(MorphsetError, match=r"could not be set up.*no namespaces"):
        run_detector("echo 1", release)


def test_a_command_cannot_be_kept_alive_on_a_release(release):
    with pytest.raises(MorphsetError, match="--keep-alive needs --trust"):
        run_detector("cat", release, keep_alive=True)
