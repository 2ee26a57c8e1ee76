import pytest

import morphset
from morphset.manifests.decisions import morph_item, photo_item
from tests.helpers import build_here, public_files, read_rows, write_rows


def decide(dataset, *rows):
    """Each row is an item, a decision, and perhaps a partner."""
    filled = [(item, decision, "".join(partner), "too soft", "Ada") for item, decision, *partner in rows]
    file = write_rows(
        dataset.root.parent / "decisions.csv", [("Item", "Decision", "Partner", "Note", "Reviewer"), *filled]
    )
    result = morphset.import_files(dataset.root, file)
    return morphset.Dataset.open(dataset.root), result


def photo_of(dataset, name):
    return photo_item(dataset.subjects[name].photos[0].sha256)


def morphs(dataset, split):
    return [record for record in dataset if record.kind == "morph" and record.split == split]


def couples(dataset, split):
    return [pair.subjects for pair in dataset.ledger.pairs if pair.split == split]


def listed(dataset):
    return {row["image"] for file in dataset.root.glob("protocols/*/*.csv") for row in read_rows(file)}


def test_a_rejection_follows_the_photos_through_new_ids_and_new_pixels(reviewed, table, tmp_path):
    morph = morphs(reviewed, "train")[0]
    after, result = decide(reviewed, (morph_item(morph, reviewed.by_id), "Reject"), ("morph-0123", "accept"))
    assert (result.added, len(result.skipped)) == (1, 1)
    assert listed(after) == listed(morphset.Dataset.open(table.parent / "out")) - {morph.path}
    assert decide(after, (morph_item(morph, reviewed.by_id), "reject"))[1].already_there == 1

    renamed = [("p" + row["subject"], row["path"], row["role"]) for row in read_rows(table)]
    recipe = after.info.recipe | {"retouch": {"steps": ["hair"]}, "printscan": {}}
    rebuilt = build_here(write_rows(tmp_path / "t.csv", [("subject", "path", "role"), *renamed]), after.root, recipe)
    refused = [record for record in rebuilt if record.refused]
    assert [(r.sources, r.medium) for r in refused] == [(morph.sources, "digital"), (morph.sources, "printscan")]
    assert morph.id not in rebuilt.by_id
    assert refused[1].reviews[-1].reviewer == "Ada"
    assert rebuilt.verify() == []

    morphset.withdraw(rebuilt.root, refused[0].hidden)
    assert not any(b"Ada" in data for name, data in public_files(rebuilt.root).items() if name.endswith(("json", "l")))


def test_a_new_partner_frees_two_people_for_each_other(reviewed, table):
    (a, b), (c, d) = couples(reviewed, "train")
    after, result = decide(reviewed, (photo_of(reviewed, a), "pair", photo_of(reviewed, c)))
    assert all(record.refused for record in morphs(after, "train"))
    assert any("morphset.build()" in note for note in result.notes)
    rebuilt = build_here(table, after.root)
    assert {frozenset(r.subjects) for r in morphs(rebuilt, "train")} == {frozenset((a, c)), frozenset((b, d))}
    assert all(pair.scores for pair in rebuilt.ledger.pairs)
    chosen = next(record for record in morphs(rebuilt, "train") if record.holder == a)
    assert (chosen.refused, chosen.reviews[0].about, chosen.reviews[0].reviewer) == (False, "pair", "Ada")
    assert couples(rebuilt, "test") == couples(reviewed, "test")


def test_a_reviewer_overrules_doubtful_photos_either_way(reviewed, table):
    after, _ = decide(reviewed, (photo_of(reviewed, "009"), "accept"), (photo_of(reviewed, "010"), "reject"))
    assert {record.verdict for record in after if record.is_portrait and record.holder == "009"} == {"pass"}
    assert all(record.refused for record in after if "010" in record.subjects and record.kind != "probe")
    rebuilt = build_here(table, after.root)
    assert not any("010" in record.subjects for record in rebuilt)
    assert ("010", "rejected_in_review") in [(reject.subject, reject.reason) for reject in rebuilt.rejects]
    decide(rebuilt, (photo_of(reviewed, "010"), "accept"))
    assert build_here(table, after.root).by_id.keys() == reviewed.by_id.keys()


def test_a_bad_row_or_harm_to_a_sealed_release_changes_nothing(reviewed, tmp_path):
    morphset.seal(reviewed.root, tmp_path / "release", key=tmp_path / "key")
    before = public_files(reviewed.root)
    (a, _), (c, _) = couples(reviewed, "test")
    outsider = couples(reviewed, "train")[0][0]
    harmless = (morph_item(morphs(reviewed, "train")[0], reviewed.by_id), "reject")
    sealed = morph_item(morphs(reviewed, "test")[0], reviewed.by_id)
    for row, message in (
        ((photo_of(reviewed, a), "pair", photo_of(reviewed, c)), "row 3 would change .* sealed release"),
        ((sealed, "reject"), "row 3 would change .* sealed release"),
        ((photo_of(reviewed, a), "pair", photo_of(reviewed, outsider)), "is in test and .* in train"),
        ((photo_of(reviewed, a), "retouch"), "row 3: unknown decision"),
    ):
        with pytest.raises(morphset.MorphsetError, match=message):
            decide(reviewed, harmless, row)
        assert public_files(reviewed.root) == before
    assert decide(reviewed, harmless, (sealed, "accept"))[0].verify() == []
    assert morphset.review(reviewed, tmp_path / "review.html").pairs == 2


def test_the_editor_gets_the_morphs_that_were_sent_with_notes_and_sources(reviewed, tmp_path):
    morph = morphs(reviewed, "test")[0]
    decide(reviewed, (morph_item(morph, reviewed.by_id), "retouch"))
    folder = tmp_path / "editing"
    morphset.export(reviewed.root, folder, "editing")
    assert [path.name for path in folder.glob("*.png")] == [f"{morph.id}.png"]
    [row] = read_rows(folder / "worksheet.csv")
    assert (row["morph"], row["note"], row["reviewer"]) == (f"{morph.id}.png", "too soft", "Ada")
    portraits = {record.holder: reviewed.file(record).read_bytes() for record in reviewed if record.is_portrait}
    assert [(folder / row[who]).read_bytes() for who in ("holder", "hidden")] == [portraits[n] for n in morph.subjects]
    assert "too soft" in (folder / "worksheet.html").read_text()
