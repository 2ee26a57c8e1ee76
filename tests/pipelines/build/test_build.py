import json
import shutil
from collections import Counter

import numpy as np
import pytest
from PIL import Image

import morphset
from morphset.faces.decode import open_image
from morphset.faces.matchers import embed_image, get_matcher
from morphset.manifests.records import probes_by_subject
from morphset.pipelines.withdrawal import withdraw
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
    variants = Counter((r.retouch, r.medium, r.alpha) for r in dataset if set(r.subjects) == pair)
    retouched = {("auto", medium, alpha): 6 for medium in ("digital", "printscan") for alpha in (0.3, 0.5)}
    field = {("auto", "field", alpha): 4 for alpha in (0.3, 0.5)}
    assert variants == {("none", "digital", 0.3): 6, ("none", "digital", 0.5): 3, **retouched, **field}


def test_no_two_images_are_the_same(dataset):
    assert len({record.sha256 for record in dataset}) == len(dataset)


def prints_of(dataset):
    return [record for record in dataset if record.medium == "printscan"]


def test_both_classes_get_each_printer_equally(dataset):
    counts = Counter((record.split, record.kind, record.printer) for record in prints_of(dataset))
    for (split, kind, _), count in counts.items():
        assert count == counts[split, kind, "ferrara"]


def test_prints_fill_the_chips_budget(dataset):
    sizes = [dataset.file(record).stat().st_size for record in prints_of(dataset) if record.printer != "ferrara"]
    assert min(sizes) >= 0.95 * 15360
    assert max(sizes) <= 15360


def test_prints_are_made_from_digital_images(dataset):
    assert {dataset.by_id[record.parent].medium for record in prints_of(dataset)} == {"digital"}


@pytest.mark.parametrize("matcher", ["dlib", "sface"])
def test_scores_come_from_the_stored_files(dataset, matcher):
    def embedding(record):
        return embed_image(dataset.image(record), [matcher])[matcher]

    probes = probes_by_subject(dataset.records)
    for morph in [record for record in dataset if record.kind == "morph"][::61]:
        for subject, stored in zip(morph.subjects, morph.scores[matcher], strict=True):
            scores = [get_matcher(matcher).score(embedding(morph), embedding(own)) for own in probes[subject]]
            assert scores == pytest.approx(stored, abs=1e-5)


def test_a_morph_is_of_high_quality_if_both_matchers_accept_both_people(dataset):
    morphs = [record for record in dataset if record.kind == "morph"]
    for morph in morphs:
        dlib_accepts = all(min(distances) < 0.5085 for distances in morph.scores["dlib"])
        sface_accepts = all(max(similarities) > 0.4047 for similarities in morph.scores["sface"])
        assert morph.quality == ("high" if dlib_accepts and sface_accepts else "low")
    assert {morph.quality for morph in morphs} == {"high", "low"}


def test_images_are_made_again_to_the_byte_without_the_private_folder(dataset, tmp_path):
    copy = copy_of(dataset, tmp_path)
    shutil.rmtree(copy.root / ".morphset")
    for record in dataset.records[::17]:
        assert copy.remake(record.id, photos=dataset.root.with_name("photos")) == dataset.file(record).read_bytes()


def test_nothing_public_names_this_machine(dataset):
    assert not [name for name, data in public_files(dataset.root).items() if str(dataset.root.parent).encode() in data]


@pytest.fixture(scope="module")
def untidy(tmp_path_factory):
    """With awkward ids, a broken file, a second enrolment photo, one person twice, and two people without probes."""
    folder = tmp_path_factory.mktemp("untidy")
    exif = Image.Exif()
    exif[0x013B] = "Secret Name"
    (folder / "empty.jpg").touch()
    more = [
        ("=broken\rid", folder / "empty.jpg", "enrolment"),
        ("001", probe(1, 2), "enrolment"),
        ("../x", save(pixels(3), folder / "again.jpg", exif=exif), "enrolment"),
        ("A", photo(6), "enrolment"),
        ("a", photo(7), "enrolment"),
    ]
    table = table_of(folder / "t.csv", [1, 2, 3, 4], more)
    return build_here(table, folder / "out", SMALL | {"intake": {"most_yaw": 30}})


