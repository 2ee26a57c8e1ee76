"""Random sequences of commands, some of them killed and run again, hold three rules of the design."""

import itertools
import shutil
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

import morphset
from morphset import MorphsetError
from morphset.sets.release import open_table_truth
from morphset.support.files import sha256_file
from tests.custody.kills import killed_after
from tests.custody.lab import OTHER_RETOUCHING, PEOPLE, TINY, photos_of

people = st.sampled_from(PEOPLE)
kills = st.none() | st.integers(0, 60)
"""After how many changes to the disk a command is killed."""
UNDOINGS = {"scanner": "flatbed", "editor": "pm01"}


class Custody(RuleBasedStateMachine):
    def __init__(self, lab):
        super().__init__()
        self.lab = lab
        self.recipe = TINY
        self.names = (f"copy{number}" for number in itertools.count())
        self.first_splits = {record.sources[0]: record.split for record in lab.dataset}
        self.pixels_by_id = {}
        self.hashes_of = {person: photos_of(person) for person in PEOPLE}
        """Of each person's photos, and of every image that has shown them."""
        self.withdrawn = set()
        self.waiting_scans = []
        self.imported_from = {}
        """The records that were printed or edited and then imported, by who did that and their hash."""
        self.public_releases = []
        self.sealed_photos = set()
        self.exported_photos = set()
        lab.refusals = {"publish": set(), "consent": set()}
        self.back_up()

    def run(self, command, kill):
        if kill is None or killed_after(kill, command):
            command()

    def run_unless_refused(self, name, command, kill):
        """A copy that was killed after its last file is whole, and running it again is refused."""
        with suppress(MorphsetError):
            self.run(command, kill)
        return [path for path in (self.lab.folder / name).rglob("*") if path.is_file()]

    def photos_in(self, files):
        by_hash = {record.sha256: record for record in self.lab.dataset}
        return {photo for path in files if (record := by_hash.get(sha256_file(path))) for photo in record.sources}

    def assert_may_leave(self, photos, hosted=False):
        unwilling = self.withdrawn if hosted else self.withdrawn | self.lab.refusals["publish"]
        assert photos.isdisjoint(photo for person in unwilling for photo in photos_of(person))

    @rule(recipe=st.sampled_from([TINY, OTHER_RETOUCHING]), kill=kills)
    def build(self, recipe, kill):
        self.recipe = recipe
        self.run(lambda: self.lab.build(recipe), kill)

    @rule(one=people, other=people, kill=kills)
    def rename(self, one, other, kill):
        if one == other:
            self.lab.ids[one] += "b"
        else:
            self.lab.exchange_ids(one, other)
        self.build(self.recipe, kill)

    @rule(person=people)
    def print_a_sheet(self, person):
        if records := self.lab.documents_of(person, "bona_fide") + self.lab.documents_of(person, "morph"):
            self.waiting_scans.append((self.lab.print_and_scan(next(self.names), records), records))

    @precondition(lambda self: self.waiting_scans)
    @rule(kill=kills)
    def import_scans(self, kill):
        scan, records = self.waiting_scans.pop(0)
        self.run(lambda: self.lab.import_scan(scan), kill)
        self.imported_from |= {("scanner", record.sha256): record for record in records}

    @rule(person=people, kill=kills)
    def import_an_edit(self, person, kill):
        for morph in self.lab.documents_of(person, "morph"):
            try:
                file = self.lab.edit(self.lab.send_to_editor(next(self.names), morph))
            except MorphsetError:
                assert self.public_releases
                return
            self.run(lambda file=file: self.lab.import_edit(file), kill)
            self.imported_from["editor", morph.sha256] = morph

    @precondition(lambda self: self.imported_from)
    @rule(kill=kills)
    def undo_an_import(self, kill):
        who, _ = min(self.imported_from)
        with suppress(MorphsetError):  # its images may have gone with a withdrawal, or before the kill
            self.run(lambda: morphset.import_files(self.lab.root, undo=True, **{who: UNDOINGS[who]}), kill)
        self.imported_from = {key: record for key, record in self.imported_from.items() if key[0] != who}

    @rule(task=st.sampled_from([None, "smad", "dmad"]), kill=kills)
    def seal(self, task, kill):
        name = next(self.names)
        if files := self.run_unless_refused(name, lambda: self.lab.seal(name, task=task), kill):
            self.note_release(self.photos_in(files), self.lab.released_tasks(name))

    @rule(copy=st.sampled_from([None, shutil.copyfile]), hosted=st.booleans(), kill=kills)
    def seal_a_table(self, copy, hosted, kill):
        table = self.lab.table_of_test(next(self.names), copy, people=False)
        name = next(self.names)
        if self.run_unless_refused(name, lambda: self.lab.seal_table(table, name, hosted=hosted), kill):
            originals = open_table_truth(self.lab.folder / name, self.lab.key).originals.values()
            files = [table.parent / path for path in originals]
            self.note_release(self.photos_in(files), None if hosted else set(map(sha256_file, files)))

    @rule(kill=kills)
    def host_a_release(self, kill):
        name = next(self.names)
        if files := self.run_unless_refused(name, lambda: self.lab.seal(name, hosted=True), kill):
            self.note_release(self.photos_in(files), None)
            served = self.lab.host(name)
            test = morphset.open_set(self.lab.root).trials("smad-digital")
            assert sorted(trial.people for trial in served) == sorted(trial.people for trial in test)

    def note_release(self, photos, public_tasks):
        self.assert_may_leave(photos, hosted=public_tasks is None)
        self.sealed_photos |= photos
        if public_tasks is not None:
            self.public_releases.append(public_tasks)

    @rule(splits=st.sampled_from([(), (), ("test",)]), kill=kills)
    def export(self, splits, kill):
        name = next(self.names)
        photos = self.photos_in(self.run_unless_refused(name, lambda: self.lab.export(name, *splits), kill))
        self.assert_may_leave(photos)
        self.exported_photos |= photos

    @precondition(lambda self: len(self.withdrawn) < 3)
    @rule(person=people, by_the_table=st.booleans(), kill=kills)
    def withdraw(self, person, by_the_table, kill):
        if person in self.withdrawn:
            return
        if by_the_table:
            self.lab.refusals["consent"].add(person)
            with pytest.raises(MorphsetError, match="withdraw"):
                self.lab.build(self.recipe)
        self.run(lambda: self.lab.withdraw(person), kill)
        self.withdrawn.add(person)

    @rule(person=people, kill=kills)
    def change_consent_to_publish(self, person, kill):
        self.lab.refusals["publish"] ^= {person}
        self.build(self.recipe, kill)

    def back_up(self):
        folder = self.lab.back_up(next(self.names))
        self.backup = folder, self.recipe, dict(self.lab.ids), dict(self.imported_from), set(self.withdrawn)

    @rule(newer_backup=st.booleans(), kill=kills)
    def restore_the_backup(self, newer_backup, kill):
        """Scans and ids go back with the folder. Withdrawals, refusals and handouts must not."""
        folder, self.recipe, ids, imported_from, withdrawn = self.backup
        self.lab.restore(folder)
        self.lab.ids = dict(ids)
        self.imported_from = dict(imported_from)
        self.waiting_scans = []
        self.lab.table.unlink(missing_ok=True)
        for person in sorted(self.withdrawn - withdrawn):
            with pytest.raises(MorphsetError, match="older or a second copy"):
                morphset.open_set(self.lab.root)
            self.run(lambda person=person: self.lab.withdraw(person), kill)
        if newer_backup:
            self.back_up()

    @invariant()
    def the_dataset_is_sound(self):
        assert self.lab.dataset.verify() == []

    @invariant()
    def other_pixels_mean_another_id(self):
        dataset = self.lab.dataset
        for record in dataset:
            assert self.pixels_by_id.setdefault(record.id, record.sha256) == record.sha256
        for record in self.lab.imports():
            if record.parent in dataset.by_id:
                assert dataset.by_id[record.parent].sha256 == record.parent_sha256

    @invariant()
    def a_person_is_their_photos(self):
        person_of = {photo: person for person in PEOPLE for photo in photos_of(person)}
        for record in self.lab.dataset:
            assert record.split == self.first_splits[record.sources[0]]
            assert record.subjects == [self.lab.ids[person_of[photo]] for photo in record.sources]
            for photo in record.sources:
                self.hashes_of[person_of[photo]].add(record.sha256)
        present = {person_of[record.sources[0]] for record in self.lab.dataset}
        assert present == set(PEOPLE) - self.withdrawn
        gone = {sha256 for person in self.withdrawn for sha256 in self.hashes_of[person]}
        assert self.lab.traces_of(gone) == []
        owed = {key for key, record in self.imported_from.items() if gone.isdisjoint(record.sources)}
        assert {("scanner" if r.scanner else "editor", r.parent_sha256) for r in self.lab.imports()} == owed

    @invariant()
    def what_has_left_stays_safe(self):
        assert self.sealed_photos.isdisjoint(self.exported_photos)
        for tasks in self.public_releases[1:]:
            assert tasks <= self.public_releases[0]

    def teardown(self):
        shutil.rmtree(self.lab.folder)


