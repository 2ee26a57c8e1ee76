"""A tiny dataset of ten people, and the things that a lab does with it."""

import os
import shutil
from contextlib import contextmanager

import cv2
import numpy as np
import pypdfium2
import pytest
from PIL import Image

import morphset
from morphset.hosting.engine.benchmarks import add_benchmarks, open_benchmark
from morphset.hosting.folders import EngineSettings, engine_folder, read_settings, write_settings
from morphset.manifests.folder import AUDIT_FILES
from morphset.pipelines.build import publish
from morphset.pipelines.round_trips.editing import export_for_editing, import_edits
from morphset.pipelines.round_trips.paper import import_scans, write_sheets
from morphset.pipelines.withdrawal import withdraw
from morphset.sets.release import open_truth
from morphset.sharing.exports import export
from morphset.sharing.seal import seal
from morphset.support.files import sha256_file, write_atomic
from tests.helpers import build_here, photo, probe, save, write_rows

PEOPLE = range(1, 11)
TINY = {
    "images": {"size": [140, 180]},
    "splits": {"train": 0.2, "dev": 0, "test": 0.8},
    "morphing": {"methods": ["landmark"], "alphas": [0.5]},
    "retouch": {"keep_unretouched": False},
    "field": {"cameras": []},
    "printscan": {"profiles": []},
    "gates": {"mode": "always", "captures": 1},
}
OTHER_RETOUCHING = TINY | {"retouch": {"keep_unretouched": False, "steps": ["hair", "colour"]}}


@contextmanager
def without_audits():
    """The audit would take most of the time of these small builds, and has tests of its own."""

    def write_empty_audit(dataset):
        for name in AUDIT_FILES:
            write_atomic(dataset.root / name, '{"findings": []}')

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(publish, "write_dataset_audit", write_empty_audit)
        yield


def photos_of(person):
    return {sha256_file(photo(person)), sha256_file(probe(person))}


class Lab:
    """People are the numbers of the sample's photos, and `ids` is what the table calls them."""

    def __init__(self, folder):
        self.folder = folder
        self.root = folder / "out"
        self.key = folder / "key"
        self.table = folder / "subjects.csv"
        self.ids = {person: f"{person:03d}" for person in PEOPLE}
        self.enrolment = {person: photo(person) for person in PEOPLE}
        self.refusals = {}
        """For the column `consent` or `publish`, those who say no in it."""

    def copy_to(self, folder):
        """To another machine, which has a state folder of its own and on which the test goes on."""
        shutil.copytree(self.root, folder / "out")
        os.environ["MORPHSET_STATE"] = str(folder / "state")
        return Lab(folder)

    @property
    def dataset(self):
        return morphset.Dataset.open(self.root)

    def build(self, recipe=TINY):
        return build_here(self.write_table(), self.root, recipe)

    def write_table(self):
        rows = [("subject", "path", "role", *self.refusals)]
        for person, name in self.ids.items():
            answers = ["no" if person in refusing else "yes" for refusing in self.refusals.values()]
            rows += [(name, self.enrolment[person], "enrolment", *answers), (name, probe(person), "probe", *answers)]
        return write_rows(self.table, rows)

    def back_up(self, name):
        return shutil.copytree(self.root, self.folder / name)

    def restore(self, backup):
        shutil.rmtree(self.root)
        shutil.copytree(backup, self.root)

    def table_of_test(self, name, copy=None, people=True):
        """A table that lists the test split's documents where they lie, or as `copy` puts them into its folder."""
        folder = self.folder / name
        folder.mkdir()
        rows = [("path", "label", "subject", "subject_b")]
        for record in self.dataset:
            if record.split == "test" and record.kind != "probe" and record.medium == "digital":
                file = self.dataset.file(record)
                listed = copy(file, folder / f"{len(rows)}.png") if copy else file
                rows.append((listed, record.kind, record.holder, record.hidden or ""))
        return write_rows(folder / "table.csv", [row if people else row[:2] for row in rows])

    def seal_table(self, table, name, **options):
        return morphset.seal(table, self.folder / name, self.key, **options)

    def exchange_ids(self, one, other):
        self.ids[one], self.ids[other] = self.ids[other], self.ids[one]

    def people_in(self, split):
        members = self.dataset.ledger.members
        return [person for person, name in self.ids.items() if name in members and members[name].split == split]

    def documents_of(self, person, kind):
        own = [record for record in self.dataset if record.origin == "simulated" and record.kind == kind]
        return [record for record in own if record.sources[0] == sha256_file(self.enrolment[person])]

    def imports(self):
        return [record for record in self.dataset if record.origin == "imported"]

    def seal(self, name, **options):
        return seal(self.dataset, self.folder / name, self.key, **options)

    def host(self, name):
        """Give an engine the release in place of any earlier one. Returns the trials that it would then run."""
        engine = engine_folder(self.folder / "host")
        if not engine.exists():
            write_settings(engine, EngineSettings(site="http://localhost", token="unused"))
        add_benchmarks(engine, self.folder / name, self.key, ["smad-digital"], name="test", replace=True)
        [held] = read_settings(engine, EngineSettings).benchmarks
        return open_benchmark(held).tasks

    def released_tasks(self, name):
        """(protocol, image, probe) with the files' hashes, as an entrant could work them out."""
        release = self.folder / name
        return {
            (protocol, sha256_file(release / task.image), task.probe and sha256_file(release / task.probe))
            for protocol, tasks in open_truth(release, self.key).protocols.items()
            for task in tasks
        }

    def export(self, name, *splits):
        return export(self.dataset, self.folder / name, "smdd", splits=splits).images

    def print_and_scan(self, name, records):
        write_sheets(self.dataset, records, self.folder / f"{name}.pdf", "10x15")
        page = pypdfium2.PdfDocument(self.folder / f"{name}.pdf")[0].render(scale=200 / 72)
        return save(page.to_pil().convert("RGB"), self.folder / f"{name}.bmp")

    def import_scan(self, scan):
        return import_scans(self.root, [scan], "lab", "flatbed")

    def send_to_editor(self, name, morph):
        export_for_editing(self.dataset, [morph], self.folder / name)
        return self.folder / name / f"{morph.id}.png"

    def edit(self, file):
        edited = cv2.circle(np.array(Image.open(file)), (50, 110), 1, (90, 50, 40), -1)
        return save(edited, self.folder / "edited" / file.name)

    def import_edit(self, file):
        return import_edits(self.root, [file], "pm01")

    def undo_edits(self):
        return morphset.import_files(self.root, undo=True, editor="pm01")

    def withdraw(self, person):
        return withdraw(self.root, self.ids[person])

    def traces_of(self, hashes):
        """The files of the dataset, the state folder and half-written copies that name, hold or have these hashes."""
        files = [*self.root.rglob("*"), *self.folder.glob("*/.morphset-filling/**/*"), *self.folder.glob("state/*/*")]
        return [
            path
            for path in files
            if path.is_file()
            and (
                any(sha256 in path.name for sha256 in hashes)
                or sha256_file(path) in hashes
                or (".json" in path.name and any(sha256 in path.read_text() for sha256 in hashes))
            )
        ]
