"""An import can be taken back."""

import pytest
from typer.testing import CliRunner

import morphset
from morphset import MorphsetError
from morphset.cli.main import app
from tests.custody.test_interruptions import killed_copies
from tests.helpers import public_files


def with_an_edit(lab):
    (morph,) = lab.documents_of(1, "morph")
    lab.import_edit(lab.edit(lab.send_to_editor("work", morph)))
    return lab.imports()[0]


def test_one_editors_images_go_with_the_scans_of_them_and_nothing_else(lab):
    lab.import_scan(lab.print_and_scan("others", lab.documents_of(2, "bona_fide")))
    before = (lab.root / "manifest.jsonl").read_text(), sorted(lab.root.glob("imported/*"))
    with_an_edit(lab)
    lab.import_scan(lab.print_and_scan("edits", [record for record in lab.imports() if record.editor]))

    words = ["import", str(lab.root), "--undo", "--editor", "PM01"]
    refused = CliRunner().invoke(app, words, input="n\n")
    assert "2 images (2 morph)" in refused.output
    assert len(lab.imports()) == 3
    assert "Took back 2 images" in CliRunner().invoke(app, words, input="y\n").output
    assert ((lab.root / "manifest.jsonl").read_text(), sorted(lab.root.glob("imported/*"))) == before
    assert lab.build().verify() == []

    with pytest.raises(MorphsetError, match="did you mean 'flatbed'"):
        morphset.import_files(lab.root, undo=True, scanner="flatbad")
    assert len(morphset.import_files(lab.root, undo=True, scanner="flatbed").removed) == 1
    assert lab.imports() == []


def test_a_killed_undoing_is_finished_by_running_it_again(lab):
    with_an_edit(lab)
    undisturbed = lab.copy_to(lab.folder / "undisturbed")
    undisturbed.undo_edits()
    for copy in killed_copies(lab, lambda copy: copy.undo_edits(), every=9):
        if (copy.root / "dataset.json").read_bytes() != (undisturbed.root / "dataset.json").read_bytes():
            copy.undo_edits()
        assert public_files(copy.root) == public_files(undisturbed.root)
