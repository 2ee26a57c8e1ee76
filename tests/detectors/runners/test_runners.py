import os
import shlex
import sys

import numpy as np
import psutil
import pytest

from morphset.detectors.runners import run_detector
from morphset.detectors.runners.commands import split_command
from morphset.sets.benchmark import Benchmark
from morphset.sets.trial import Trial
from morphset.support.errors import MorphsetError
from tests.helpers import save

GREYS = [10, 20, 30]


def grey_benchmark(root, probe=""):
    for grey in (*GREYS, 200):
        save(np.full((8, 8, 3), grey, np.uint8), root / f"morph-{grey}.png")
    labels = ["morph", "bona_fide", "morph"]
    tasks = [
        Trial(task=f"t{grey}", image=f"morph-{grey}.png", probe=probe, label=label, species="", people=())
        for grey, label in zip(GREYS, labels, strict=True)
    ]
    return Benchmark(root, "dmad-grey" if probe else "smad-grey", "test", tasks)


@pytest.fixture
def smad(tmp_path):
    return grey_benchmark(tmp_path / "set")


def python_command(path, source):
    path.write_text(source)
    return shlex.join([sys.executable, str(path)])


def test_a_command_sees_only_opaque_paths_and_no_shell(smad, tmp_path):
    script = tmp_path / "my detector.sh"
    script.write_text(f'echo "$1" >> {tmp_path}/seen; echo working; wc -c < "$1"')
    scores = run_detector(f"sh {shlex.quote(str(script))} {{image}} ; touch {tmp_path}/shell", smad)
    assert scores.values.tolist() == [smad.files(task)[0].stat().st_size for task in smad.tasks]
    assert "morph" not in (tmp_path / "seen").read_text()
    assert not (tmp_path / "shell").exists()


def test_a_command_that_hangs_fails_and_is_ended(smad):
    scores = run_detector("sh -c 'sleep 987.6 & wait'", smad, limit=0.1)
    assert scores.remarks == ["3 tasks failed with no answer in 0.1 s"]
    assert not [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", "987.6"]]


def test_a_failure_names_the_last_line_of_the_error(smad):
    scores = run_detector("sh -c 'echo no weights >&2; exit 3'", smad)
    assert scores.remarks == ["3 tasks failed with exit status 3: no weights"]


def test_commands_work_without_process_groups(smad, monkeypatch):
    monkeypatch.delattr(os, "killpg")
    assert run_detector("sh -c 'echo 0.25'", smad).values.tolist() == [0.25] * 3
    assert np.isnan(run_detector("sh -c 'sleep 987.5 & wait'", smad, limit=0.2).values).all()
    assert not [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", "987.5"]]


def test_a_windows_command_keeps_its_backslashes():
    words = split_command(r'"C:\Program Files\d.exe" C:\Users\O' + "'Neil\\w.bin {image}", windows=True)
    assert words == [r"C:\Program Files\d.exe", "C:\\Users\\O'Neil\\w.bin", "{image}"]


def test_our_own_error_is_not_a_failure_of_the_detector(smad, monkeypatch):
    def disk_full(*arguments):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("shutil.copyfile", disk_full)
    with pytest.raises(OSError, match="No space"):
        run_detector("sh -c 'echo 1'", smad)


def test_a_damaged_image_is_not_a_failure_of_the_detector(smad):
    (smad.root / "morph-20.png").write_bytes(b"cut")
    with pytest.raises(MorphsetError, match=r"morph-20\.png"):
        run_detector(lambda image: 0.5, smad)


def test_a_function_gets_the_image_and_the_probe(tmp_path):
    (tmp_path / "mine.py").write_text("def gap(image, probe):\n    print('x')\n    return probe.mean() - image.mean()")
    dmad = grey_benchmark(tmp_path / "set", probe="morph-200.png")
    assert run_detector(f"{tmp_path}/mine.py:gap", dmad).values.tolist() == [190, 180, 170]


def test_a_function_is_loaded_once_on_a_set_of_ones_own(smad, tmp_path):
    (tmp_path / "mine.py").write_text("import os\ndef score(image):\n    return os.getpid()")
    assert len(set(run_detector(f"{tmp_path}/mine.py:score", smad).values)) == 1


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("while True: pass", "no answer in 2 s"),
        ("os._exit(7)", "exit status 7"),
        ("raise KeyError('<b>')", "KeyError: '<b>'"),
        ("return float('inf')", "the score is inf"),
    ],
)
def test_a_function_fails_only_the_task_on_which_it_goes_wrong(smad, tmp_path, fault, cause):
    source = f"import os\ndef score(image):\n    if image.mean() == 20:\n        {fault}\n    return image.mean()"
    (tmp_path / "mine.py").write_text(source)
    scores = run_detector(f"{tmp_path}/mine.py:score", smad, limit=2)
    np.testing.assert_equal(scores.values, [10, np.nan, 30])
    assert cause in scores.remarks[0]


def test_a_function_that_cannot_be_loaded_stops_the_run(smad):
    with pytest.raises(MorphsetError, match="cannot be loaded: ModuleNotFoundError"):
        run_detector("no_such_module:score", smad)


def test_a_command_can_be_kept_alive(smad, tmp_path):
    source = "import sys\nfor number, line in enumerate(sys.stdin):\n    print(number if number else 'failed')"
    scores = run_detector(python_command(tmp_path / "kept.py", source), smad, keep_alive=True)
    np.testing.assert_equal(np.sort(scores.values), [1, 2, np.nan])


def test_a_stray_line_cannot_shift_the_scores_of_a_kept_command(smad, tmp_path):
    source = "import sys\nprint('loaded version 2')\nfor line in sys.stdin:\n    print(0.5)"
    with pytest.raises(MorphsetError, match="not 'loaded version 2'"):
        run_detector(python_command(tmp_path / "kept.py", source), smad, keep_alive=True)


def test_an_unknown_detector_gets_the_choices(smad):
    with pytest.raises(MorphsetError, match=r"choose from: .*dfr"):
        run_detector("lbp", smad)


def test_a_probe_cannot_be_asked_for_where_there_is_none(smad):
    with pytest.raises(MorphsetError, match="has no probes"):
        run_detector("echo {probe}", smad)
