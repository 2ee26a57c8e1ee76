import json

import cv2
import numpy as np
import pytest

import morphset
from morphset.faces import regions
from morphset.faces.crown import find_crown
from morphset.faces.face import Landmarks
from morphset.manifests.steps import FrameStep
from morphset.pipelines.build.counter import faults_in
from morphset.postprocess import icao
from tests.helpers import SMALL, build_here, face, pixels, probe, read_rows, save, table_of

RECIPE = SMALL | {"retouch": {"keep_unretouched": False}, "splits": {"train": 0, "dev": 0, "test": 1}}


def listed(dataset, protocol):
    return {dataset.by_path[row["image"]].id for row in read_rows(dataset.root / f"protocols/{protocol}/test.csv")}


def test_a_failing_photo_is_left_out_unless_the_recipe_or_the_dataset_keeps_it(tmp_path):
    blurred = save(cv2.GaussianBlur(pixels(3), (0, 0), 6), tmp_path / "blurred.png")
    table = table_of(tmp_path / "t.csv", [1, 2, 9], [("003", blurred, "enrolment"), ("003", probe(3), "probe")])
    strict = build_here(table, tmp_path / "out", RECIPE)
    [reject] = [reject for reject in strict.rejects if reject.reason == "failed_check"]
    assert (reject.subject, reject.detail[:30]) == ("003", "Sharpness: the face is blurred")
    assert "s0009.jpg (IlluminationUniformity)" in (strict.root / ".morphset/notes.json").read_text()
    assert all((record.verdict is None) == (record.kind == "probe") for record in strict)
    audit = json.loads((strict.root / "audit.json").read_text())["photo_checks"]
    assert audit["photos_by_measure"]["Sharpness"]["fail"] == 1
    assert audit["photos_by_group"]["everyone"] == {"pass": 2, "doubtful": 1, "fail": 1}

    lenient = build_here(table, strict.root, RECIPE | {"checks": {"keep_failing": True}})
    theirs = {record.id for record in lenient if record.holder == "003" and record.kind != "probe"}
    assert {lenient.by_id[name].verdict for name in theirs} >= {"fail"}
    assert theirs <= listed(lenient, "smad-digital") | listed(lenient, "smad-printscan")

    again = build_here(table, strict.root, RECIPE)
    assert again.ledger == lenient.ledger
    refused = [record for record in again if record.refused]
    assert {(record.kind, record.medium) for record in refused} >= {
        ("bona_fide", "digital"),
        ("bona_fide", "printscan"),
    }
    assert refused == [record for record in again if record.verdict == "fail"]
    assert not {record.id for record in refused} & (listed(again, "smad-digital") | listed(again, "smad-printscan"))
    assert again.verify() == []


def test_an_ignored_measure_is_named_in_any_spelling():
    assert morphset.Recipe.load({"checks": {"ignore": "natural-color"}}).checks.ignore == ["NaturalColour"]
    with pytest.raises(morphset.MorphsetError, match="unknown measure 'focus'"):
        morphset.Recipe.load({"checks": {"ignore": ["focus"]}})


def test_both_classes_are_judged_alike_and_a_wrong_mesh_fails_nobody(dataset):
    for kind in ("bona_fide", "morph"):
        record = next(r for r in dataset if (r.kind, r.medium, r.verdict) == (kind, "digital", "pass"))
        image = dataset.image(record)
        marks = Landmarks.find(image)
        assert faults_in(record, image // 6, (marks.mesh, marks.pose))["Luminance"] == "fail"
        assert "fail" not in faults_in(record, image, (marks.mesh + 30, marks.pose)).values()


def with_tall_hair(number, height):
    """The photo with room above it, and dark hair up to `height` distances between the eyes."""
    image = cv2.copyMakeBorder(pixels(number), 400, 0, 0, 0, cv2.BORDER_REPLICATE)
    eyes = regions.eye_centres(Landmarks.find(image).mesh)
    (x, y), unit = eyes.mean(axis=0), np.linalg.norm(eyes[1] - eyes[0])
    axes = round(0.8 * unit), round((height - 1.6) * unit)
    return cv2.ellipse(image, (round(x), round(y - 1.6 * unit)), axes, 0, 0, 360, (30, 25, 20), -1), eyes


@pytest.mark.parametrize("height", [2.0, 2.35, 2.7])
def test_the_crown_is_found_and_the_frame_holds_it_within_the_limits(height):
    image, eyes = with_tall_hair(1, height)
    assert find_crown(image, eyes).height == pytest.approx(height, abs=0.06)
    portrait = morphset.portrait(morphset.Face.from_image(image))
    assert portrait[:5].min() > 120
    marks = Landmarks.find(portrait)
    crown = find_crown(portrait, regions.eye_centres(marks.mesh))
    assert set(icao.failures(icao.measure(marks.mesh, marks.pose, (622, 800), crown))) <= {"head_width"}


def test_all_of_a_holders_documents_share_a_frame(tmp_path):
    tall = save(with_tall_hair(1, 2.6)[0], tmp_path / "tall.png")
    table = table_of(tmp_path / "t.csv", [2], [("001", tall, "enrolment"), ("001", probe(1), "probe")])
    built = build_here(table, tmp_path / "out", RECIPE)
    assert face(2).headroom < 2.2
    for record in built:
        expected = pytest.approx(2.7, abs=0.06) if record.holder == "001" and record.kind != "probe" else None
        assert record.step(FrameStep).headroom == expected
    morph = next(record for record in built if record.kind == "morph" and record.holder == "001")
    assert built.image(morph)[:3].min() > 120
    assert built.remake(morph) == built.file(morph).read_bytes()


def test_a_scan_needs_120_pixels_between_the_eyes():
    assert icao.failures({"eye_distance": 107}) == []
    assert icao.failures({"eye_distance": 107}, scanned=True) == ["eye_distance"]


def test_a_print_is_refused_for_its_exposure_and_not_for_what_scanning_does(dataset):
    scans = [record for record in dataset if record.medium == "printscan"]
    assert [record.id for record in scans if record.refused != dataset.by_id[record.parent].refused] == []
    assert faults_in(scans[0], dataset.image(scans[0]) // 6)["Luminance"] == "fail"
