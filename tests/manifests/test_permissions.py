"""A person's answers, from the table to all that is built and all that leaves."""

import json
import shutil

import pytest

import morphset
from morphset import MorphsetError
from morphset.manifests.permissions import publishable
from morphset.pipelines.withdrawal import withdraw
from morphset.support.files import sha256_file
from tests.helpers import build_here, photo, probe, write_rows

RECIPE = {
    "images": {"size": [140, 180]},
    "splits": {"train": 1, "dev": 0, "test": 0},
    "morphing": {"methods": ["landmark"], "alphas": [0.5]},
    "retouch": {"keep_unretouched": False},
    "field": {"cameras": []},
    "printscan": {"profiles": []},
    "gates": {"mode": "never"},
}
NAMES = {1: "Ada Lovelace", 2: "Ben Okri", 3: "Cy Young", 4: "Di Botcher", 5: "Eve Arnold"}


def table(folder, no_consent=("Eve Arnold",), private=("Ada Lovelace",), names=NAMES, header="publish"):
    rows = [
        (name, file, name not in no_consent, name not in private, f"room {number}")
        for number, name in names.items()
        for file in (photo(number), probe(number))
    ]
    return write_rows(folder / "subjects.csv", [("subject", "path", "consent", header, "office"), *rows])


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("permissions")
    return build_here(table(folder), folder / "out", RECIPE)


@pytest.fixture
def built(first, tmp_path):
    """A copy, with a table of its own."""
    return build_here(table(tmp_path), shutil.copytree(first.root, tmp_path / "out"))


def shown(dataset):
    dataset = morphset.Dataset.open(dataset.root)
    return {name for record in publishable(dataset, dataset) for name in record.subjects}


def test_a_build_keeps_nothing_of_someone_without_consent_but_the_reason(first):
    assert [reject.subject for reject in first.rejects if reject.reason == "no_consent"] == ["Eve Arnold"]
    files = {path.name: path.read_bytes() for path in first.root.rglob("*") if path.is_file()}
    assert [name for name, data in files.items() if b"Eve Arnold" in data] == ["rejects.csv"]
    assert not [name for name, data in files.items() if sha256_file(photo(5)) in name + data.decode("latin-1")]


def test_every_image_that_holds_a_private_face_is_held_back(first):
    held_back = [record for record in first if record not in publishable(first, first)]
    assert held_back == [record for record in first if "Ada Lovelace" in record.subjects]
    assert {(record.kind, record.holder == "Ada Lovelace") for record in held_back} >= {("morph", False)}


def test_the_gallery_shows_no_private_face_and_says_so(first):
    page = (first.root / "audit.html").read_text("utf-8")
    gallery = page[page.index("<h2>Gallery") : page.index("<h2>Datasheet")]
    assert "<img" in gallery
    assert "Ada" not in gallery
    assert f"{sum('Ada Lovelace' in record.subjects for record in first)} images are held back" in gallery


@pytest.mark.parametrize("answers", [{"private": ["Ben Okri"]}, {"no_consent": ["Ben Okri"]}])
def test_a_no_counts_before_the_next_build_and_a_yes_after_it(built, tmp_path, answers):
    table(tmp_path, **{"private": []} | answers)
    assert shown(built) == {"Cy Young", "Di Botcher"}


def test_a_no_follows_the_photos_to_another_id(built, tmp_path):
    table(tmp_path, private=["new"], names=NAMES | {2: "new"})
    assert shown(built) == {"Cy Young", "Di Botcher"}


def test_a_build_takes_in_a_yes(built, tmp_path):
    assert "Ada Lovelace" in shown(build_here(table(tmp_path, private=[]), built.root))


def test_a_table_that_has_become_unclear_lets_nothing_out_and_stops_no_withdrawal(built, tmp_path):
    table(tmp_path, header="may_publish")
    with pytest.raises(MorphsetError, match="publish may be 'may_publish'"):
        shown(built)
    withdraw(built.root, "Cy Young")
    assert "data:image/jpeg" not in (built.root / "audit.html").read_text("utf-8")


