"""The test of a table or a folder as the material of a release. Nothing but its pixels tells an image's class."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

from morphset.manifests.handouts import Handout, ImageForm, ReleasedTask, TableContents, TableImage
from morphset.manifests.inputs.consent import CONSENT, PUBLISH
from morphset.manifests.inputs.tables import count_of
from morphset.manifests.journal import Journal, place_of
from morphset.manifests.lock import locked
from morphset.sets.attacks.modalities import modality_of
from morphset.sets.release import TableTruth
from morphset.sets.trial import Trial
from morphset.sets.trial_set import ALL, TrialSet
from morphset.sharing.draw import one_a_person
from morphset.sharing.material import Copy, Material, NoReissue, TaskLists
from morphset.sharing.table_consent import refused_images
from morphset.sharing.table_images import Images
from morphset.sharing.table_origins import origins_of
from morphset.support.files import sha256_file
from morphset.support.progress import Report
from morphset.support.seeds import digest

_FEW_PEOPLE = 2


class TableMaterial(Material):
    def __init__(
        self, data: TrialSet, hosted: bool, protocols: Sequence[str], split: str, keep_sizes: bool, report: Report
    ) -> None:
        self.hosted = hosted
        self.table = data.kind
        self.about = {}
        self.notes = []
        self._data = data
        self._keep_sizes = keep_sizes or data.kind == "verification"
        self._report = report
        self._images = Images(data.root)
        self._candidates = {
            name: data.release_trials(*data.resolve(name, split or data.default_split), public=not hosted)
            for name in data.for_release(protocols, public=not hosted)
        }
        self._trials = [trial for trials in self._candidates.values() for trial in trials]
        paths = sorted({path for trial in self._trials for path in trial.paths})
        for done, path in enumerate(paths, 1):
            self._images.look_at(path)
            report("Reading images", done, len(paths))
        self._origins = origins_of(data, self._trials, self._images, report)
        self._barred: set[str] = set()
        """The paths of the images that this release may not hold."""
        self._forms: dict[str, ImageForm] = {}
        self._form_of: dict[Copy, ImageForm] = {}

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the table, and the datasets whose journals get its entry too."""
        datasets = self._origins.datasets
        writable = [dataset for dataset in datasets if os.access(dataset.root, os.W_OK)]
        marks = self.all_its_people(Path()).marks
        self.journal = Journal.of_table(self._data.path, marks, datasets, writable)
        with ExitStack() as locks:
            locks.enter_context(self.journal.alone(digest(str(self._data.path))))
            for dataset in writable:
                locks.enter_context(locked(dataset.root))
            self.journal.settle()
            self._leave_out_unwilling()
            yield

    def _leave_out_unwilling(self) -> None:
        def refused(permission: str) -> set[str]:
            return refused_images(permission, self._data, self._trials, self._images, self._origins)

        if without_consent := refused(CONSENT):
            self.notes.append(f"Left out {count_of(len(without_consent), 'image')} of people who give no consent.")
        self._barred = without_consent if self.hosted else without_consent | refused(PUBLISH)
        self.held_back = len(self._barred - without_consent)
        self._candidates = {
            name: [trial for trial in trials if self._barred.isdisjoint(trial.paths)]
            for name, trials in self._candidates.items()
        }

    def whole(self) -> TaskLists:
        return self._candidates

    def drawn(self, secret: str) -> TaskLists:
        if self.table != "morphs":
            return self._candidates
        [(name, trials)] = self._candidates.items()
        if all(trial.people for trial in trials):
            first = self._data.first_ids(trials, self._report)
            people = {trial.image: {first.get(one, one) for one in trial.people} for trial in trials}
        elif all(trial.image in self._origins.people for trial in trials):
            people = self._origins.people
        else:
            self.notes.append(
                "The set does not say who is in every image, so all were sealed. Entrants could link a morph to its "
                "holder's photo; with the columns subject and subject_b, each person is shown once."
            )
            return self._candidates
        shuffled = sorted(trials, key=lambda trial: digest(secret, trial.task))
        morphs, genuine = one_a_person(shuffled, lambda trial: people[trial.image], secret)
        left_out = count_of(len(trials) - len(morphs) - len(genuine), "task")
        self.notes.append(f"Left out, so that no two documents can be linked: {left_out}.")
        return {name: morphs + genuine}

    def wanted_again(self, released: list[ReleasedTask], earlier: list[Handout]) -> list[ReleasedTask]:
        """A reissue also takes the earlier forms of image."""
        if new := [name for name in self._candidates if name not in {task.protocol for task in released}]:
            raise NoReissue(f"These images are in {earlier[0].title}, which does not hold {new[0]}")
        tasks = [task for task in released if task.protocol in self._candidates]
        present = {self._images.hash_if_there(image.image) for image in self._data.images()}
        gone: set[str] = set()
        for handout in earlier:
            assert handout.table
            self._forms = handout.table.forms | self._forms
            here = {person for image in handout.table.images if image.pixels in present for person in image.people}
            leaving = [image for image in handout.table.images if not here.issuperset(image.people)]
            gone.update(image.pixels for image in leaving)
            shown = {task.image for task in tasks}
            leaving = [image for image in leaving if image.pixels in shown]
            are_many = len({tuple(image.people) for image in leaving}) > _FEW_PEOPLE
            if are_many and self.table != "verification" and len({image.is_attack for image in leaving}) == 1:
                raise NoReissue(f"The people who have left since {handout.path} was sealed are all of one class")
        barred = set(map(self.hash_of, self._barred))
        return [task for task in tasks if task.image not in gone and barred.isdisjoint(task.images)]

    @cached_property
    def _by_pixels(self) -> dict[tuple[str, ...], Trial]:
        return {
            (name, *map(self._images.hash_if_there, trial.paths)): trial
            for name in self._candidates
            for trial in self._data.release_trials(name, ALL, public=True)
        }

    def find(self, task: ReleasedTask) -> Trial | None:
        return self._by_pixels.get((task.protocol, *task.images))

    def hash_of(self, path: str) -> str:
        return self._images.look_at(path).pixels

    def all_its_people(self, target: Path) -> Handout:
        return self._entry(self._trials, target)

    def entry_for(self, lists: TaskLists, target: Path) -> Handout:
        """With every image that it was chosen from, since a release of the others would answer this one."""
        self._choose_forms(lists)
        return self._entry([t for listed in (*self._candidates.values(), *lists.values()) for t in listed], target)

    def _entry(self, trials: Sequence[Trial], target: Path) -> Handout:
        numbers: dict[str, int] = {}
        images: dict[str, TableImage] = {}
        for trial in trials:
            for path in trial.paths:
                seen = self._images.look_at(path)
                if path in images or seen.is_blank:  # unrelated sets may both have a black frame
                    continue
                people = () if path == trial.probe else trial.people
                images[path] = TableImage(
                    pixels=seen.pixels,
                    file=seen.file,
                    place=place_of(self._images.file(path)),
                    photos=sorted(self._origins.photos[path]),
                    people=[numbers.setdefault(name, len(numbers)) for name in people],
                    is_attack=trial.is_attack,
                )
        handout = Handout.of("sealed release", self.use, target)
        handout.table = TableContents(images=list(images.values()), forms=self._forms)
        return handout

    def _choose_forms(self, lists: TaskLists) -> None:
        """Images share a form with all others of their modality, if every presentation has every modality."""
        data = self._data
        modalities = {image.image: modality_of(image) for image in data.images()} if data.has_whole_samples else {}
        groups: dict[str, list[Copy]] = defaultdict(list)
        for copy in self.copies(lists):
            groups[f"{copy.folder}/{modalities.get(copy.path, '')}"].append(copy)
        for group, copies in groups.items():
            if group not in self._forms:
                self._forms[group] = self._images.common_form([copy.path for copy in copies], self._keep_sizes)
            self._form_of.update(dict.fromkeys(copies, self._forms[group]))
        sizes = [(form.size, self._images.look_at(copy.path).size) for copy, form in self._form_of.items()]
        if resized := [size for size, own in sizes if size and size != own]:
            listed = ", ".join(f"{width} x {height}" for width, height in sorted(set(resized)))
            self.notes.append(
                f"A size could tell the class, so {count_of(len(resized), 'image')} had to be cropped and scaled to "
                f"{listed}. `keep_sizes=True` leaves them as they are."
            )

    def suffix_of(self, copy: Copy) -> str:
        return ".png"

    def file_for(self, copy: Copy) -> bytes:
        return self._images.rewritten(copy.path, self._form_of[copy])

    def truth(self, salt: str, lists: TaskLists, public: dict[Copy, str], folder: Path) -> TableTruth:
        return TableTruth(
            salt=salt,
            protocols={name: lists[name] for name in self._candidates if name in lists},
            files={name: sha256_file(folder / name) for name in public.values()},
            originals={name: copy.path for copy, name in public.items()},
        )
