import json
import shutil
from collections import Counter

import numpy as np
import pytest
from PIL import Image

import morphset
from morphset.faces.decode import open_image
from morphset.faces.matchers import embed_image, get_matcher
from morphset.pipelines.build.build import forecast, prepare
from morphset.pipelines.withdrawal import withdraw
from morphset.support import geometry
from tests.helpers import (
    LONDON,
    SMALL,
    build_here,
    copy_of,
    needs_london,
    photo,
    pixels,
    probe,
    public_files,
    read_rows,
    save,
    table_of,
    write_rows,
)


def test_every_variant_is_made_once(dataset):
    pair = set(next(record for record in dataset if record.kind == "morph" and record.purpose == "detection").subjects)
    own = Counter((r.retouch, r.medium, r.alpha) for r in dataset if set(r.subjects) == pair)
    retouched = {("auto", medium, alpha): 6 for medium in ("digital", "printscan") for alpha in (0.3, 0.5)}
    assert own == {("none", "digital", 0.3): 6, ("none", "digital", 0.5): 3, **retouched}
    assert len({record.sha256 for record in dataset}) == len(dataset)


def test_both_classes_get_each_printer_equally_as_chip_images(dataset):
    prints = [record for record in dataset if record.medium == "printscan"]
    counts = Counter((record.split, record.kind, record.printer) for record in prints)
    assert all(count == counts[split, kind, "ferrara"] for (split, kind, _), count in counts.items())
    assert all(
        0.95 * 15360 <= dataset.file(record).stat().st_size <= 15360 for record in prints if record.printer != "ferrara"
    )
    assert {dataset.by_id[record.parent].medium for record in prints} == {"digital"}


def test_labels_come_from_the_stored_files(dataset):
    limits = dataset.info.thresholds
    probes = [(r.subjects[0], embed_image(dataset.image(r), limits)) for r in dataset if r.kind == "probe"]
    chosen = [record for record in dataset if record.kind == "morph"][::13]
    for record in chosen:
        seen = embed_image(dataset.image(record), limits)
        scores = {
            n: [[get_matcher(n).score(seen[n], p[n]) for who, p in probes if who == s] for s in record.subjects]
            for n in limits
        }
        assert all(np.allclose(scores[name], record.scores[name], atol=1e-5) for name in limits)
        passes = (np.min(scores["dlib"], axis=1) < 0.5085).all() and (np.max(scores["sface"], axis=1) > 0.4047).all()
        assert record.quality == ("high" if passes else "low")
    assert {record.quality for record in chosen} == {"high", "low"} and limits["dlib"].source == "london"


def test_images_are_made_again_to_the_byte_without_the_private_folder(dataset, tmp_path):
    copy = copy_of(dataset, tmp_path)
    shutil.rmtree(copy.root / ".morphset")
    for record in dataset.records[::17]:
        assert copy.remake(record.id, photos=dataset.root.with_name("photos")) == dataset.file(record).read_bytes()


def test_nothing_public_names_this_machine(dataset):
    assert not [name for name, data in public_files(dataset.root).items() if str(dataset.root.parent).encode() in data]


