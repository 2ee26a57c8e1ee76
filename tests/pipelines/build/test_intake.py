"""Who and what is left out, and why."""

from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from morphset.faces.store import FaceStore
from morphset.manifests.inputs.subjects import Photo, Population, Subject, read_subjects
from morphset.manifests.ledger import Ledger
from morphset.measurements.photo_checks.checking import Checked
from morphset.pipelines.build import intake
from morphset.pipelines.build.inspection import Inspection
from morphset.pipelines.execution.runner import in_process
from morphset.pipelines.recipe import Recipe
from morphset.support import geometry
from morphset.support.progress import silent
from tests.helpers import face, photo, pixels, probe, save, write_rows


@pytest.fixture(scope="module")
def reasons_for(tmp_path_factory):
    store = FaceStore(tmp_path_factory.mktemp("faces"))

    def admit(*photos, recipe=None):
        """The first photo is the enrolment photo."""
        table = write_rows(store.folder / "t.csv", [("subject", "path"), *(("one", path) for path in photos)])
        admitted = intake.admit(read_subjects(table), Recipe.load(recipe or {}), Ledger(), store, in_process, silent)
        return [reject.reason for reject in admitted.rejects]

    return admit


def cut_at(edge, share):
    """The photo, with the face passing one edge by this share of the distance between the eyes."""
    whole = face(1)
    mesh = whole.landmarks.mesh - whole.bounds[0]
    depth = share * whole.landmarks.eye_distance
    left, top = (mesh.min(axis=0) + depth).astype(int)
    right, bottom = (mesh.max(axis=0) - depth).astype(int)
    image = pixels(1)
    return {"left": image[:, left:], "top": image[top:], "right": image[:, :right], "bottom": image[:bottom]}[edge]


@pytest.mark.parametrize("edge", ["left", "top", "right", "bottom"])
@pytest.mark.parametrize(("share", "reasons"), [(0.25, ["face_cut_off"]), (-0.08, [])])
def test_a_face_must_be_whole_but_may_be_cropped_tight(edge, share, reasons, reasons_for, tmp_path):
    path = save(cut_at(edge, share), tmp_path / "a.jpg")
    assert reasons_for(path, recipe={"checks": {"ignore": "CropOfTheFaceImage"}}) == reasons
    assert reasons_for(path) == (reasons or (["failed_check"] if edge == "top" else []))


@pytest.mark.parametrize("suffix", [".jpg", ".tif", ".png"])
def test_a_missing_chin_is_seen_in_a_photo_that_is_stored_sideways(suffix, reasons_for, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    wide = np.pad(cut_at("bottom", 0.25), ((0, 0), (0, 400), (0, 0)), "edge")
    assert reasons_for(save(np.rot90(wide), tmp_path / f"a{suffix}", exif=exif)) == ["face_cut_off"]


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: np.full((600, 500, 3), 128, np.uint8), "no_face"),
        (lambda: np.hstack([pixels(10), pixels(11)]), "several_faces"),
        (lambda: geometry.reduce(pixels(12), 6), "face_too_small"),
    ],
    ids=["blank", "couple", "small"],
)
def test_an_unusable_enrolment_photo_takes_its_probe_with_it(make, reason, reasons_for, tmp_path):
    assert reasons_for(save(make(), tmp_path / "a.jpg"), probe(1)) == [reason, "no_enrolment"]


def test_a_turned_head_is_not_frontal(reasons_for):
    assert reasons_for(probe(1), recipe={"intake": {"most_yaw": 4.5}}) == ["not_frontal"]


def test_a_stranger_and_a_copy_are_no_probes(reasons_for):
    assert reasons_for(photo(1), probe(5), photo(1), probe(1)) == ["someone_else", "duplicate"]


def embeddings_at(angle):
    """Two faces an angle apart have its cosine by SFace. A quarter turn puts them 0.64 apart by dlib."""
    direction = np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))], np.float32)
    return {"sface": direction, "dlib": 0.45 * direction}


def admit_faces(monkeypatch, tmp_path, people):
    """Intake of made-up faces: for each person, the angle of the enrolment photo and of the probe."""
    faces, subjects = {}, []
    for name, angles in people.items():
        photos = [Photo(f"{name}-{role}", role, sha256=f"{name}-{role}") for role in ("enrolment", "probe")]
        faces |= {own.sha256: embeddings_at(angle) for own, angle in zip(photos, angles, strict=True)}
        subjects.append(Subject(name, photos))
    monkeypatch.setattr(intake, "hash_photos", lambda population, ledger: population.subjects)
    monkeypatch.setattr(intake, "upright_size", lambda path: (9999, 9999))
    monkeypatch.setattr(intake, "analyse_missing", lambda *arguments: None)
    monkeypatch.setattr(intake, "inspection_of", lambda *_: Inspection(checked=Checked(scores={}), headroom=None))
    landmarks = face(1).landmarks
    store = SimpleNamespace(
        get=lambda sha256, matchers=(): SimpleNamespace(landmarks=landmarks, embeddings=faces[sha256])
    )
    return intake.admit(Population(tmp_path, subjects, []), Recipe(), Ledger(), store, in_process, silent)


def test_a_probe_that_does_not_match_is_named_and_kept(monkeypatch, tmp_path):
    admitted = admit_faces(monkeypatch, tmp_path, {"ann": (0, 72)})
    assert [(reject.path, reject.reason) for reject in admitted.rejects] == [("ann-probe", "maybe_someone_else")]
    assert len(admitted.subjects[0].photos) == 2


def test_a_look_alikes_probe_is_left_out_and_does_not_make_them_one_person(monkeypatch, tmp_path):
    admitted = admit_faces(monkeypatch, tmp_path, {"ann": (0, 72), "bea": (80, 85)})
    assert [(r.path, r.reason, r.other) for r in admitted.rejects] == [("ann-probe", "someone_else", "bea")]
    assert len(admitted.subjects[0].photos) == 1
    assert admitted.duplicate_ids == []
