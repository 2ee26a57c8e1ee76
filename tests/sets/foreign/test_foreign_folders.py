from collections import Counter

import numpy as np
import pytest

from morphset.sets.foreign.reading import read_foreign
from morphset.support.errors import MorphsetError
from tests.helpers import photo, pixels, probe, save


def lay_out(root, photos, morphs):
    """Empty files for four people, and for two morphs a pattern."""
    names = [pattern.format(person) for pattern in photos for person in (311, 312, 313, 314)]
    names += [pattern.format(*pair) for pattern in morphs for pair in ((311, 312), (313, 314))]
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def counts(found):
    kinds = Counter(entry.kind for entry in found.entries)
    return kinds["bona_fide"], kinds["morph"], kinds["probe"]


@pytest.mark.parametrize(
    ("photos", "morphs", "expected", "methods"),
    [
        (["db_genuine_a/{}_1.png", "db_genuine_b/{}_2.png"], ["db_morph_a/{}_{}.png"], (8, 2, 0), ["db_morph_a"]),
        (["Bona Fide Images/{}.png"], ["Morphed Images/{}-{}.png"], (4, 2, 0), ["Morphed Images"]),
        (["MorphDB_genuine/{}.png"], ["MorphDB_blend/{}_{}.png"], (4, 2, 0), ["MorphDB_blend"]),
        (["non-morphed/{}.png"], ["morphed/{}_{}.png"], (4, 2, 0), ["morphed"]),
        (["raw/bonafide/{}.png", "cut/bonafide/{}.png"], ["raw/x/{}_{}.png", "cut/x/{}_{}.png"], (8, 4, 0), ["x"]),
        (
            ["original/real/{}.png", "small/real/{}.png"],
            ["original/x/{}_{}.png", "small/x/{}_{}.png"],
            (8, 4, 0),
            ["x"],
        ),
        (["bonafide/raw/{}.png", "bonafide/cut/{}.png"], ["morphs/raw/{}_{}.png"], (8, 2, 0), ["morphs/raw"]),
        (["a/b/raw/{}.png"], ["a/b/morph_x/{}_{}.png", "a/b/y/{}_{}.png"], (4, 4, 0), ["morph_x", "y"]),
        (["Lab-Morphs/raw/{}.png"], ["Lab-Morphs/x/{}_{}.png", "Lab-Morphs/y/{}_{}.png"], (4, 4, 0), ["x", "y"]),
        (["bf/{}.png"], ["morphs/v1/x/{}_{}.png", "morphs/v1/y/{}_{}.png"], (4, 4, 0), ["morphs/v1/x", "morphs/v1/y"]),
        (["bonafide/{}.png", "gate_photos/{}_2.png"], ["morph/{}_{}.png"], (4, 2, 4), ["morph"]),
        (["bonafide/reference/{}.png", "bonafide/probe/{}.png"], ["morph/{}_{}.png"], (4, 2, 4), ["morph"]),
        (["bonafide/{}/front.png"], ["morph/{}_{}.png"], (4, 2, 0), ["morph"]),
        (["raw/08{}d3.png", "raw/08{}d77.png"], ["morph/08{}d3_08{}d3.png"], (8, 2, 0), ["morph"]),
        (["raw/img_{}_a.png", "raw/img_{}_b.png"], ["morph/img_{}_{}.png"], (8, 2, 0), ["morph"]),
    ],
)
def test_layouts_of_public_sets(tmp_path, photos, morphs, expected, methods):
    found = read_foreign(lay_out(tmp_path, photos, morphs))
    assert counts(found) == expected
    assert found.methods == methods
    assert len(found.people) == 4


@pytest.mark.parametrize(
    ("photos", "morphs"),
    [
        (["bonafide/{}_1.png", "laughing/{}_2.png"], ["morph/{}_{}.png"]),
        (["bonafide/{}_1.png", "laughing/{}_2.png"], []),
        (["original/{}.png", "laughing/{}.png"], []),
        (["bonafide/{}.png", "laughing/a{}.png", "x/b{}.png"], []),
    ],
)
def test_a_folder_of_unclear_class_stops_the_reading(tmp_path, photos, morphs):
    with pytest.raises(MorphsetError, match=r"not clear what these hold: laughing \(4\).*`morphs=`"):
        read_foreign(lay_out(tmp_path, photos, morphs))


def test_the_only_other_folder_holds_the_morphs(tmp_path):
    assert counts(read_foreign(lay_out(tmp_path, ["os_bf/img{}.png", "m15k/out{}.png"], []))) == (4, 4, 0)


def test_options_settle_an_unclear_folder(tmp_path):
    lay_out(tmp_path, ["neutral/{}_1.png", "laughing/{}_2.png"], ["blends/{}_{}.png"])
    found = read_foreign(tmp_path / "neutral", [tmp_path / "blends"], probes=[tmp_path / "laughing"])
    assert counts(found) == (4, 2, 4)
    assert len(found.attempts()) == 4 + 2 * 2
    assert all(found.root / entry.name == entry.path for entry in found.entries)


def test_morphs_that_the_option_leaves_out_are_not_taken_as_bona_fide(tmp_path):
    lay_out(tmp_path, ["photos/{}.png"], ["morph_x/{}_{}.png", "morph_y/{}_{}.png"])
    with pytest.raises(MorphsetError, match="not clear what these hold: morph_y"):
        read_foreign(tmp_path, [tmp_path / "morph_x"])


