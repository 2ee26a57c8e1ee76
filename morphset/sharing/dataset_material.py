"""A dataset's test split as the material of a release. Its files leave as they are."""

from collections.abc import Sequence
from pathlib import Path

from morphset.manifests.folder import DatasetFolder
from morphset.manifests.handouts import Handout, ReleasedTask
from morphset.manifests.inputs.consent import CONSENT, PUBLISH
from morphset.manifests.journal import Journal
from morphset.manifests.kept import keep, read_kept
from morphset.manifests.ledger import first_ids
from morphset.manifests.owners import Owners
from morphset.manifests.permissions import photos_of_refusing, refusing
from morphset.manifests.protocols.detection import Task, met_by, read_tasks
from morphset.manifests.protocols.specs import HEADLINE, is_headline, protocol_specs
from morphset.manifests.records import Record, presented_probes
from morphset.manifests.validate import content_problems
from morphset.sets.release import Truth
from morphset.sets.trial import Trial
from morphset.sharing.draw import one_a_person
from morphset.sharing.material import Copy, Material, NoReissue, TaskLists
from morphset.support.errors import MorphsetError, some_of
from morphset.support.seeds import digest

Route = tuple[str | None, ...]
"""The medium of a document's copy, and for a real scan its devices."""
_DIGITAL: Route = ("digital",)


