import json
from collections import Counter
from dataclasses import replace

import pytest

from morphset.evaluation.audit.material import Subset
from morphset.evaluation.audit.own import from_dataset
from morphset.evaluation.audit.run import Options, run_audit
from morphset.evaluation.audit.shortcuts import images
from morphset.evaluation.audit.shortcuts.judging import LIMIT
from morphset.manifests.folder import DatasetFolder
from morphset.manifests.protocols.detection import read_tasks
from morphset.manifests.steps import CaptureStep
from morphset.measurements.store import measure_image

LATTICES = ("luma lattice", "chroma lattice")


@pytest.fixture(scope="module")
def audit(dataset):
    return json.loads((dataset.root / "audit.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def material(dataset):
    return from_dataset(dataset)


def test_a_build_has_no_fault_but_the_small_chip_that_its_recipe_asks_for(audit, dataset):
    """At 413 x 531, a scan has less than 120 pixels between the eyes."""
    scans = sum(record.medium == "printscan" for record in dataset)
    [finding] = audit["findings"]
    assert finding["text"].startswith(f"{scans} of ")
    assert finding["text"].endswith("outside the ICAO limit on eye distance.")


def traces_of_the_source_files(items):
    """Among 16 people the order of two lattices near zero is chance, so their strength is checked in its place."""
    aucs = {trait.trait: trait.auc for trait in images.examine(Subset("digital", items)).traits}
    telling = ["flat colour", "colour detail", "chroma spectrum", "resampling"]
    strongest = {name: max(item.measured.residual_traits[name] for item in items) for name in LATTICES}
    return {name for name in telling if aucs[name] > LIMIT} | {name for name in LATTICES if strongest[name] > 0.05}


@pytest.mark.parametrize("name", ["digital, landmark", "digital, opencv"])
def test_no_trace_of_a_source_file_tells_the_class(material, name):
    (subset,) = [one for one in material.subsets if one.name == name]
    assert traces_of_the_source_files(subset.items) == set()


def test_without_the_capture_step_those_traces_would_be_found(dataset, material):
    def uncaptured(item):
        steps = [step for step in item.record.steps if not isinstance(step, CaptureStep)]
        return replace(item, measured=measure_image(dataset.remake(item.record.replace(steps=steps)), ()))

    (subset,) = [one for one in material.subsets if one.name == "digital, landmark"]
    items = [uncaptured(item) for item in subset.items if item.record.alpha != 0.3]
    assert traces_of_the_source_files(items) >= {*LATTICES, "flat colour", "resampling"}


def test_the_differential_traits_are_of_the_listed_attempts(audit, dataset):
    files = (dataset.root / "protocols/dmad-digital").glob("*.csv")
    labels = Counter(task.label for file in files for task in read_tasks(file))
    (result,) = [one for one in audit["shortcuts"] if one["subset"] == "dmad-digital"]
    assert (result["morphs"], result["bona_fide"]) == (labels["morph"], labels["bona_fide"])


def test_every_row_of_attack_strength_is_of_the_same_morphs(audit):
    totals = Counter()
    for row in audit["high_quality"]:
        totals[row["attribute"]] += row["sample"]
    assert totals["method"] == totals["alpha"] == totals["medium"] == totals["ethnicity"]
    assert "average, retouch none" in [row["value"] for row in audit["high_quality_of_others"]]


def test_small_groups_are_not_judged_and_even_morphs_are_stronger(audit):
    rates = {(row["attribute"], row["value"]): row["rate"] for row in audit["high_quality"]}
    assert rates["gender", "female"] is None
    assert rates["alpha", "0.5"] > rates["alpha", "0.3"]


def test_false_matches_are_counted_on_real_probes_only(material):
    captures = [item for item in material.items if item.record.gate]
    assert captures
    real = [item for item in material.items if not item.record.gate]
    first, without = (
        run_audit(replace(material, items=items, subsets=[], attempts=[]), Options(images=False)).audit.false_matches
        for items in (captures + real, real)
    )
    assert first == without


@pytest.mark.parametrize(
    "keep",
    [
        pytest.param(lambda record: False, id="nothing"),
        pytest.param(lambda record: record.kind != "morph", id="no morphs"),
        pytest.param(lambda record: record.kind == "morph", id="morphs only"),
        pytest.param(lambda record: record.kind != "probe" and record.split == "dev", id="one pair and no probes"),
    ],
)
def test_whatever_is_left_of_a_dataset_can_be_audited(dataset, keep):
    left = DatasetFolder.open(dataset.root)
    left.records = [record for record in dataset if keep(record) and record.medium == "digital"]
    del left.subjects[dataset.records[0].holder]
    assert sum(run_audit(from_dataset(left), Options()).audit.images.values()) == len(left.records)


def test_images_without_a_face_can_be_audited(material):
    def faceless(item):
        measured = item.measured.model_copy(update={"embeddings": {}, "thumbnail": b""})
        return replace(item, measured=measured, scores={name: [[None], [None]] for name in item.scores})

    pairs = [(faceless(document), faceless(probe)) for document, probe in material.attempts[0].pairs]
    attempts = [replace(material.attempts[0], pairs=pairs)]
    blind = replace(material, items=list(map(faceless, material.items)), subsets=[], attempts=attempts)
    assert run_audit(blind, Options()).audit.false_matches == {}


def test_the_datasheet_quotes_the_recipe_and_keeps_text_as_text(dataset):
    datasheet = (dataset.root / "datasheet.md").read_text(encoding="utf-8")
    assert "**Consent:** nobody real" in datasheet
    assert "<script>" not in datasheet


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_is_self_contained_and_keeps_text_as_text(dataset, browser, width):
    page = browser.new_page(viewport={"width": width, "height": 800})
    requests, dialogs = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("dialog", lambda dialog: dialogs.append(dialog.message))
    page.goto((dataset.root / "audit.html").as_uri())
    assert [url for url in requests if not url.startswith(("data:", "file:"))] == []
    assert dialogs == []
    assert page.locator("script").count() == 0
    assert "<script>alert(1)</script>" in page.inner_text("body")
    assert page.locator("h2").first.inner_text() == "Findings"
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") > 10


def test_a_report_to_share_has_no_faces_or_ids(dataset, material):
    outputs = run_audit(material, Options(images=False))
    text = outputs.html + outputs.json + outputs.datasheet
    assert "image/jpeg" not in text
    assert [name for name in (*dataset.subjects, *dataset.by_id) if name in text] == []


def test_estimates_stay_apart_from_what_people_reported(material, monkeypatch):
    """deepface's attribute weights are a download, so a stand-in answers for them."""
    pytest.importorskip("deepface")
    from morphset.faces.matchers import load_deepface

    load_deepface("test")
    answer = [{"dominant_gender": "Woman", "age": 60, "dominant_race": "middle eastern"}]
    monkeypatch.setattr("deepface.DeepFace.analyze", lambda *_, **__: answer)
    outputs = run_audit(replace(material, subsets=[]), Options(estimate=True))
    assert outputs.audit.estimated_demographics["gender"] == {"female": 16}
    assert "gender (estimate)" in outputs.html
    assert outputs.audit.demographics["ethnicity"] == {"missing": 16}
