import os
import shlex
import sys

import numpy as np
import psutil
import pytest

from morphset.detectors.base import RunOptions
from morphset.detectors.load import load_detector
from morphset.detectors.runners.commands import split_command
from morphset.detectors.score import outcomes, score
from morphset.support.errors import MorphsetError
from tests.detectors.helpers import grey_benchmark, run_detector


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
    scores = run_detector("sh -c 'sleep 987.6 & wait'", smad, seconds=0.1)
    assert scores.causes == {"no answer in 0.1 s": 3}
    assert not [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", "987.6"]]


def test_a_failure_names_the_last_line_of_the_error(smad):
    scores = run_detector("sh -c 'echo no weights >&2; exit 3'", smad)
    assert scores.causes == {"exit status 3: no weights": 3}


def test_commands_work_without_process_groups(smad, monkeypatch):
    monkeypatch.delattr(os, "killpg")
    assert run_detector("sh -c 'echo 0.25'", smad).values.tolist() == [0.25] * 3
    assert np.isnan(run_detector("sh -c 'sleep 987.5 & wait'", smad, seconds=0.2).values).all()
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
    scores = run_detector(f"{tmp_path}/mine.py:score", smad, seconds=2)
    np.testing.assert_equal(scores.values, [10, np.nan, 30])
    assert cause in next(iter(scores.causes))


def test_a_function_that_cannot_be_loaded_stops_the_run(smad):
    with pytest.raises(MorphsetError, match=r"cannot be loaded: .*ModuleNotFoundError"):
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


def test_a_script_alone_is_run_by_its_interpreter(smad, tmp_path):
    (tmp_path / "my detector.py").write_text("import os, sys\nprint(os.path.getsize(sys.argv[1]))")
    sizes = [smad.files(task)[0].stat().st_size for task in smad.tasks]
    assert run_detector(tmp_path / "my detector.py", smad).values.tolist() == sizes


def test_a_function_of_one_image_is_not_given_the_probe(tmp_path):
    dmad = grey_benchmark(tmp_path, probe="morph-200.png")
    assert run_detector(lambda image: image.mean(), dmad).values.tolist() == [10, 20, 30]


def test_a_function_of_two_images_needs_a_probe(smad):
    with pytest.raises(MorphsetError, match="has no probes"):
        run_detector(lambda image, probe: 0, smad)


class NearestMean:
    def __init__(self):
        self.attacks = []

    def fit(self, images, labels, probes=None):
        self.attacks += [image.mean() for image, label in zip(images, labels, strict=True) if label]
        self.offset = probes[0].mean() if probes else 0

    def score(self, image):
        return self.offset + np.mean(self.attacks) - image.mean()


def test_an_object_learns_afresh_each_time(smad, tmp_path):
    mine = NearestMean()
    detector = load_detector(mine, "mine")
    assert (detector.learns, detector.pretrained) == (True, False)
    with_probes = detector.fit(grey_benchmark(tmp_path, probe="morph-200.png", greys=[100, 0]))
    assert score(detector.fit(smad), smad).values.tolist() == [10, 0, -10]
    assert score(with_probes, smad).values.tolist() == [290, 280, 270]
    assert mine.attacks == []
    with pytest.raises(MorphsetError, match="mine has to learn first"):
        score(detector, smad)


def test_one_score_for_every_task_is_remarked(smad):
    assert "every task the score 0.5" in run_detector(lambda image: 0.5, smad).remarks[0]
    assert run_detector(lambda image: image.mean(), smad).remarks == []


def test_a_stopped_run_goes_on_where_it_was(smad, tmp_path):
    seen = []

    def function(image):
        seen.append(image.mean())
        return image.mean() if image.mean() != 20 else np.nan

    def stop(stage, done, total):
        if done == 2:
            raise KeyboardInterrupt

    options = RunOptions(resume=tmp_path / "outcomes")
    with pytest.raises(KeyboardInterrupt):
        outcomes(load_detector(function), smad, options, stop)
    with options.resume.open("a") as file:
        file.write('["t10", 0.')
    score(load_detector(function), smad, options)
    scores = score(load_detector(function), smad, options)
    assert sorted(seen) == [10, 20, 30]
    np.testing.assert_equal(scores.values, [10, np.nan, 30])
    assert scores.causes == {"the score is nan": 1}