def test_intake_leaves_out_bad_photos_with_reasons(tmp_path):
    exif = Image.Exif()
    exif[0x013B] = "Secret Name"
    (tmp_path / "empty.jpg").write_bytes(b"")
    more = [
        ("=broken", tmp_path / "empty.jpg", "enrolment"),
        ("=broken", probe(9), "probe"),
        ("blank", save(np.full((600, 500, 3), 128, np.uint8), tmp_path / "blank.png"), "enrolment"),
        ("couple", save(np.hstack([pixels(10), pixels(11)]), tmp_path / "two.jpg"), "enrolment"),
        ("small", save(geometry.reduce(pixels(12), 6), tmp_path / "small.png"), "enrolment"),
        ("001", probe(5), "probe"),
        ("001", probe(1, 2), "enrolment"),
        ("002", photo(2), "enrolment"),
        ("../x", save(pixels(3), tmp_path / "again.jpg", exif=exif), "enrolment"),
        ("A", photo(6), "enrolment"),
        ("a", photo(7), "enrolment"),
    ]
    built = build_here(
        table_of(tmp_path / "t.csv", [1, 2, 3, 4], more), tmp_path / "out", SMALL | {"intake": {"most_yaw": 30}}
    )
    assert Counter((r.subject, r.reason) for r in built.rejects if r.reason != "unpaired") == Counter(
        [("=broken", "unreadable"), ("=broken", "no_enrolment"), ("blank", "no_face"), ("couple", "several_faces"),
         ("small", "face_too_small"), ("001", "someone_else"), ("002", "duplicate"), ("003", "same_person")]
    )  # fmt: skip
    assert "'=broken" in (built.root / "rejects.csv").read_text() and built.verify() == []
    assert built.subjects["../x"].split == built.subjects["003"].split
    assert {"../x", "003"} not in [set(record.subjects) for record in built]
    assert {r.subjects[0] for r in built if r.kind == "bona_fide"} == {"001", "002", "003", "004", "../x", "A", "a"}
    sources = {
        kind: {s for r in built if r.kind == kind for s, who in zip(r.sources, r.subjects, strict=True) if who == "001"}
        for kind in ("morph", "bona_fide")
    }
    assert sources["morph"].isdisjoint(sources["bona_fide"]) and all(sources.values())
    assert {r.quality for r in built if r.kind == "morph" and {"A", "a"} & set(r.subjects)} == {"unknown"}
    assert not [
        r for r in built if b"Secret" in built.file(r).read_bytes() or open_image(built.file(r).read_bytes()).getexif()
    ]
    assert not (tmp_path / "x").exists()
    turned = forecast(
        prepare(
            table_of(tmp_path / "u.csv", [2, 3], [("turned", probe(1), "enrolment")]),
            built.root.with_name("o"),
            {"intake": {"most_yaw": 4.5}},
        )
    )
    assert ("turned", "not_frontal") in [(reject.subject, reject.reason) for reject in turned.rejects]


@pytest.fixture
def small(tmp_path):
    return build_here(table_of(tmp_path / "t.csv", range(1, 7)), tmp_path / "out", SMALL)


def stamps(dataset):
    return {record.id: dataset.file(record).stat().st_mtime_ns for record in dataset}


def test_a_rebuild_redoes_only_what_changed(small, tmp_path):
    table, before, files = tmp_path / "t.csv", stamps(small), public_files(small.root)
    stages = []
    morphset.build(table, small.root, report=lambda *progress: stages.append(progress))
    assert stages == [] and stamps(small) == before and public_files(small.root) == files

    small.file(small.records[0]).write_bytes(b"half")
    assert public_files(build_here(table, small.root).root) == files

    before, recipe = stamps(small), SMALL | {"printscan": {"profiles": ["ferrara"]}}
    changed = build_here(table, small.root, recipe)
    assert {r.medium for r in changed if before.get(r.id) != stamps(changed)[r.id]} == {"printscan"}
    assert public_files(changed.root) == public_files(build_here(table, tmp_path / "clean", recipe).root)

    before = stamps(changed)
    table.write_text(table.read_text().replace(str(photo(1)), str(save(pixels(1), tmp_path / "new.jpg"))))
    retaken = build_here(table, small.root)
    redone = [r for r in retaken if r.id not in before]
    assert redone and all("001" in r.subjects and r.kind != "probe" for r in redone) and retaken.verify() == []
    assert len(list(retaken.root.glob("images/*/*/*"))) == len(retaken)


