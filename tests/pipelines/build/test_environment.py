"""What a plug-in morpher adds to its records' ids."""

import sys

import pytest

from morphset import MorphsetError
from morphset.morphers.registry import get_morpher
from morphset.pipelines.build.environment import environment_of
from tests.helpers import build_here, table_of

CODE = """
from pathlib import Path
from morphset.morphers.base import WarpingMorpher

class Own(WarpingMorpher):
    models = ("sface", "only-a-name", Path("own.onnx"))

    def points(self, holder, hidden):
        return holder.landmarks.points68, hidden.landmarks.points68
"""
RECIPE = {
    "images": {"size": [140, 180]},
    "morphing": {"methods": ["landmark", "own"], "alphas": [0.5]},
    "retouch": {"keep_unretouched": False},
    "field": {"cameras": []},
    "printscan": {"profiles": []},
    "gates": {"mode": "never"},
}


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(version, weights=b"weights"):
        (tmp_path / "own-0.dist-info").mkdir(exist_ok=True)
        (tmp_path / "own-0.dist-info/METADATA").write_text(f"Metadata-Version: 2.1\nName: own\nVersion: {version}\n")
        (tmp_path / "own-0.dist-info/entry_points.txt").write_text("[morphset.morphers]\nown = own_morpher:Own\n")
        (tmp_path / "own_morpher.py").write_text(CODE)
        (tmp_path / "own.onnx").write_bytes(weights)
        monkeypatch.syspath_prepend(tmp_path)
        get_morpher.cache_clear()

    yield install
    get_morpher.cache_clear()
    sys.modules.pop("own_morpher", None)


def test_a_new_version_gives_new_ids_to_the_plug_ins_morphs_alone(install, tmp_path):
    table = table_of(tmp_path / "subjects.csv", [1, 2])
    install("1.0")
    before = build_here(table, tmp_path / "out", RECIPE).by_id
    install("1.1")
    after = build_here(table, tmp_path / "out")
    assert after.info.versions["method: own"] == "own 1.1"
    assert {record.method for record in after if record.id not in before} == {"own"}
    assert "own" not in {record.method for record in after if record.id in before}


def test_a_plug_ins_model_file_is_part_of_its_ids_and_must_be_there(install, tmp_path):
    install("1.0")
    first = environment_of("own")
    install("1.0", b"trained again")
    assert environment_of("own") != first
    (tmp_path / "own.onnx").unlink()
    with pytest.raises(MorphsetError, match=r"needs the model own\.onnx"):
        environment_of("own")
