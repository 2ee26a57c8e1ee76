import os
import subprocess
import sys

import cv2
import pytest

import morphset
from morphset.morphers.base import Request
from morphset.pipelines.explain import explain
from morphset.pipelines.single_image import blend_faces
from morphset.postprocess.retouch.steps import STEPS
from morphset.rendering.frame import DEFAULT_SIZE, frame_for
from morphset.support.privacy import TELEMETRY_OFF
from tests.helpers import SAMPLE, face, photo, run


def modules_after(code):
    script = f"import sys\ntry:\n    {code}\nexcept SystemExit:\n    pass\nprint(*sys.modules)"
    return set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.splitlines()[-1].split()
    )


def test_help_loads_nothing_heavy():
    loaded = modules_after("from morphset.cli.main import app; app(['--help'])")
    assert "typer" in loaded
    assert not {"numpy", "cv2", "pydantic", "prefect"} & loaded


def test_one_morph_needs_no_prefect(tmp_path):
    words = ["morph", str(photo(1)), str(photo(2)), "-o", str(tmp_path / "m.png"), "--alpha", "0.3", "--no-retouch"]
    assert not {"prefect", "torch"} & modules_after(f"from morphset.cli.main import app; app({words})")
    assert (
        cv2.imread(str(tmp_path / "m.png"))[..., ::-1] == morphset.morph(face(1), face(2), 0.3, retouch=False)
    ).all()


def test_explain_writes_the_picture_of_the_stages(tmp_path):
    run("morph", photo(1), photo(2), "-o", tmp_path / "m.png", "--explain")
    blend = blend_faces(face(1), face(2), "landmark", Request(frame_for(DEFAULT_SIZE), shape=0.5, texture=0.5))
    assert (cv2.imread(str(tmp_path / "m.png"))[..., ::-1] == explain(blend, face(2), STEPS)).all()


def test_telemetry_is_off_whatever_the_environment_said():
    code = f"import morphset, os; print(all(os.environ[k] == v for k, v in {TELEMETRY_OFF}.items()))"
    env = os.environ | dict.fromkeys(TELEMETRY_OFF, "on")
    assert subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True).stdout == "True\n"


@pytest.mark.parametrize(
    ("hook", "words", "fix"),
    [
        ("sys.modules['torch'] = None", ["--recipe", "sotamd"], 'pip install ".[gan]"'),
        ("sys.modules['distributed'] = None", ["--scheduler", "tcp://127.0.0.1:1"], 'pip install ".[dask]"'),
        ("sys.path.insert(0, 'no-gl')", [], "apt-get install libgl1"),
    ],
    ids=["gan", "dask", "libGL"],
)
def test_something_missing_gets_one_line_with_the_fix_before_any_work(hook, words, fix, tmp_path):
    (tmp_path / "no-gl").mkdir()
    (tmp_path / "no-gl/cv2.py").write_text("raise ImportError('libGL.so.1: cannot open shared object file')")
    command = [sys.executable, "-c", f"import sys; {hook}; from morphset.cli.main import main; main()"]
    result = subprocess.run(
        [*command, "build", SAMPLE / "subjects.csv", "-o", "out", *words], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 1
    assert fix in result.stderr
    assert result.stderr.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_models_lists_what_is_there_and_what_is_not(tmp_path):
    assert "missing" not in run("models").split("gan-synthesis")[0]
    assert "present" not in run("models", env=os.environ | {"MORPHSET_MODELS": str(tmp_path)})


def test_the_demo_builds_a_sound_dataset(tmp_path):
    assert "high quality" in run("demo", "-o", tmp_path / "demo")
    demo = morphset.Dataset.open(tmp_path / "demo")
    assert demo.verify() == []
    assert demo.rejects == []
    assert len(demo.subjects) == 16
    assert sum(path.stat().st_size for path in SAMPLE.rglob("*")) < 6_000_000
