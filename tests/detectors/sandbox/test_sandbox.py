"""Detectors on a release. The host keeps it on a desk with its key and dataset, and the detector in `mine`."""

import os
import shutil
import socket
import sys
import textwrap
import venv
from pathlib import Path

import numpy as np
import pytest

from morphset.detectors.base import DetectorRejected
from morphset.detectors.load import load_detector
from morphset.faces.decode import read_image
from morphset.sets.benchmark import Benchmark
from morphset.support.errors import MorphsetError
from tests.detectors.helpers import brightness_network, prnu_of_version_2, run_detector

FIXTURE = Path(__file__).parents[2] / "fixtures/format-1"
pytestmark = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")


@pytest.fixture
def desk(tmp_path, monkeypatch):
    folder = shutil.copytree(FIXTURE, tmp_path / "desk")
    (folder / "mine").mkdir()
    monkeypatch.chdir(folder / "mine")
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
    scores = run_detector(detector, release, secrets=[release.root.with_name("release.key")], **options)
    assert not scores.causes
    return scores.values.tolist()


def failure_of(source, release, **options):
    write("mine.py", source)
    with pytest.raises(DetectorRejected, match="on a synthetic image") as rejection:
        run_detector("python mine.py", release, **options)
    return str(rejection.value)


@pytest.mark.parametrize("detector", ["./mine.py {image}", "python mine.py", "python -m mine", "mine.py:f", "mine:f"])
def test_an_ordinary_detector_works(release, detector):
    write("helpers/scale.py", "FACTOR = 2")
    write("offset.py", "OFFSET = 3")
    write(
        "mine.py",
        """
        #!/usr/bin/env python3
        import numpy, offset
        from helpers.scale import FACTOR

        def f(image):
            open("/tmp/scratch.txt", "w").write("a detector may write")
            return float(numpy.load("weights.npy")) * FACTOR + offset.OFFSET

        if __name__ == "__main__":
            print(f(None))
        """,
    )
    np.save("weights.npy", 5.0)
    assert scores_of(detector, release) == [13, 13]


@pytest.mark.parametrize("weights", ["weights/model.pth.tar", ".hidden/table.csv", "template.png"])
def test_nothing_in_its_project_is_hidden_from_it(release, weights):
    write("src/detect.sh", f"cat {weights} || echo 0.5")
    write(weights, "0.75")
    assert scores_of("sh src/detect.sh", release) == [0.75, 0.75]


def test_a_folder_above_the_scripts_own_has_to_be_named(release):
    write("model/detect.sh", 'cat "weights/model" || echo 0.5')
    write("weights/model", "0.75")
    with pytest.raises(MorphsetError, match=r"seems to read weights.*detector_folder="):
        scores_of("sh model/detect.sh", release)
    assert scores_of("sh model/detect.sh", release, folder=Path()) == [0.75, 0.75]


def test_a_link_that_would_dangle_is_refused(release, tmp_path):
    write(tmp_path / "elsewhere/model", "0.75")
    Path("model").symlink_to(tmp_path / "elsewhere/model")
    write("detect.sh", "cat model || echo 0.5")
    with pytest.raises(MorphsetError, match="model is a link to"):
        scores_of("sh detect.sh", release)


@pytest.mark.parametrize(
    ("leave", "named"),
    [
        (lambda desk, test: shutil.copy(desk / "release.key", "notes.bak"), "the key .*notes.bak"),
        (lambda desk, test: shutil.copytree(desk / "release", "old/copy"), "a release in .*old/copy"),
        (lambda desk, test: shutil.copy(desk / "dataset/manifest.jsonl", "m"), "a dataset's records"),
        (lambda desk, test: write("truth.json", '{"salt": "00"}'), "truth.json"),
        (lambda desk, test: write("labels.txt", f"{test.tasks[1].task} 1"), "labels.txt, which names tasks"),
        (lambda desk, test: shutil.copy(test.files(test.tasks[0])[0], "w.bin"), "w.bin, which is an image"),
    ],
    ids=["key", "release", "manifest", "truth", "labels", "image"],
)
@pytest.mark.parametrize("detector", ["sh detect.sh", "mine.py:f"])
def test_it_does_not_start_with_a_secret_in_its_folder(desk, release, detector, leave, named):
    write("detect.sh", "echo 1")
    write("mine.py", "f = len")
    leave(desk, release)
    with pytest.raises(MorphsetError, match=named):
        scores_of(detector, release)


