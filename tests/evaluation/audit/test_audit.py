import json
import os

import cv2
import numpy as np
import pytest

import morphset
from morphset.evaluation.audit.run import Options, gather, run_audit
from morphset.support.errors import MorphsetError
from tests.helpers import face, run, save, write_rows

COUNT = 64
LEAKS = {
    "width": lambda image: (cv2.resize(image, (200, 257)), 90),
    "jpeg quantisation": lambda image: (image, 80),
    "sharpness": lambda image: (cv2.GaussianBlur(image, (0, 0), 1.0), 90),
}


def planted(folder, leak=None):
    """Portraits whose labels mean nothing, but for the leak."""
    rng, rows = np.random.default_rng(0), [("path", "label")]
    for number, is_morph in enumerate(rng.permutation(COUNT) % 2):
        image = morphset.morph(face(number % 16 + 1), face(int(rng.integers(1, 17))), 0.5, size=(192, 247))
        image, quality = LEAKS[leak](image) if leak and is_morph else (image, 90)
        name = f"{'morph_x' if is_morph else 'bonafide'}/{number}.jpg"
        save(image, folder / name, quality=quality)
        rows.append((name, "attack" if is_morph else "bonafide"))
    return write_rows(folder / "set.csv", rows)


@pytest.mark.parametrize("leak", LEAKS)
def test_planted_leaks_are_flagged(leak, tmp_path):
    findings = run_audit(gather(planted(tmp_path, leak)), Options()).audit.findings
    assert any(f"{leak} alone gives away the class" in finding.text for finding in findings)


def test_a_partial_leak_in_a_small_set_with_a_folder_for_each_morph(tmp_path):
    for number in range(1, 17):
        save(morphset.portrait(face(number), (96, 124)), tmp_path / f"bonafide/{number}.png")
        side = 96 if number < 5 else 90 + 12 * (number % 2)
        save(morphset.portrait(face(number), (side, 124)), tmp_path / f"morphs/Ann{number}/m.png")
    outputs = run_audit(gather(tmp_path), Options(images=False))
    assert "“all morphs”, width alone" in outputs.audit.findings[0].text and "Ann" not in outputs.html


def test_strict_passes_random_labels_and_fails_a_leak(tmp_path):
    assert "Faults: 0" in run("audit", planted(tmp_path / "fair"), "-o", tmp_path / "r.html", "--strict")
    planted(tmp_path / "leaky", "width")
    assert "width alone" in run("audit", tmp_path / "leaky", "-o", tmp_path / "r.html", "--strict", check=False)
    given_apart = gather(tmp_path / "leaky/bonafide", [tmp_path / "leaky/morph_x"])
    assert run_audit(given_apart, Options()).audit.images == {"bona_fide": 32, "morph": 32}


def test_people_and_photos_that_cross_splits(tmp_path):
    rows = [("path", "label", "subject", "subject_b", "split")]
    for n in range(1, 10):
        rows.append(
            (
                save(morphset.portrait(face(n), (192, 247)), tmp_path / f"{n}.png"),
                0,
                n,
                "",
                "train" if n < 9 else "test",
            )
        )
    for n in (*range(2, 8), 9):
        rows.append((save(morphset.morph(face(n), face(1), size=(192, 247)), tmp_path / f"m{n}.png"), 1, n, 1, "Train"))
    rows.append((save(morphset.portrait(face(8), (150, 193)), tmp_path / "copy.jpg"), 0, "alias", "", "test"))
    (tmp_path / "broken.png").write_bytes(b"")
    audit = run_audit(gather(write_rows(tmp_path / "set.csv", [*rows, ("broken.png", 0, "", "", "")])), Options()).audit
    found = audit.integrity
    assert (found.people_in_several_splits, found.over_used_subjects, found.unreadable) == (1, 1, 1)
    assert found.duplicates_across_splits >= 1 and found.same_face_across_splits == 1
    assert audit.findings[0].examples == ["9 (test, train)"]


