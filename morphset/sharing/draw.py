"""Choosing the documents of a public release so that none can be linked to another."""

from collections.abc import Sequence
from dataclasses import dataclass

from morphset.manifests.folder import DatasetFolder
from morphset.manifests.ledger import first_ids
from morphset.manifests.protocols.detection import Task, met_by
from morphset.manifests.protocols.specs import HEADLINE, is_headline
from morphset.manifests.records import Record, presented_probes
from morphset.support.seeds import digest, generator

Route = tuple[str | None, ...]
"""How a document was printed and scanned."""
_DIGITAL: Route = ()


@dataclass(frozen=True)
class Draw:
    """Every choice comes from one secret. Two draws, compared, would leak, so the journal keeps the first."""

    dataset: DatasetFolder
    secret: str

    def lists(self, tasks: Sequence[str]) -> dict[str, list[Task]]:
        """Each person stands behind one document, which has as many images and attempts as any other in its task."""
        test = [record for record in self.dataset if record.split == "test"]
        probes = presented_probes(test)
        copies = self._copies(test)
        documents = [versions[_DIGITAL] for versions in copies.values()]
        if probes:  # a document that no one presents would stand out
            documents = [record for record in documents if all(name in probes for name in met_by(record))]
        documents.sort(key=lambda record: (-len(copies[record.id]), digest(self.secret, record.id)))
        morphs, genuine = self._one_a_person(documents)
        routes: set[Route] = set()
        if genuine:  # only the routes that every chosen document has taken
            routes = set.intersection(*(set(copies[record.id]) for record in morphs + genuine))
        tasks = [task for task in tasks if probes or task == "smad"]
        lists: dict[str, list[Task]] = {name: [] for name in HEADLINE}
        for task, chosen in _share_out(morphs, genuine, tasks).items():
            for document in chosen:
                probe = self._probe(document, probes) if task == "dmad" else ""
                for route in routes:
                    record = copies[document.id][route]
                    lists[f"{task}-{record.medium}"].append(Task("", record.path, probe, record.kind))
        return lists

    def _copies(self, test: list[Record]) -> dict[str, dict[Route, Record]]:
        headline = [record for record in test if is_headline(record, self.dataset.info.easy_methods)]
        copies: dict[str, dict[Route, Record]] = {
            record.id: {_DIGITAL: record} for record in headline if record.medium == "digital"
        }
        for record in headline:
            if record.medium == "printscan" and record.parent in copies:
                route = (record.printer, record.scanner) if record.origin == "imported" else ("simulated",)
                copies[record.parent][route] = record
        return copies

    def _probe(self, document: Record, probes: dict[str, list[Record]]) -> str:
        who = min(met_by(document), key=lambda name: digest(self.secret, document.id, name))
        return min(probes[who], key=lambda probe: digest(self.secret, probe.id)).path

    def _one_a_person(self, documents: list[Record]) -> tuple[list[Record], list[Record]]:
        """A morph uses up both its people: a second image of either could be linked by face or by background."""
        first = first_ids(self.dataset.ledger.duplicate_ids)
        people = {record.id: {first.get(name, name) for name in record.subjects} for record in documents}
        # A morph takes two people and a bona fide image one, so a third gives even classes. The share is
        # drawn, or the count would be known to all.
        count = len(set().union(*people.values()))
        wanted = max(1, min(round(count * generator(self.secret).uniform(0.27, 0.37)), (count - 1) // 2))
        taken: set[str] = set()

        def take(kind: str, most: int) -> list[Record]:
            chosen: list[Record] = []
            for record in documents:
                if record.kind == kind and len(chosen) < most and taken.isdisjoint(people[record.id]):
                    chosen.append(record)
                    taken.update(people[record.id])
            return chosen

        morphs = take("morph", wanted)
        return morphs, take("bona_fide", count)


def _share_out(morphs: list[Record], genuine: list[Record], tasks: Sequence[str]) -> dict[str, list[Record]]:
    """A probe would answer the single-image task too, so the two tasks get their own people where there are enough."""
    if len(tasks) < 2 or min(len(morphs), len(genuine)) < 2:
        return dict.fromkeys(tasks, morphs + genuine)
    half_of_morphs = len(morphs) // 2
    half_of_genuine = len(genuine) // 2
    return {
        "smad": morphs[:half_of_morphs] + genuine[:half_of_genuine],
        "dmad": morphs[half_of_morphs:] + genuine[half_of_genuine:],
    }