def test_what_is_frozen_stays(small, tmp_path):
    old = {record.id: record for record in small}
    for change in ({"seed": 5}, {"recipe": SMALL | {"splits": {"train": 0.3, "test": 0.5}}}):
        with pytest.raises(morphset.MorphsetError, match="frozen"):
            morphset.build(tmp_path / "t.csv", small.root, **change)
    with pytest.raises(morphset.MorphsetError, match="other people"):
        morphset.build(table_of(tmp_path / "u.csv", [11, 12]), small.root)
    with pytest.raises(morphset.MorphsetError, match="No photo can be used"):
        morphset.build(tmp_path / "t.csv", small.root, SMALL | {"morphing": {"landmarks": "supplied"}})
    assert morphset.Dataset.open(small.root).info == small.info
    grown = build_here(table_of(tmp_path / "t.csv", range(1, 11)), small.root)
    assert old.items() < grown.by_id.items() and len(grown.ledger.pairs) == 5


def test_a_folder_that_is_not_ours_is_left_alone(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/dataset.json").write_text('{"mine": true}')
    with pytest.raises(morphset.MorphsetError, match="not a morphset dataset"):
        morphset.build(table_of(tmp_path / "t.csv", [1, 2]), tmp_path / "out")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["dataset.json"]


def test_a_dry_run_plans_what_a_build_makes(small, tmp_path):
    planned = forecast(prepare(tmp_path / "t.csv", tmp_path / "dry", SMALL))
    assert {record.id for record in planned.records} == small.by_id.keys() and not (tmp_path / "dry").exists()
    assert planned.bytes == pytest.approx(sum(small.file(record).stat().st_size for record in small), rel=0.3)


def test_a_newer_format_is_refused(small):
    info = json.loads((small.root / "dataset.json").read_text())
    (small.root / "dataset.json").write_text(json.dumps(info | {"format": 99}))
    with pytest.raises(morphset.MorphsetError, match="upgrade morphset"):
        morphset.Dataset.open(small.root)


@needs_london
def test_londons_look_alikes_make_strong_morphs_and_are_not_taken_for_one_person(tmp_path):
    pairs = [list(row.values()) for row in read_rows(LONDON / "pairs.csv")[::3]] + [["062", "126"]]
    names = {name for pair in pairs for name in pair}
    rows = [
        (r["subject"], LONDON / r["path"], r["role"])
        for r in read_rows(LONDON / "subjects.csv")
        if r["subject"] in names
    ]
    recipe = SMALL | {"printscan": {"profiles": []}, "retouch": {"keep_unretouched": False}}
    table = write_rows(tmp_path / "t.csv", [("subject", "path", "role"), *rows])
    given = write_rows(tmp_path / "p.csv", [("a", "b"), *pairs])
    built = build_here(table, tmp_path / "out", recipe, given)
    assert built.rejects == [] and any(pair.already_match for pair in built.ledger.pairs)
    assert np.mean([record.quality == "high" for record in built if record.kind == "morph"]) > 0.75


@needs_london
def test_londons_own_templates_are_used_when_asked_for(tmp_path):
    table = write_rows(
        tmp_path / "t.csv", [("subject", "path"), *((n, LONDON / f"neutral/{n}_03.jpg") for n in ("001", "113"))]
    )
    detected = build_here(table, tmp_path / "a", SMALL)
    supplied = build_here(table, tmp_path / "b", SMALL | {"morphing": SMALL["morphing"] | {"landmarks": "supplied"}})
    assert all((a.sha256 == b.sha256) == (a.kind != "morph") for a, b in zip(detected, supplied, strict=True))


def test_a_withdrawal_takes_nobody_who_merely_shares_a_file(tmp_path):
    (tmp_path / "empty.jpg").touch()
    shared = [("001", tmp_path / "empty.jpg", "enrolment"), ("002", tmp_path / "empty.jpg", "enrolment")]
    table = table_of(tmp_path / "t.csv", range(1, 5), [*shared, ("003", photo(1), "probe")])
    withdraw(build_here(table, tmp_path / "out", SMALL).root, "001")
    rebuilt = build_here(table, tmp_path / "out")
    assert set(rebuilt.subjects) == {"002", "003", "004"} and "withdrawn" in [r.reason for r in rebuilt.rejects]
