import pytest

from morphset.support.paths import FileFinder, find_file


@pytest.mark.parametrize(
    ("given", "found"),
    [
        ("Faces/A.png", "Faces/A.png"),
        ("Faces/a.PNG", "Faces/A.png"),
        ("faces/A.png", "Faces/A.png"),
        ("Faces/cafe\u0301.png", "Faces/caf\u00e9.png"),
        ("Faces/absent.png", "Faces/absent.png"),
        ("absent/A.png", "absent/A.png"),
        ("Faces/A.png/more", "Faces/A.png/more"),
        ("Faces/" + "long" * 100, ""),
        ("Fa\0ces/A.png", ""),
    ],
)
def test_a_file_is_found_however_its_path_is_spelled(given, found, tmp_path):
    (tmp_path / "Faces").mkdir()
    for name in ("A.png", "caf\u00e9.png"):
        (tmp_path / "Faces" / name).touch()
    assert FileFinder(tmp_path)(given) == str(find_file(tmp_path, given)) == str(tmp_path / found)