def test_any_sequence_of_commands_keeps_custody(first_build, tmp_path_factory):
    run_state_machine_as_test(
        lambda: Custody(first_build.copy_to(tmp_path_factory.mktemp("sequence"))),
        settings=settings(
            max_examples=6, stateful_step_count=14, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
        ),
    )


def test_a_sequence_in_which_the_rarer_commands_all_succeed(lab):
    """A random sequence may meet nothing but refusals."""
    private, leaving, edited = lab.people_in("test")[:3]
    machine = Custody(lab)
    steps = [
        lambda: machine.import_an_edit(edited, kill=None),
        lambda: machine.undo_an_import(kill=3),
        lambda: machine.change_consent_to_publish(private, kill=None),
        lambda: machine.seal_a_table(shutil.copyfile, hosted=False, kill=9),
        lambda: machine.host_a_release(kill=None),
        lambda: machine.withdraw(leaving, by_the_table=True, kill=None),
        lambda: machine.restore_the_backup(newer_backup=False, kill=5),
        lambda: machine.export(("test",), kill=None),
        lambda: machine.host_a_release(kill=None),
    ]
    for step in steps:
        step()
        machine.the_dataset_is_sound()
        machine.a_person_is_their_photos()
        machine.what_has_left_stays_safe()
    assert [handout.use for handout in morphset.handouts(lab.root)] == ["work", "public", "hosted", "hosted"]