def test_rejects_are_listed_as_text(untidy):
    rows = [row for row in read_rows(untidy.root / "rejects.csv") if row["reason"] != "unpaired"]
    assert [(row["subject"], row["reason"]) for row in rows] == [("'=broken\rid", "unreadable"), ("003", "same_person")]
    assert untidy.verify() == []


def test_two_ids_of_one_person_share_a_split_and_no_morph(untidy):
    assert untidy.subjects["../x"].split == untidy.subjects["003"].split
    assert {"../x", "003"} not in [set(record.subjects) for record in untidy]


def test_ids_are_text_and_never_file_names(untidy):
    assert {r.holder for r in untidy if r.kind == "bona_fide"} == {"001", "002", "003", "004", "../x", "A", "a"}
    assert not list(untidy.root.parent.rglob("x"))


def test_with_two_enrolment_photos_the_morphed_one_is_not_the_bona_fide_one(untidy):
    first, second = untidy.subjects["001"].with_role("enrolment")
    documents = [record for record in untidy if record.purpose == "detection" and record.kind != "probe"]
    used = {(r.kind, r.sources[r.subjects.index("001")]) for r in documents if "001" in r.subjects}
    assert used == {("morph", first.sha256), ("bona_fide", second.sha256)}


def test_quality_is_unknown_without_probes(untidy):
    assert {r.quality for r in untidy if r.kind == "morph" and {"A", "a"} & set(r.subjects)} == {"unknown"}


def test_no_metadata_reaches_an_image(untidy):
    for record in untidy:
        data = untidy.file(record).read_bytes()
        assert b"Secret" not in data
        assert not open_image(data).getexif()


@pytest.fixture(scope="module")
def built_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    return build_here(table_of(folder / "t.csv", range(1, 7)), folder / "out", SMALL)


@pytest.fixture
def small(built_once, tmp_path):
    """A copy to change. Its table is `tmp_path / "t.csv"`."""
    table_of(tmp_path / "t.csv", range(1, 7))
    return copy_of(built_once, tmp_path)


def stamps(dataset):
    return {record.id: dataset.file(record).stat().st_mtime_ns for record in dataset}


def test_a_rebuild_with_nothing_to_do_does_nothing(small, tmp_path):
    before, files, stages = stamps(small), public_files(small.root), []
    morphset.build(tmp_path / "t.csv", small.root, report=lambda *progress: stages.append(progress))
    assert stages == []
    assert stamps(small) == before
    assert public_files(small.root) == files


def test_a_rebuild_mends_a_damaged_image(small, tmp_path):
    files = public_files(small.root)
    small.file(small.records[0]).write_bytes(b"half")
    assert public_files(build_here(tmp_path / "t.csv", small.root).root) == files


def test_another_printer_redoes_only_the_prints_and_equals_a_clean_build(small, tmp_path):
    before, recipe = stamps(small), SMALL | {"printscan": {"profiles": ["ferrara"]}}
    changed = build_here(tmp_path / "t.csv", small.root, recipe)
    after = stamps(changed)
    assert {record.medium for record in changed if before.get(record.id) != after[record.id]} == {"printscan"}
    assert public_files(changed.root) == public_files(build_here(tmp_path / "t.csv", tmp_path / "clean", recipe).root)


def test_a_retaken_photo_redoes_only_its_own_images(small, tmp_path):
    table, before = tmp_path / "t.csv", stamps(small)
    new_photo = save(pixels(1), tmp_path / "new.jpg")
    table.write_text(table.read_text("utf-8").replace(str(photo(1)), str(new_photo)), "utf-8")
    retaken = build_here(table, small.root)
    redone = [record for record in retaken if record.id not in before]
    assert {record.kind for record in redone} == {"morph", "bona_fide"}
    assert all("001" in record.subjects for record in redone)
    assert len(list(retaken.root.glob("images/*/*/*"))) == len(retaken)
    assert retaken.verify() == []