@pytest.mark.parametrize(
    "detector", ["sh ../detect.sh", "sh detect.sh ../release.key", "sh detect.sh --data=../release"]
)
def test_it_does_not_start_beside_the_release_or_with_its_path(release, detector):
    write("detect.sh", "echo 1")
    write("../detect.sh", "echo 1")
    with pytest.raises(MorphsetError, match="belongs to the test"):
        scores_of(detector, release)


def test_the_home_folder_is_not_a_detectors_own(release, monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    write("detect.sh", "echo 1")
    with pytest.raises(MorphsetError, match="among other things"):
        scores_of("sh detect.sh", release)


def test_a_built_program_elsewhere_finds_its_libraries_and_settings(release, tmp_path):
    write(tmp_path / "built/bin/detect", '#!/bin/sh\ncd "$(dirname "$0")/.." && cat lib/part config/threshold')
    write(tmp_path / "built/lib/part", "loaded\n")
    write(tmp_path / "built/config/threshold", "0.25")
    assert scores_of(f"{tmp_path}/built/bin/detect", release) == [0.25, 0.25]


def test_a_detector_runs_in_a_virtual_environment_of_its_own(release):
    venv.create(".venv", symlinks=True)
    write(next(Path(".venv/lib").glob("*/site-packages")) / "only_here.py", "SCORE = 0.125")
    write("mine.py", "import only_here\nprint(only_here.SCORE)")
    write("run.sh", ". .venv/bin/activate && python mine.py")
    assert scores_of(".venv/bin/python mine.py", release) == [0.125, 0.125]
    assert scores_of("sh run.sh", release) == [0.125, 0.125]


@pytest.mark.parametrize("detector", ["python mine/spy.py", "mine/spy.py:count"])
def test_the_hosts_data_is_invisible(desk, release, detector, tmp_path, monkeypatch):
    monkeypatch.chdir(desk)
    write(tmp_path / "home/notes.txt", "private")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("HOST_TOKEN", "private")
    write("labels.txt", "private")
    hidden = [str(desk / name) for name in ("release.key", "release", "dataset", "labels.txt", "../home")]
    write(
        "mine/spy.py",
        f"""
        import glob, os

        def count(image=None):
            found = [path for path in {hidden} if os.path.exists(path)]
            found += [name for name in os.environ if name == "HOST_TOKEN"]
            parent = open(f"/proc/{{os.getppid()}}/cmdline").read()
            sees_other_processes = len(glob.glob("/proc/[0-9]*")) > 3
            return len(found) + sees_other_processes + (not parent.split(chr(0))[0].endswith("bwrap"))

        if __name__ == "__main__":
            print(count())
        """,
    )
    assert scores_of(detector, release) == [0, 0]
    assert min(scores_of(detector, release, trust=True)) > len(hidden)


def test_nothing_tells_where_the_image_came_from(release):
    name = Path(release.tasks[0].image).stem
    write("spy.sh", f"(echo $1; cat /proc/self/mountinfo /proc/1/cmdline) | grep -c {name[:12]}''{name[12:]} || true")
    assert scores_of("sh spy.sh", release) == [0, 0]


def test_a_saved_baseline_keeps_to_the_limits_whatever_its_name(release):
    prnu_of_version_2("model.onnx")
    assert scores_of("model.onnx", release) == pytest.approx(scores_of("model.onnx", release, trust=True))
    with pytest.raises(DetectorRejected, match="more than 64 MB"):
        scores_of("model.onnx", release, memory_mb=64)


def test_a_network_inside_a_fusion_keeps_to_the_limits(release, desk):
    train = Benchmark.open(desk / "release", "smad-digital", key=desk / "release.key")
    fusion = load_detector(f"fusion:{brightness_network('model.onnx')}").fit(train, dev=train)
    fusion.save(Path("fusion.npz"))
    for detector in (fusion, "fusion.npz"):
        with pytest.raises(DetectorRejected, match="more than 64 MB"):
            scores_of(detector, release, memory_mb=64)


def test_a_setuid_bubblewrap_is_not_given_the_options_that_it_refuses(release, monkeypatch, tmp_path):
    """It is a script here, on which the bit has no effect. The limits that those options set still hold."""
    script = '#!/bin/bash\n[ "$1" = --args ] && ! grep -qaE -e "--(size|disable-userns)" /dev/fd/$2 || [ $# = 1 ]'
    write(tmp_path / "bin/bwrap", f'{script} && exec {shutil.which("bwrap")} "$@"')
    (tmp_path / "bin/bwrap").chmod(0o4700)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    assert scores_of("sh -c 'unshare --user true; echo $?'", release) == [1, 1]
    source = "import os, time\nos.posix_fallocate(os.open('/tmp/big', os.O_CREAT | os.O_WRONLY), 0, 520 << 20)"
    assert "wrote more than 512 MB" in failure_of(f"{source}\ntime.sleep(20)", release)


def test_there_is_no_network(release):
    with socket.create_server(("127.0.0.1", 0)) as server:
        write("mine.py", f"import socket\nprint(int(not socket.socket().connect_ex({server.getsockname()})))")
        assert scores_of("python mine.py", release) == [0, 0]
        assert scores_of("python mine.py", release, trust=True) == [1, 1]


def test_the_detectors_own_files_cannot_be_changed(release):
    assert "Read-only file system" in failure_of("open(__file__, 'a')", release)


def test_memory_outside_any_process_is_refused(release):
    assert "Function not implemented" in failure_of("import os\nos.memfd_create('store')", release)


def test_the_time_limit_holds(release):
    assert "no answer in 0.3 s" in failure_of("while True: print('x' * 1000)", release, seconds=0.3)


def test_the_memory_limit_counts_all_processes(release):
    source = "import os, time\nos.fork()\nheld = b'x' * (70 << 20)\ntime.sleep(20)"
    assert "more than 100 MB of memory" in failure_of(source, release, memory_mb=100)


def test_the_process_limit_holds(release):
    source = "import subprocess\n[p.wait() for p in [subprocess.Popen(['sleep', '20']) for _ in range(70)]]"
    assert "more than 64 processes" in failure_of(source, release)


def test_the_disk_limit_holds(release):
    source = "import os\nos.posix_fallocate(os.open('/tmp/big', os.O_CREAT | os.O_WRONLY), 0, 600 << 20)"
    assert "No space left" in failure_of(source, release)


def test_an_onnx_file_runs_in_the_sandbox(release):
    brightness_network("model.onnx")
    means = [read_image(release.files(task)[0]).mean() / 255 for task in release.tasks]
    assert scores_of("model.onnx", release) == pytest.approx(means, abs=1e-3)


@pytest.mark.parametrize("detector", [f"{sys.executable} mine.py", "mine.py:f"])
def test_without_bubblewrap_nothing_runs(release, detector, monkeypatch, tmp_path):
    write("mine.py", "open('ran', 'w')")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(MorphsetError, match=r"apt install bubblewrap.*trust=True"):
        run_detector(detector, release)
    assert not Path("ran").exists()


def test_a_sandbox_that_cannot_start_is_not_a_failure_of_the_detector(release, monkeypatch, tmp_path):
    write(tmp_path / "bin/bwrap", '#!/bin/sh\n[ "$1" = --version ] && echo 0.9 && exit\necho no namespaces >&2\nexit 1')
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:/usr/bin:/bin")
    with pytest.raises(MorphsetError, match=r"could not be set up.*no namespaces"):
        run_detector("echo 1", release)


def test_a_command_cannot_be_kept_alive_on_a_release(release):
    with pytest.raises(MorphsetError, match="`keep_alive=True` needs `trust=True`"):
        run_detector("cat", release, keep_alive=True)
