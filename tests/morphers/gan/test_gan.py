import json
from pathlib import Path

import numpy as np
import pytest

import morphset
from morphset.faces.decode import read_image
from morphset.measurements.residuals import residuals_of
from morphset.morphers.base import Request
from morphset.pipelines.single_image import blend_faces, finish
from morphset.rendering.frame import frame_for
from tests.helpers import SMALL, build_here, difference, face, pixels, read_rows, table_of

torch = pytest.importorskip("torch")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Two people through both GAN methods, with fewer steps than a real build takes."""
    from morphset.morphers.gan import inversion, refinement

    folder = tmp_path_factory.mktemp("gan")
    recipe = SMALL | {"morphing": {"methods": ["gan", "gan-refined"], "alphas": [0.5], "gan_control": True}}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(inversion, "_STEPS", 8)
        patch.setattr(refinement, "_STEPS", 3)
        return build_here(table_of(folder / "t.csv", [2, 5]), folder / "out", recipe)


def test_the_generator_equals_openvino():
    """The reference is OpenVINO's fp32 output for the first draw of NumPy's generator 0, at 64 pixels."""
    from morphset.morphers.gan.mobile_stylegan import MobileStyleGan

    reference = json.loads(Path(__file__).with_name("openvino_reference.json").read_bytes())
    network = MobileStyleGan()
    style = network.styles(torch.tensor(np.random.default_rng(0).standard_normal((1, 512), np.float32)))
    assert np.abs(style[0, ::16].cpu().numpy() - reference["style"]).max() < 1e-4
    image = network.pixels(style.expand(23, -1))[0].cpu().numpy()
    (rows, columns) = np.transpose(reference["at"])
    assert np.abs(image[:, rows, columns].T - reference["rgb"]).max() < 1e-3


def test_the_hand_written_gradient_is_right():
    from morphset.morphers.gan.mobile_stylegan import _Scale

    inputs = [torch.randn(shape, dtype=torch.double, requires_grad=True) for shape in ((1, 3, 9, 4), (3,))]
    assert torch.autograd.gradcheck(_Scale.apply, inputs)


def test_gan_morphs_take_the_common_road(built):
    assert built.verify() == []
    morphs = [record for record in built if record.kind == "morph"]
    assert {(r.method, r.retouch, r.medium) for r in morphs} == {
        (method, *road)
        for method in ("gan", "gan-refined")
        for road in (("none", "digital"), ("auto", "digital"), ("auto", "printscan"))
    }
    assert all(record.quality for record in morphs)
    assert len({record.sha256 for record in built}) == len(built)


def test_an_unretouched_morph_has_its_holders_backdrop(built):
    portraits = {r.holder: r for r in built if (r.kind, r.medium, r.purpose) == ("bona_fide", "digital", "detection")}
    unretouched = [record for record in built if record.kind == "morph" and record.retouch == "none"]
    assert {record.holder for record in unretouched} == set(portraits)
    for record in unretouched:
        morph, portrait = (read_image(built.file(one)).astype(float) for one in (record, portraits[record.holder]))
        assert np.abs(morph - portrait)[:, :8].mean() < 3


def test_the_matcher_that_steered_a_morph_is_named(built):
    assert all(record.steered_by == ["sface"] for record in built if record.kind == "morph")
    assert "not independent" in (built.root / "audit.html").read_text(encoding="utf-8")


def test_latents_are_stored_and_remake_the_image(built):
    assert sorted(path.name[:64] for path in (built.root / "latents").glob("*.npy")) == sorted(
        face(n).sha256 for n in (2, 5)
    )
    record = next(r for r in built if r.method == "gan" and r.medium == "printscan")
    assert built.remake(record) == built.file(record).read_bytes()


def test_the_control_is_the_same_person_redrawn(built):
    controls = [record for record in built if record.purpose == "control" and record.medium == "digital"]
    assert len(controls) == 2
    assert all(min(record.scores["dlib"][0]) < 0.5 for record in controls)


def test_the_control_is_only_in_its_own_protocol(built):
    controls = [record for record in built if record.purpose == "control" and record.medium == "digital"]
    split = controls[0].split
    listed = {row["image"] for row in read_rows(built.root / f"protocols/smad-digital-control/{split}.csv")}
    headline = {row["image"] for row in read_rows(built.root / f"protocols/smad-digital/{split}.csv")}
    assert {record.path for record in controls} <= listed - headline


def test_the_audit_examines_the_control_lists_too(built):
    subsets = {one["subset"]: one for one in json.loads((built.root / "audit.json").read_bytes())["shortcuts"]}
    control = subsets["digital, gan control"]
    assert (control["morphs"], control["bona_fide"], control["generated"]) == (4, 2, False)
    assert subsets["digital, gan"]["generated"]


def test_noise_is_fresh_and_skin_tone_is_kept(built):
    a, b = face(2), face(5)
    one, other = (morphset.morph(a, b, 0.5, "gan", False, seed=seed, store=built.root / "latents") for seed in (1, 2))
    assert 0.2 < difference(one, other) < 6
    assert np.abs(morphset.Face.from_image(one).skin - (a.skin + b.skin) / 2).max() < 8


def test_a_gan_morph_has_the_fine_texture_of_its_holders_camera(monkeypatch):
    """The sample's people were drawn by the generator, so the holder first gets a camera's noise."""
    monkeypatch.setattr("morphset.morphers.gan.inversion._STEPS", 2)
    noise = np.random.default_rng(0).normal(0, 5, (*pixels(2).shape[:2], 1))
    holder = morphset.Face.from_image(np.clip(pixels(2) + noise, 0, 255).astype(np.uint8))
    frame = frame_for((413, 531))

    def spectrum(image):
        return residuals_of(image, frame.eyes).traits["luma spectrum"]

    blend = blend_faces(holder, face(5), "gan", Request(frame, shape=0.5, texture=0.5))
    own = spectrum(morphset.portrait(holder, frame.size))
    with_skin, without = (spectrum(finish(blend, True, holders_skin=choice)) for choice in (True, False))
    assert abs(with_skin - own) < abs(without - own) / 2