def test_a_column_that_is_lost_lets_nobody_out(built, tmp_path):
    with pytest.raises(MorphsetError, match="may not publish Ada Lovelace"):
        build_here(table(tmp_path, header="other"), built.root)


def test_consent_that_turns_to_no_stops_the_build_until_the_person_is_withdrawn(built, tmp_path):
    changed = table(tmp_path, no_consent=["renamed", "Eve Arnold"], names=NAMES | {2: "renamed"})
    with pytest.raises(MorphsetError, match=r"no longer gives consent for Ben Okri.*morphset\.withdraw"):
        build_here(changed, built.root)
    assert built.verify() == []
    withdraw(built.root, "Ben Okri")
    after = build_here(changed, built.root)
    assert {reject.subject for reject in after.rejects if reject.reason == "no_consent"} == {"Eve Arnold"}


@pytest.mark.parametrize("source", ["out", "subjects.csv"])
def test_a_stream_leaves_out_whoever_has_not_consented(built, tmp_path, source, caplog):
    table(tmp_path, no_consent=["Ben Okri", "Eve Arnold"])
    stream = morphset.MorphStream(tmp_path / source, split="all", size=64, variety=0, workers=1)
    assert "have not given consent" in caplog.text
    assert stream.subjects == ["Ada Lovelace", "Cy Young", "Di Botcher"]


@pytest.mark.parametrize("form", ["huggingface", "croissant", "revelio", "smdd", "editing"])
def test_no_private_face_and_no_name_is_exported(built, tmp_path, form):
    exported = morphset.export(built, tmp_path / "export", form)
    files = [path for path in exported.folder.rglob("*") if path.is_file()]
    hashes = set(map(sha256_file, files))
    left = [record for record in built if record.sha256 in hashes]
    kinds = {"morph"} if form == "editing" else {record.kind for record in left}
    assert sum(record.kind in kinds for record in left) == exported.images > 0
    assert "morph" in {record.kind for record in left}
    assert not [record for record in left if "Ada Lovelace" in record.subjects]
    assert exported.held_back == sum(record.kind in kinds and "Ada Lovelace" in record.subjects for record in built)
    for path in files:
        assert not [word for word in (*NAMES.values(), "room 2") if word.encode() in path.read_bytes()]


def test_sheets_hold_a_private_face_only_if_they_stay_in_the_lab(built, tmp_path):
    documents = [record for record in built if record.kind != "probe"]
    private = sum("Ada Lovelace" in record.subjects for record in documents)
    outside = morphset.sheets(built, tmp_path / "outside.pdf")
    assert (outside.images, outside.held_back) == (len(documents) - private, private)
    assert not [page for page in built.root.glob("sheets/*") if "Ada Lovelace" in page.read_text()]
    assert morphset.sheets(built, tmp_path / "inside.pdf", in_house=True).images == len(documents)


def test_a_pseudonym_follows_its_person_and_owes_nothing_to_their_id(built, tmp_path):
    before = morphset.export(built, tmp_path / "first", "huggingface").pseudonyms
    rows = map(json.loads, (tmp_path / "first/train/metadata.jsonl").read_text().splitlines())
    assert {row["holder"] for row in rows} == set(before.values())
    assert len(set(before.values())) == 3
    renamed = build_here(table(tmp_path, names=NAMES | {2: "Cy Young", 3: "Ben Okri"}), built.root)
    after = morphset.export(renamed, tmp_path / "second", "huggingface").pseudonyms
    assert after == before | {"Ben Okri": before["Cy Young"], "Cy Young": before["Ben Okri"]}


def test_a_build_names_the_exports_that_show_someone_who_has_since_said_no(built, tmp_path):
    morphset.export(built, tmp_path / "early", "smdd")
    told = []
    morphset.build(table(tmp_path, private=["Ben Okri"]), built.root, tell=told.append)
    assert [line for line in told if "early shows someone who does not agree to publication" in line]