class DatasetMaterial(Material):
    def __init__(self, dataset: DatasetFolder, hosted: bool, task_kinds: Sequence[str]) -> None:
        """The caller holds the dataset's lock."""
        if problems := content_problems(dataset):
            raise MorphsetError(f"{dataset.root} does not verify: {some_of(problems, '; ')}")
        if lost := sorted(refusing(dataset, CONSENT).intersection(name for r in dataset for name in r.subjects)):
            raise MorphsetError(
                f"The table of {dataset.root} no longer gives consent for {some_of(lost)}. Erase each of them for "
                "good with `morphset.withdraw()`, or mend the table if this is a slip."
            )
        self.journal = Journal.of_dataset(dataset)
        self.hosted = hosted
        self.about = {name: str(text) for name, text in dataset.info.recipe.get("about", {}).items() if text}
        self.notes = []
        self._dataset = dataset
        self._task_kinds = task_kinds
        self._held = set() if hosted else photos_of_refusing(dataset, PUBLISH)
        test = [record for record in dataset if record.split == "test" and record.purpose != "demorph-truth"]
        self._test = [record for record in test if self._held.isdisjoint(record.sources)]
        self.held_back = len(test) - len(self._test)
        self._by_path = dict(dataset.by_path)
        self._usable = {record.sha256: record for record in dataset}

    def whole(self) -> TaskLists:
        dataset = self._dataset
        specs = protocol_specs(dataset.records, dataset.info.easy_methods)
        files = {Path(name).parent.name: name for name in dataset.info.files if name.endswith("/test.csv")}
        return {
            name: [Trial(row.task, row.image, row.probe, row.label) for row in read_tasks(dataset.root / file)]
            for name, file in files.items()
            if name in specs and specs[name].task in self._task_kinds
        }

    def drawn(self, secret: str) -> TaskLists:
        """Each person stands behind one document, which has as many images and attempts as any other in its task."""
        probes = presented_probes(self._test)
        versions = self._versions()
        # A document with a refused copy is passed over, or its medium would be lost to the whole release.
        simulated = {route for routes in versions.values() for route in routes if len(route) == 1}
        documents = [routes[_DIGITAL] for routes in versions.values() if simulated <= routes.keys()]
        if probes:  # a document that no one presents would stand out
            documents = [record for record in documents if all(name in probes for name in met_by(record))]
        documents.sort(key=lambda record: (-len(versions[record.id]), digest(secret, record.id)))
        first = first_ids(self._dataset.ledger.duplicate_ids)
        trials = [Trial(r.id, r.path, label=r.kind, people=tuple(r.subjects)) for r in documents]
        morphs, genuine = one_a_person(trials, lambda trial: {first.get(name, name) for name in trial.people}, secret)
        if not genuine:
            return {}
        shared_routes = set.intersection(*(set(versions[document.task]) for document in morphs + genuine))
        task_kinds = [task for task in self._task_kinds if probes or task == "smad"]
        lists: TaskLists = {}
        for task, chosen in _share_out(morphs, genuine, task_kinds).items():
            for document in chosen:
                routes = versions[document.task]
                probe = _one_probe(routes[_DIGITAL], probes, secret) if task == "dmad" else ""
                for record in (routes[route] for route in shared_routes):
                    lists.setdefault(f"{task}-{record.medium}", []).append(Trial("", record.path, probe, record.kind))
        return lists

    def _versions(self) -> dict[str, dict[Route, Record]]:
        """By the id of each digital document, itself and its copies in other media."""
        headline = [record for record in self._test if is_headline(record, self._dataset.info.easy_methods)]
        versions = {record.id: {_DIGITAL: record} for record in headline if record.medium == "digital"}
        for record in headline:
            if record.medium != "digital" and record.parent in versions:
                devices = (record.printer, record.scanner) if record.origin == "imported" else ()
                versions[record.parent][record.medium, *devices] = record
        return versions

    def wanted_again(self, released: list[ReleasedTask], earlier: list[Handout]) -> list[ReleasedTask]:
        dataset = self._dataset
        wanted = [task for task in released if HEADLINE[task.protocol].task in self._task_kinds]
        if released and not wanted:
            raise NoReissue(
                f"The documents of {earlier[0].title} were released for the other task, "
                "and a document's probe answers its single-image task"
            )
        owners = Owners(dataset.ledger, dataset.records)
        known = {record.sha256: owners.up_to_date(record) for record in read_kept(dataset.root)} | self._usable
        # Where a reissue is owed, or no build can make the images again, the kept copies stand in for them.
        last = earlier[-1]
        if last.reissue or not last.checked or not self._held.isdisjoint(last.photos):
            self._usable = known
            self._by_path |= {record.path: record for record in known.values()}
        present = {record.holder for record in self._test if record.kind == "bona_fide"}
        return [task for task in wanted if task.image not in known or present.issuperset(known[task.image].subjects)]

    def find(self, task: ReleasedTask) -> Trial | None:
        if not all(sha256 in self._usable for sha256 in task.images):
            return None
        document = self._usable[task.image]
        return Trial("", document.path, self._usable[task.probe].path if task.probe else "", document.kind)

    def hash_of(self, path: str) -> str:
        return self._by_path[path].sha256

    def all_its_people(self, target: Path) -> Handout:
        members = self._dataset.ledger.members.values()
        photos = [photo for member in members if member.split == "test" for photo in member.photos]
        return Handout(kind="sealed release", use=self.use, path=str(target), photos=photos)

    def entry_for(self, lists: TaskLists, target: Path) -> Handout:
        shown = [self._by_path[copy.path] for copy in self.copies(lists)]
        if not self.hosted:
            keep(self._dataset, shown)
            left_out = sum(record.split == "test" for record in self._dataset) - len(shown) - self.held_back
            self.notes.append(
                f"{max(left_out, 0)} of the test split's images were left out, so that no two documents can be linked."
            )
        return Handout.of("sealed release", self.use, target, shown)

    def copies(self, lists: TaskLists) -> set[Copy]:
        if self.hosted:
            return {Copy("probes" if record.kind == "probe" else "images", record.path) for record in self._test}
        return super().copies(lists)

    def suffix_of(self, copy: Copy) -> str:
        return Path(copy.path).suffix

    def file_for(self, copy: Copy) -> bytes:
        return self._dataset.file(self._by_path[copy.path]).read_bytes()

    def truth(self, salt: str, lists: TaskLists, public: dict[Copy, str], folder: Path) -> Truth:
        # In the manifest's order, which a record's scores against its people's probes follow.
        paths = {copy.path: name for copy, name in public.items()}
        records = [record.replace(path=paths[path]) for path, record in self._by_path.items() if path in paths]
        people = {name for record in records for name in record.subjects}
        return Truth(
            salt=salt,
            records=records,
            subjects=[subject for subject in self._dataset.subjects.values() if subject.id in people],
            protocols={name: [Task(t.task, t.image, t.probe, t.label) for t in lists[name]] for name in sorted(lists)},
        )


def _one_probe(document: Record, probes: dict[str, list[Record]], secret: str) -> str:
    who = min(met_by(document), key=lambda name: digest(secret, document.id, name))
    return min(probes[who], key=lambda probe: digest(secret, probe.id)).path


def _share_out(morphs: list[Trial], genuine: list[Trial], tasks: Sequence[str]) -> TaskLists:
    """A probe would answer the single-image task too, so the two tasks get their own people where there are enough."""
    if len(tasks) < 2 or min(len(morphs), len(genuine)) < 2:
        return dict.fromkeys(tasks, morphs + genuine)
    half_of_morphs = len(morphs) // 2
    half_of_genuine = len(genuine) // 2
    return {
        "smad": morphs[:half_of_morphs] + genuine[:half_of_genuine],
        "dmad": morphs[half_of_morphs:] + genuine[half_of_genuine:],
    }
