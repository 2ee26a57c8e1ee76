"""Random sequences of commands, some of them killed and run again, hold three rules of the design."""

import itertools
import shutil
from contextlib import suppress

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from morphset import MorphsetError
from morphset.support.files import sha256_file
from tests.custody.kills import killed_after
from tests.custody.lab import OTHER_RETOUCHING, PEOPLE, TINY, photos_of

people = st.sampled_from(PEOPLE)
kills = st.none() | st.integers(0, 60)
"""After how many changes to the disk a command is killed."""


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
        """The records that were printed or edited and then imported, by their hash."""
        self.public_releases = []
        self.sealed_photos = set()
        self.exported_photos = set()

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
        self.imported_from |= {record.sha256: record for record in records}

    @rule(person=people, kill=kills)
    def import_an_edit(self, person, kill):
        for morph in self.lab.documents_of(person, "morph"):
            try:
                file = self.lab.edit(self.lab.send_to_editor(next(self.names), morph))
            except MorphsetError:
                assert self.public_releases
                return
            self.run(lambda file=file: self.lab.import_edit(file), kill)
            self.imported_from[morph.sha256] = morph

    @rule(hosted=st.booleans(), task=st.sampled_from([None, "smad", "dmad"]), kill=kills)
    def seal(self, hosted, task, kill):
        name = next(self.names)
        if files := self.run_unless_refused(name, lambda: self.lab.seal(name, hosted=hosted, task=task), kill):
            self.sealed_photos |= self.photos_in(files)
            if not hosted:
                self.public_releases.append(self.lab.released_tasks(name))

    @rule(splits=st.sampled_from([(), (), ("test",)]), kill=kills)
    def export(self, splits, kill):
        name = next(self.names)
        files = self.run_unless_refused(name, lambda: self.lab.export(name, *splits), kill)
        self.exported_photos |= self.photos_in(files)

    @precondition(lambda self: len(self.withdrawn) < 3)
    @rule(person=people, kill=kills)
    def withdraw(self, person, kill):
        if person not in self.withdrawn:
            self.run(lambda: self.lab.withdraw(person), kill)
            self.withdrawn.add(person)

    @invariant()
    def the_dataset_is_sound(self):
        assert self.lab.dataset.verify() == []

    @invariant()
    def other_pixels_mean_another_id(self):
        dataset = self.lab.dataset
        for record in dataset:
            assert self.pixels_by_id.setdefault(record.id, record.sha256) == record.sha256
        for record in self.lab.imports():
            assert record.parent_sha256 in self.imported_from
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
        owed = {sha256 for sha256, record in self.imported_from.items() if gone.isdisjoint(record.sources)}
        assert {record.parent_sha256 for record in self.lab.imports()} == owed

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
            max_examples=8, stateful_step_count=14, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
        ),
    )