@pytest.mark.parametrize(
    ("people", "change", "cause"),
    [
        (range(1, 7), {"seed": 5}, "the seed cannot change"),
        (range(1, 7), {"splits": {"train": 0.3, "test": 0.5}}, r"\[splits\] cannot change"),
        (range(1, 7), {"pairing": {"across_sites": True}}, r"\[pairing\] cannot change"),
        (range(1, 7), {"morphing": {"landmarks": "supplied"}}, "No photo can be used"),
        ([11, 12], {}, "other people"),
    ],
)
def test_a_refused_rebuild_leaves_the_dataset_whole(people, change, cause, small, tmp_path):
    with pytest.raises(morphset.MorphsetError, match=cause):
        morphset.build(table_of(tmp_path / "u.csv", people), small.root, SMALL | change)
    assert morphset.Dataset.open(small.root).info == small.info


def test_a_dataset_grows_and_keeps_its_records(small, tmp_path):
    before = dict(small.by_id)
    grown = build_here(table_of(tmp_path / "t.csv", range(1, 9)), small.root)
    assert before.items() < grown.by_id.items()
    assert len(grown.ledger.pairs) == 4


def test_a_second_site_can_join_a_dataset_of_one_table(small, tmp_path):
    splits = {f"t/{name}": subject.split for name, subject in small.subjects.items()}
    grown = build_here([tmp_path / "t.csv", table_of(tmp_path / "south.csv", [7, 8])], small.root)
    assert {name: subject.split for name, subject in grown.subjects.items() if subject.site == "t"} == splits
    assert grown.verify() == []


def test_a_folder_that_is_not_ours_is_left_alone(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/dataset.json").write_text('{"mine": true}')
    with pytest.raises(morphset.MorphsetError, match="not a morphset dataset"):
        morphset.build(table_of(tmp_path / "t.csv", [1, 2]), tmp_path / "out")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["dataset.json"]


def test_a_dry_run_plans_what_a_build_makes(small, tmp_path):
    planned = morphset.build(tmp_path / "t.csv", tmp_path / "dry", SMALL, workers=1, dry_run=True)
    assert {record.id for record in planned.records} == small.by_id.keys()
    assert not (tmp_path / "dry").exists()
    assert planned.bytes == pytest.approx(sum(small.file(record).stat().st_size for record in small), rel=0.3)
    test = next(test for test in planned.tests if test.protocol == "smad-digital")
    labels = [row["label"] for row in read_rows(small.root / "protocols/smad-digital/test.csv")]
    assert (test.bona_fide_tasks, test.morph_tasks) == (labels.count("bona_fide"), labels.count("morph"))
    assert test.people == 2 * test.pairs == sum(subject.split == "test" for subject in small.subjects.values())
    assert (1 - test.least_bpcer) ** test.people == pytest.approx(0.05)


def test_the_folders_recipe_makes_the_dataset_again_and_a_users_edit_is_kept(small, tmp_path):
    written = small.root / "recipe.toml"
    planned = morphset.build(tmp_path / "t.csv", tmp_path / "again", written, workers=1, dry_run=True)
    assert planned.recipe == small.recipe
    assert {record.id for record in planned.records} == small.by_id.keys()
    edited = written.read_text().replace("morphset-dataset", "mine")
    written.write_text(edited)
    assert build_here(tmp_path / "t.csv", small.root).verify() == []
    assert written.read_text() == edited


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
    assert built.rejects == []
    assert any(pair.already_match for pair in built.ledger.pairs)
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
    assert set(rebuilt.subjects) == {"002", "003", "004"}
    assert "withdrawn" in [r.reason for r in rebuilt.rejects]
