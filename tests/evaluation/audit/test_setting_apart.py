"""Imports into a dataset of six pairs, which is just enough for the audit to judge."""

import json

import cv2
import numpy as np
import pytest

import morphset
from morphset.evaluation.audit.setting_apart import with_shortcuts_apart
from morphset.manifests.protocols.detection import detection_lists
from morphset.manifests.steps import EditStep, ScanStep
from morphset.measurements.traits import sharpness
from morphset.pipelines.round_trips.editing import export_for_editing, import_edits
from morphset.pipelines.round_trips.foreign_morphs import import_morphs, shortcuts_of
from morphset.rendering.frame import frame_for
from morphset.support.seeds import generator
from tests.helpers import SMALL, build_here, face, read_rows, save, table_of

SIZE = (280, 360)
RECIPE = SMALL | {
    "images": {"size": SIZE},
    "splits": {"train": 0, "dev": 0, "test": 1},
    "retouch": {"keep_unretouched": False},
    "printscan": {"profiles": []},
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """An editor has saved everything as JPEG. One tool's morphs are a little soft, and another's are noisy."""
    folder = tmp_path_factory.mktemp("apart")
    dataset = build_here(table_of(folder / "t.csv", range(1, 13)), folder / "out", RECIPE)
    export_for_editing(dataset, [r for r in dataset if r.subjects == sorted(r.subjects)], folder / "work")
    for file in (folder / "work").rglob("*.png"):
        save(dataset.image(file.stem), folder / f"edited/{file.stem}.jpg", quality=90)
    import_edits(dataset.root, [folder / "edited"], "pm01")
    for pair in dataset.ledger.pairs:
        morph = morphset.morph(face(int(pair.a)), face(int(pair.b)), size=SIZE)
        save(cv2.GaussianBlur(morph, (0, 0), 0.5), folder / f"soft/{pair.a}_{pair.b}.png")
        save(
            cv2.add(morph, generator(0).integers(60, size=morph.shape, dtype=np.uint8)),
            folder / f"noisy/{pair.a}_{pair.b}.png",
        )
    for tool in ("soft", "noisy"):
        import_morphs(dataset.root, [folder / tool], tool)
    return morphset.Dataset.open(dataset.root)


def listed(dataset, protocol):
    records = [dataset.by_path[row["image"]] for row in read_rows(dataset.root / f"protocols/{protocol}/test.csv")]
    return {(record.method, record.editor) for record in records}


def test_what_could_be_brought_to_one_footing_is_in_the_headline_lists(built):
    assert listed(built, "smad-digital") == {
        (None, None),
        (None, "pm01"),
        ("landmark", None),
        ("landmark", "pm01"),
        ("soft", None),
    }
    assert built.verify() == []


def test_a_soft_tools_morphs_are_as_sharp_as_their_holders_images(built):
    def of(record):
        return sharpness(built.image(record), frame_for(SIZE).eyes)

    holders = {record.holder: of(record) for record in built if record.is_portrait}
    ratios = [of(record) / holders[record.holder] for record in built if record.method == "soft"]
    assert np.median(ratios) == pytest.approx(1, abs=0.2)


def test_an_editors_jpeg_leaves_no_lattice(built):
    for record in built:
        if record.editor:
            luma = built.image(record) @ [0.299, 0.587, 0.114]
            assert abs(np.exp(2j * np.pi * luma).mean()) < 0.03


def test_what_is_still_flagged_has_lists_of_its_own(built):
    assert listed(built, "dmad-digital-apart-noisy") == {(None, None), (None, "pm01"), ("noisy", None)}
    assert "noisy" not in {method for method, _ in listed(built, "demorph-unseen")}
    faults = json.loads((built.root / "audit.json").read_bytes())["findings"]
    assert [fault for fault in faults if fault["area"] == "shortcuts"] == []
    assert "-apart-noisy" in shortcuts_of(built.root, "noisy")[0]


def test_an_edit_without_a_capture_step_is_set_apart_with_the_editors_bona_fide_images(built):
    def uncaptured(record):
        return record.replace(steps=[*record.steps[:-2], record.encoding]) if record.step(EditStep) else record

    records = with_shortcuts_apart(built.root, [uncaptured(record) for record in built], [])
    lists = {name: tasks for name, _, tasks in detection_lists(records, [], {}) if tasks}
    for name, editor in (("smad-digital", None), ("smad-digital-apart-editor-pm01", "pm01")):
        shown = {(task.label, built.by_path[task.image].editor) for task in lists[name]}
        assert shown == {("morph", editor), ("bona_fide", editor)}


def test_a_scanner_that_only_morphs_went_through_is_set_apart(built):
    morph = next(record for record in built if record.method == "landmark" and not record.editor)
    steps = morph.steps_followed_by(ScanStep(page="0", photo=1, dpi=300))
    scan = morph.replace(medium="printscan", printer="laser", scanner="flatbed", steps=steps)
    assert [record.set_apart for record in with_shortcuts_apart(built.root, [scan], [])] == ["scan-laser-flatbed"]