def test_names_that_may_end_in_a_shot_leave_the_people_unknown(tmp_path):
    found = read_foreign(lay_out(tmp_path, ["raw/s{}a.png", "raw/s{}b.png"], ["morph/s{}a_s{}a.png"]))
    assert found.people == []
    assert "s311a and s311b may be one person or two" in " ".join(found.reading)


def test_versions_and_splits_are_kept_apart(tmp_path):
    photos = ["big/train/bonafide/{}.png", "small/bonafide_test/{}.png"]
    found = read_foreign(lay_out(tmp_path, photos, ["big/train/x/{}_{}.png", "small/x_test/{}_{}.png"]))
    assert {(entry.cells["version"], entry.split) for entry in found.entries} == {("big", "train"), ("small", "test")}


def test_the_reading_names_each_folder_and_what_was_passed_over(tmp_path):
    (lay_out(tmp_path, ["raw/{}.png"], ["morph/{}_{}.png"]) / "overview.png").touch()
    reading = " ".join(read_foreign(tmp_path).reading)
    assert "Bona fide: raw (4). Morphs: morph (2)." in reading
    assert "passed over: overview.png" in reading
    assert "4 bona fide images, 2 morphs, 4 people" in reading


def test_a_folder_of_people_is_no_morph_set(tmp_path):
    photos = ["{}/enrolment/a.png", "{}/probe/b.png", "Morgan/{}.png"]
    assert read_foreign(lay_out(tmp_path, photos, [])) is None


def test_morphs_without_a_bona_fide_folder_are_refused(tmp_path):
    with pytest.raises(MorphsetError, match="It holds: morphs, photos"):
        read_foreign(lay_out(tmp_path, ["photos/{}.png"], ["morphs/{}_{}.png"]))


def with_faces(root, first, second, attack, ids=("a", "b", "c", "d")):
    """Four people with two photos each. An attack's pattern is given a person, and then that person's partner."""
    for number, name in enumerate(ids, 1):
        for pattern, file in ((first, photo(number)), (second, probe(number)), (attack, photo(number))):
            path = root / pattern.format(name, ids[(number - 1) ^ 1])
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(file)
    return root


SERIES = ("M-01", "W-01", "M-02", "W-02")
TWO_SERIES = ("bf/{}-01.jpg", "bf/{}-02.jpg", "morph/{}-01_{}-01.jpg", SERIES)


def test_the_faces_choose_among_the_ways_to_read_a_name(tmp_path):
    found = read_foreign(with_faces(tmp_path, *TWO_SERIES))
    assert {person.id for person in found.people} == set(SERIES)
    assert found.of_kind("morph")[0].subjects == ["M-01", "W-01"]


def test_names_that_the_faces_contradict_leave_the_people_unknown(tmp_path):
    found = read_foreign(with_faces(tmp_path, "bf/{}1.jpg", "bf/{}2.jpg", "morph/{}1_{}1.jpg", ("7", "8", "9", "6")))
    assert found.people == []
    assert "the faces do not agree" in " ".join(found.reading)


def test_without_faces_two_ways_to_read_a_name_need_a_pattern(tmp_path):
    lay_out(tmp_path, ["bf/{}-01.png", "bf/{}-02.png"], ["morph/{}-01_{}-01.png"])
    assert read_foreign(tmp_path).people == []
    assert len(read_foreign(tmp_path, people=r"\d{3}").people) == 4
    with pytest.raises(MorphsetError, match=r"It finds: bf/311-01.png \(311, 01\)"):
        read_foreign(tmp_path, people=r"\d+")


def test_a_pattern_must_agree_with_the_faces(tmp_path):
    with pytest.raises(MorphsetError, match="one id has several faces"):
        read_foreign(with_faces(tmp_path, *TWO_SERIES), people="[MW]")


@pytest.mark.parametrize("layout", ["test/{{}}/{kind}/{shot}.jpg", "{kind}/{{}}/{shot}.jpg", "{kind}/{{}}_{shot}.jpg"])
def test_folders_of_live_and_spoof_images(layout, tmp_path):
    patterns = [layout.format(kind=kind, shot=shot) for kind, shot in (("live", 1), ("live", 2), ("spoof", 3))]
    found = read_foreign(with_faces(tmp_path, *patterns))
    assert (counts(found), len(found.people), found.methods, found.of_morphs) == ((8, 4, 0), 4, ["spoof"], False)
    assert not any("version" in entry.cells for entry in found.entries)


def test_live_captures_beside_morphs_are_not_taken_as_bona_fide(tmp_path):
    with pytest.raises(MorphsetError, match="not clear what these hold: live"):
        read_foreign(lay_out(tmp_path, ["raw/{}.png", "live/{}_2.png"], ["morph/{}_{}.png"]))


@pytest.mark.parametrize("join", [np.hstack, np.vstack])
def test_a_strip_of_faces_is_no_morph(join, tmp_path):
    with_faces(tmp_path, *TWO_SERIES)
    save(join([pixels(number) for number in (1, 2, 3)]), tmp_path / "morph/all_M-01_W-01.jpg")
    save(np.pad(pixels(1), ((0, 0), (600, 600), (0, 0))), tmp_path / "morph/wide_M-01_W-01.jpg")
    found = read_foreign(tmp_path)
    assert counts(found) == (8, 5, 0)
    assert "not taken as morphs: morph/all_M-01_W-01.jpg." in " ".join(found.reading)
