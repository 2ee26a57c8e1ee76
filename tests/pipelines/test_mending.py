import pytest

import morphset
from morphset.faces.decode import open_image
from morphset.support.errors import MorphsetError
from tests.helpers import face, photo, probe, read_rows, save, write_rows


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    """Bona fide images are wide JPEG files, and morphs are tight PNG crops."""
    root = tmp_path_factory.mktemp("theirs")
    rows = [("path", "label", "subject", "subject_b", "gender", "probe")]
    for a in range(1, 13):
        b = a + 1 if a % 2 else a - 1
        genuine = save(morphset.portrait(face(a), (280, 360)), root / f"real/{a}.jpg", quality=95)
        morph = save(morphset.morph(face(a), face(b), size=200, framing="face"), root / f"fake/{a}.png")
        rows += [
            (genuine, "bona_fide", a, "", "MF"[a % 2], probe(a) if a < 3 else ""),
            (morph, "morph", a, b, "", probe(a) if a < 3 else ""),
        ]
    rows.append((save(morphset.portrait(face(1), 64) // 255, root / "black.png"), "morph", 1, 2, "", ""))
    return write_rows(root / "set.csv", rows)


@pytest.fixture(scope="module")
def mended(theirs, tmp_path_factory):
    return morphset.mend(theirs, tmp_path_factory.mktemp("copies") / "mended")


def aucs(audit):
    return {trait.trait: trait.auc for trait in audit.shortcuts[0].traits}


@pytest.mark.parametrize("trait", ["width", "jpeg quantisation", "eye y", "luma lattice", "flat colour"])
def test_mending_removes_a_shortcut(mended, trait):
    assert aucs(mended.before)[trait] > 0.9
    assert aucs(mended.after)[trait] < 0.7


def test_the_copy_has_one_size_and_is_not_padded_to_a_passports(mended):
    files = [*mended.table.parent.glob("morph/*"), *mended.table.parent.glob("bona_fide/*")]
    ((width, height),) = {open_image(file.read_bytes()).size for file in files}
    assert max(width, height) <= 200


def test_the_copy_keeps_people_attributes_and_attempts(theirs, mended):
    def described(table):
        trials = morphset.open_set(table).trials("dmad")
        return [(trial.label, trial.people, trial.attributes["gender"]) for trial in trials]

    assert described(mended.table) == described(theirs)
    assert (mended.table.parent / "audit-after.html").is_file()


def test_an_image_without_a_face_is_named_and_left_out(mended):
    assert ["black.png" in cause for cause in mended.skipped] == [True]
    assert not any("black" in row["path"] for row in read_rows(mended.table))


def test_a_folder_that_is_not_empty_is_left_alone(theirs):
    with pytest.raises(MorphsetError, match="not empty"):
        morphset.mend(theirs, theirs.parent)


def test_nothing_is_left_if_a_class_shows_no_face(theirs, tmp_path):
    rows = [("path", "label"), (photo(1), "bona_fide"), (theirs.parent / "black.png", "morph")]
    with pytest.raises(MorphsetError, match="black"):
        morphset.mend(write_rows(tmp_path / "set.csv", rows), tmp_path / "out")
    assert not (tmp_path / "out").exists()
