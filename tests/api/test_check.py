import shutil

import cv2
import pytest
from typer.testing import CliRunner

import morphset
from morphset.cli.main import app
from tests.helpers import photo, pixels, read_rows, save, write_rows


@pytest.fixture
def photos(tmp_path):
    save(cv2.GaussianBlur(pixels(2), (0, 0), 6), tmp_path / "photos/=blurred.jpg")
    shutil.copy(photo(1), tmp_path / "photos/good.jpg")
    (tmp_path / "photos/broken.png").write_bytes(b"no image")
    return tmp_path / "photos"


def test_the_command_checks_a_folder_and_says_what_to_do(photos, tmp_path):
    result = CliRunner().invoke(app, ["check", str(photos), "-o", str(tmp_path / "checks.csv")])
    assert "focus on the eyes" in result.output
    rows = read_rows(tmp_path / "checks.csv")
    assert list(rows[0])[:3] == ["image", "verdict", "reasons"]
    verdicts = {"=blurred.jpg": "fail", "broken.png": "fail", "good.jpg": "pass"}
    assert {row["image"]: row["verdict"] for row in rows} == {str(photos / name): v for name, v in verdicts.items()}
    assert int(rows[0]["Sharpness"]) < 25 <= int(rows[2]["Sharpness"])
    assert rows[1]["Sharpness"] == ""


def test_a_table_gives_its_own_paths_and_its_groups(photos):
    rows = [("Subject", "Path", "Sex"), ("a", "good.jpg", "F"), ("b", "=blurred.jpg", "M")]
    checks = morphset.check(write_rows(photos / "people.csv", rows), photos / "checks.csv")
    assert [check.image for check in checks] == ["good.jpg", "=blurred.jpg"]
    assert checks.by_group() == {"gender: female": {"pass": 1}, "gender: male": {"fail": 1}}
    assert read_rows(photos / "checks.csv")[1]["image"] == "'=blurred.jpg"
    bare = write_rows(photos / "list.csv", [("image", "taken"), ("good.jpg", "today")])
    assert [check.verdict for check in morphset.check(bare)] == ["pass"]


def test_bad_input_is_named_and_no_photo_is_overwritten(photos, tmp_path):
    (tmp_path / "empty").mkdir()
    for given, out, message in (
        (tmp_path / "absent.jpg", None, "no file or folder"),
        (tmp_path / "empty", None, "no photo"),
        (photos / "good.jpg", photos / "=blurred.jpg", "name a .csv file"),
    ):
        with pytest.raises(morphset.MorphsetError, match=message):
            morphset.check(given, out)