def test_a_bare_table_needs_no_model_and_counts_people(tmp_path):
    rows = [
        (f"p{n // 2}", "absent.jpg", ["F", "male", "female", "NA"][n // 2 % 4], 20 + n // 2, "=1+1") for n in range(80)
    ]
    table = write_rows(tmp_path / "t.csv", [("subject", "path", "sex", "age", "site"), *rows])
    outputs = ["-o", tmp_path / "r.html", "--json", tmp_path / "r.json", "--target", "Sex:f=10%,m=90%"]
    run("audit", table, *outputs, env=os.environ | {"MORPHSET_MODELS": str(tmp_path / "t.csv/none")})
    audit = json.loads((tmp_path / "r.json").read_text())
    assert audit["demographics"]["gender"] == {"female": 20, "male": 10, "missing": 10}
    assert audit["demographics"]["age"] == {"18-35": 16, "36-55": 20, "56-75": 4}
    assert audit["demographics"]["site"] == {"=1+1": 40} and audit["crossings"]["gender x age"]["male"]["18-35"] == 4
    assert audit["targets"]["gender"]["distance"] == pytest.approx(2 / 3 - 0.1)
    assert "group male" in audit["findings"][0]["advice"]
    assert "is an input" in run("audit", table, "-o", table, check=False)


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_is_self_contained_and_keeps_text_as_text(dataset, browser, width):
    page, events = browser.new_page(viewport={"width": width, "height": 800}), []
    page.on(
        "request",
        lambda request: events.append(request.url) if not request.url.startswith(("data:", "file:")) else None,
    )
    page.on("dialog", lambda dialog: events.append(dialog.message))
    page.goto((dataset.root / "audit.html").as_uri())
    assert events == [] and page.locator("script").count() == 0
    assert "<script>alert(1)</script>" in page.inner_text("body")
    assert page.locator("h2").first.inner_text() == "Findings"
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("document.images.length > 10 && [...document.images].every(image => image.naturalWidth)")


def test_a_build_audits_itself(dataset):
    audit = json.loads((dataset.root / "audit.json").read_text())
    datasheet = (dataset.root / "datasheet.md").read_text()
    assert audit["findings"] == [] and audit["demographics"]["gender"] == {"female": 8, "male": 8}
    shares = {(row["attribute"], row["value"]): row for row in audit["high_quality"]}
    assert (
        shares["gender", "female"]["rate"] is None and shares["alpha", "0.5"]["rate"] > shares["alpha", "0.3"]["rate"]
    )
    assert "**Consent:** nobody real" in datasheet and "<script>" not in datasheet


def test_a_report_to_share_has_no_faces_or_ids(dataset):
    outputs = run_audit(gather(dataset.root), Options(images=False))
    text = outputs.html + outputs.json + outputs.datasheet
    assert "image/jpeg" not in text and not [name for name in (*dataset.subjects, *dataset.by_id) if name in text]


def test_estimates_stay_apart_from_what_people_reported(dataset, monkeypatch):
    """deepface's attribute weights are a download, so a stand-in answers for them."""
    pytest.importorskip("deepface")
    from morphset.faces.matchers import load_deepface

    load_deepface("test")
    answer = [{"dominant_gender": "Woman", "age": 60, "dominant_race": "middle eastern"}]
    monkeypatch.setattr("deepface.DeepFace.analyze", lambda *_, **__: answer)
    outputs = run_audit(gather(dataset.root), Options(estimate=True))
    assert outputs.audit.estimated_demographics["gender"] == {"female": 16} and "gender (estimate)" in outputs.html
    assert outputs.audit.demographics["ethnicity"] == {"missing": 16}


def test_an_unknown_label_gets_its_row(tmp_path):
    with pytest.raises(MorphsetError, match="row 2: unknown label 'maybe'"):
        gather(write_rows(tmp_path / "t.csv", [("image_path", "label"), ("a.png", "maybe")]))
