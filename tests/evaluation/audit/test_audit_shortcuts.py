import io
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score

import morphset
from morphset.cameras.capture import capture, draw_capture
from morphset.evaluation.audit.material import Attempts, Item, Material, Subset
from morphset.evaluation.audit.run import Options, run_audit
from morphset.evaluation.audit.shortcuts import attempts, images
from morphset.evaluation.audit.shortcuts.judging import Judge
from morphset.manifests.steps import HUFFMAN_PNG
from morphset.measurements.store import measure_image
from morphset.postprocess.encoding import encode
from tests.helpers import face

SIZE = (311, 400)
PARTNERS = {number: number + 1 if number % 2 else number - 1 for number in range(1, 17)}


def item(image, kind, people, form="PNG", **options):
    data = io.BytesIO()
    Image.fromarray(image).save(data, form, **options)
    names = [str(person) for person in people]
    return Item("-".join(names), Path(), kind, names, None, measure_image(data.getvalue(), ()))


def faults(subset):
    material = Material("set", [], subsets=[subset])
    return " ".join(finding.text for finding in run_audit(material, Options()).audit.findings)


@pytest.fixture(scope="module")
def rendered():
    """(pixels, kind, people) as the renderer leaves them, before any capture step."""
    bona_fide = [(morphset.portrait(face(a), SIZE), "bona_fide", [a]) for a in PARTNERS]
    return bona_fide + [(morphset.morph(face(a), face(b), size=SIZE), "morph", [a, b]) for a, b in PARTNERS.items()]


@pytest.fixture(scope="module")
def captured(rendered):
    rng = np.random.default_rng(0)
    return [
        (capture(image, draw_capture(rng, np.random.default_rng(people[0]))), kind, people)
        for image, kind, people in rendered
    ]


@pytest.fixture(scope="module")
def clean(captured):
    return [item(*example) for example in captured]


def with_other_morphs(clean, captured, change, **saving):
    morphs = [item(change(image), kind, people, **saving) for image, kind, people in captured if kind == "morph"]
    return [one for one in clean if one.kind == "bona_fide"] + morphs


def through_jpeg(image):
    return cv2.imdecode(cv2.imencode(".jpg", image[..., ::-1], [1, 98])[1], cv2.IMREAD_COLOR_RGB)


def test_captured_images_pass_and_every_trait_was_judged(clean):
    result = images.examine(Subset("ours", clean))
    assert {"sharpness", "chroma lattice", "luma spectrum", "residual model"} <= {t.trait for t in result.traits}
    assert [trait.trait for trait in result.traits if trait.flagged] == []


def test_a_lattice_in_one_class_is_flagged_by_name_and_by_the_general_test(rendered):
    items = [
        item(through_jpeg(image) if kind == "bona_fide" else image, kind, people) for image, kind, people in rendered
    ]
    text = faults(Subset("old", items))
    assert "lattice alone gives away the class (AUC 1.00)" in text
    assert "once both classes are saved again" in text


@pytest.mark.parametrize(
    ("trait", "change", "saving"),
    [
        ("width", lambda image: np.ascontiguousarray(image[:, 2:]), {}),
        ("jpeg quantisation", lambda image: image, {"form": "JPEG"}),
        ("sharpness", lambda image: cv2.GaussianBlur(image, (0, 0), 1.0), {}),
    ],
)
def test_planted_leaks_are_flagged(clean, captured, trait, change, saving):
    items = with_other_morphs(clean, captured, change, **saving)
    assert f"{trait} alone gives away the class" in faults(Subset("leaky", items))


def test_two_programs_that_wrote_the_png_files_are_flagged(clean, captured):
    items = [
        replace(one, measured=measure_image(encode(image, HUFFMAN_PNG), ())) if kind == "morph" else one
        for one, (image, kind, _) in zip(clean, captured, strict=True)
    ]
    assert "png chunk size alone gives away the class" in faults(Subset("two programs", items))


def test_an_imported_tool_is_told_that_its_resampling_shows(clean, captured):
    def resampled(image):
        return cv2.resize(cv2.resize(image, None, fx=0.6, fy=0.6), SIZE)

    subset = Subset("digital, ubo", with_other_morphs(clean, captured, resampled), imported=True)
    assert "“digital, ubo”, the other tool's resampling gives its morphs away" in faults(subset)


def test_a_generators_texture_is_named_as_such(clean, captured):
    items = with_other_morphs(clean, captured, lambda image: cv2.GaussianBlur(image, (0, 0), 1.0))
    assert "the generator's texture gives its morphs away" in faults(Subset("digital, gan", items, generated=True))


def made_up(template, stored_gap, resaved_gap):
    """100 people whose residuals differ by class in a direction that no named trait covers."""
    rng = np.random.default_rng(1)
    items = []
    for number in range(200):
        kind, gap = ("morph", 1) if number % 2 else ("bona_fide", 0)
        noise = rng.normal(size=8)
        vectors = {"residuals": noise + gap * stored_gap, "residuals_resaved": noise + gap * resaved_gap}
        measured = template.measured.model_copy(update=vectors)
        items.append(replace(template, kind=kind, subjects=[str(number // 2)], measured=measured))
    return Subset("made up", items)


@pytest.mark.parametrize(("stored_gap", "resaved_gap", "fault"), [(1, 0.1, True), (1, 1, False), (0, 0, False)])
def test_a_residual_model_is_a_fault_only_if_saving_again_undoes_it(clean, stored_gap, resaved_gap, fault):
    assert ("model of pixel residuals" in faults(made_up(clean[0], stored_gap, resaved_gap))) == fault


def test_a_class_that_is_absent_is_a_fault(clean):
    assert "has morphs and no bona fide image" in faults(Subset("scans", [i for i in clean if i.kind == "morph"]))


def test_random_traits_are_hardly_ever_flagged():
    rng = np.random.default_rng(2)
    people = [[str(n)] for n in range(24)] + [[str(n), str(n ^ 1)] for n in range(24) for _ in range(4)]
    judge = Judge(np.array([len(names) == 2 for names in people]), people)
    assert sum(judge.trait("noise", rng.normal(size=len(people))).flagged for _ in range(500)) <= 1


def test_the_auc_counts_a_tie_as_half():
    rng = np.random.default_rng(3)
    is_morph, values = rng.random(50) < 0.4, rng.integers(5, size=50).astype(float)
    auc, _ = Judge(is_morph, [[str(n)] for n in range(50)]).aucs(values)
    assert auc == pytest.approx(roc_auc_score(is_morph, values))


def hidden_identity_attempts(clean, probes):
    return Attempts("dmad", [(document, probes[int(document.subjects[-1])]) for document in clean])


def test_probes_from_the_same_sitting_are_flagged_whatever_their_framing(clean):
    probes = {a: item(morphset.portrait(face(a), (360, 300)), "probe", [a]) for a in PARTNERS}
    result = attempts.examine(hidden_identity_attempts(clean, probes))
    assert "surround" in [trait.trait for trait in result.traits if trait.flagged]


def test_probes_with_unrelated_surroundings_pass(clean):
    probes = {a: replace(clean[(a + 4) % 16], kind="probe", subjects=[str(a)]) for a in PARTNERS}
    result = attempts.examine(hidden_identity_attempts(clean, probes))
    assert result.judged
    assert not any(trait.flagged for trait in result.traits)
