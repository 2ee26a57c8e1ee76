"""Every command that changes something is killed at many points, and running it again finishes it."""

import errno
import itertools
import os
import shutil
from contextlib import suppress

import pytest

from morphset import MorphsetError
from morphset.manifests.journal import read_journal
from morphset.pipelines.round_trips.importing import forget_missing_imports
from morphset.sets.release import release_problems
from tests.custody.kills import killed_after
from tests.custody.lab import photos_of
from tests.helpers import public_files


def killed_copies(lab, command, every):
    """Copies of the lab in which the command was killed, at one point after another."""
    for changes in itertools.count(0, every):
        copy = lab.copy_to(lab.folder / f"killed-{changes}")
        if not killed_after(changes, lambda copy=copy: command(copy)):
            assert changes > 3 * every
            return
        yield copy


def test_a_killed_withdrawal_is_finished_by_running_it_again(lab):
    lab.import_scan(lab.print_and_scan("sheet", lab.documents_of(1, "morph") + lab.documents_of(2, "bona_fide")))
    lab.seal("release")
    undisturbed = lab.copy_to(lab.folder / "undisturbed")
    undisturbed.withdraw(1)
    for copy in killed_copies(lab, lambda copy: copy.withdraw(1), every=7):
        with suppress(MorphsetError):  # it may have ended but for a last clean-up
            copy.withdraw(1)
        assert public_files(copy.root) == public_files(undisturbed.root)
        assert copy.traces_of(photos_of(1)) == []


def test_once_anything_is_erased_no_build_keeps_the_person(lab):
    lab.import_scan(lab.print_and_scan("sheet", lab.documents_of(1, "bona_fide")))
    before = public_files(lab.root)
    for copy in killed_copies(lab, lambda copy: copy.withdraw(1), every=11):
        if not before.items() <= public_files(copy.root).items():
            assert copy.build().verify() == []
            assert copy.traces_of(photos_of(1)) == []


def test_a_killed_import_is_finished_by_running_it_again(lab):
    scan = lab.print_and_scan("sheet", lab.documents_of(1, "morph") + lab.documents_of(1, "bona_fide"))
    undisturbed = lab.copy_to(lab.folder / "undisturbed")
    undisturbed.import_scan(scan)
    for copy in killed_copies(lab, lambda copy: copy.import_scan(scan), every=7):
        copy.import_scan(scan)
        assert public_files(copy.root) == public_files(undisturbed.root)


def test_a_withdrawal_finds_what_a_killed_import_left(lab):
    scan = lab.print_and_scan("sheet", lab.documents_of(1, "morph") + lab.documents_of(1, "bona_fide"))
    for copy in itertools.islice(killed_copies(lab, lambda copy: copy.import_scan(scan), every=4), 8):
        copy.withdraw(1)
        assert list(copy.root.glob("imported/*")) == []
        assert copy.dataset.verify() == []


def test_a_killed_seal_is_finished_by_running_it_again(lab):
    for copy in killed_copies(lab, lambda copy: copy.seal("release"), every=5):
        if not (copy.folder / "release/release.json").exists() or list(copy.folder.glob("release/.morphset*")):
            copy.seal("release")
        assert release_problems(copy.folder / "release", copy.key) == []
        assert list(copy.folder.glob("release/.morphset*")) == []
        assert read_journal(copy.dataset)[-1].copied
        assert copy.dataset.verify() == []


def test_a_withdrawal_finds_what_a_killed_export_left(lab):
    leaving = lab.people_in("train")[0]
    theirs = {record.sha256 for record in lab.dataset if lab.ids[leaving] in record.subjects}
    for copy in killed_copies(lab, lambda copy: copy.export("export"), every=3):
        plan = copy.withdraw(leaving)
        assert copy.traces_of(theirs) == []
        if list(copy.folder.glob("export/train/images/*")):
            assert [handout.path for handout in plan.handouts] == [str(copy.folder / "export")]


def test_a_full_disk_leaves_no_key_no_faces_and_no_entry(lab, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", full)
        lab.seal("release")
    assert sorted(path.name for path in lab.folder.iterdir()) == ["out", "state"]
    assert read_journal(lab.dataset) == []


def test_an_empty_key_is_replaced(lab):
    lab.key.touch()
    assert lab.seal("release").new_key


def test_a_missing_import_stops_a_build_until_it_is_back_or_given_up(lab):
    scan = lab.print_and_scan("sheet", lab.documents_of(1, "bona_fide"))
    lab.import_scan(scan)
    (lab.root / lab.imports()[0].path).unlink()
    with pytest.raises(MorphsetError, match="Imported images are missing"):
        lab.build()
    assert lab.import_scan(scan).added == 1
    assert lab.build().verify() == []
    shutil.rmtree(lab.root / "imported")
    with pytest.raises(MorphsetError, match="Imported images are missing"):
        lab.build()
    assert len(forget_missing_imports(lab.root)) == 1
    assert lab.build().verify() == []
