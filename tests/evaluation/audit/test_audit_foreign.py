import pytest
import typer

import morphset
from morphset.cli.audit import audit as audit_command
from morphset.evaluation.audit.run import Options, run_audit
from morphset.evaluation.audit.sources import gather
from morphset.support.errors import MorphsetError
from tests.helpers import face, save, write_rows

SIZE = (192, 247)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """Twelve people. A method that copies the holder cannot pass as both."""
    root = tmp_path_factory.mktemp("foreign")
    for a in range(1, 13):
        portrait = morphset.portrait(face(a), SIZE)
        save(portrait, root / f"bonafide/{a}.png")
        save(morphset.portrait(face(a), (220, 220)), root / f"probes/{a}_1.png")
        if a % 2:
            save(morphset.morph(face(a), face(a + 1), retouch=False, size=SIZE), root / f"blend/{a}_{a + 1}.png")
            save(portrait, root / f"copy/{a}_{a + 1}.png")
    return root


@pytest.fixture(scope="module")
def material(folders):
    return gather(folders)


def test_probes_give_a_foreign_set_its_attack_strength(material):
    audit = run_audit(material, Options()).audit
    rates = {row.value: row.rate for row in audit.high_quality if row.attribute == "method"}
    assert rates["blend"] > 0.3
    assert rates["copy"] < 0.2
    assert audit.false_matches["dlib"][0].sample == 12 * 11


def test_probes_give_a_foreign_set_its_differential_traits(material):
    (result,) = [one for one in run_audit(material, Options()).audit.shortcuts if one.task == "dmad"]
    assert (result.bona_fide, result.morphs) == (12, 24)
    assert {trait.trait: trait.auc for trait in result.traits}["surround"] > 0.62


def test_a_shared_report_names_no_folder(material, folders):
    outputs = run_audit(material, Options(images=False))
    for name in ("blend", "copy", folders.name):
        assert name not in outputs.json


def test_the_reading_is_announced_before_any_image_is_measured(folders):
    def stop(*_):
        raise RuntimeError

    told = []
    with pytest.raises(RuntimeError):
        morphset.audit(folders, report=stop, tell=told.append)
    assert "12 bona fide images, 12 morphs, 12 probes, 12 people" in " ".join(told)


def test_strict_fails_a_partial_leak_in_a_small_set_with_a_folder_for_each_morph(tmp_path, capsys):
    for number in range(1, 17):
        save(morphset.portrait(face(number), (96, 124)), tmp_path / f"bonafide/{number}.png")
        width = 96 if number < 5 else 90 + 12 * (number % 2)
        save(morphset.portrait(face(number), (width, 124)), tmp_path / f"morphs/Ann{number}/m.png")
    with pytest.raises(typer.Exit):
        audit_command(tmp_path, out=tmp_path / "r.html", strict=True)
    assert "“all morphs”, width alone" in capsys.readouterr().out
    with pytest.raises(MorphsetError, match="width alone"):
        morphset.audit(morphset.open_set(tmp_path), strict=True)


@pytest.fixture(scope="module")
def crossing(tmp_path_factory):
    root = tmp_path_factory.mktemp("crossing")
    rows = [("path", "label", "subject", "subject_b", "split")]
    for n in range(1, 10):
        rows.append((save(morphset.portrait(face(n), SIZE), root / f"{n}.png"), 0, n, "", "train" if n < 9 else "test"))
    for n in (*range(2, 8), 9):
        rows.append((save(morphset.morph(face(n), face(1), size=SIZE), root / f"m{n}.png"), 1, n, 1, "Train"))
    rows.append((save(morphset.portrait(face(8), (150, 193)), root / "copy.jpg"), 0, "alias", "", "test"))
    (root / "broken.png").write_bytes(b"")
    rows.append(("broken.png", 0, "", "", ""))
    return run_audit(gather(write_rows(root / "set.csv", rows)), Options()).audit


@pytest.mark.parametrize(
    "count", ["people_in_several_splits", "same_face_across_splits", "over_used_subjects", "unreadable"]
)
def test_each_planted_fault_of_integrity_is_counted_once(crossing, count):
    assert getattr(crossing.integrity, count) == 1


def test_a_resized_copy_in_another_split_is_found(crossing):
    examples = [example for finding in crossing.findings if "near-dup" in finding.text for example in finding.examples]
    assert any("8.png (train)" in example and "copy.jpg (test)" in example for example in examples)


def test_a_set_whose_morphs_cannot_be_read_is_refused(tmp_path):
    save(morphset.portrait(face(1), SIZE), tmp_path / "bonafide/1.png")
    (tmp_path / "morphs").mkdir()
    (tmp_path / "morphs/1.png").write_bytes(b"no image")
    with pytest.raises(MorphsetError, match=r"No morph of .* can be read: morphs/1\.png"):
        gather(tmp_path)
