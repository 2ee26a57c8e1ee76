"""A foreign set as lists of trials."""

import os

from morphset.manifests.inputs.attributes import standard_value
from morphset.manifests.inputs.subjects import CORE_ATTRIBUTES
from morphset.manifests.inputs.tables import is_missing
from morphset.sets.foreign.entries import PROBE, Entry, ForeignSet
from morphset.sets.trial import BONA_FIDE, MORPH, Attributes, Trial, attributes_from


class ForeignTrials:
    """The trials' paths start from `root`."""

    def __init__(self, found: ForeignSet) -> None:
        self.root = found.root.absolute()
        self._start = self.root.as_posix().rstrip("/") + "/"
        self.documents = [entry for entry in found.entries if entry.kind != PROBE]
        self.attempts = found.attempts()
        self._people = {person.id: person.attributes for person in found.people}
        self._columns = {kind: _filled_columns(found.of_kind(kind)) for kind in (BONA_FIDE, MORPH, PROBE)}
        of_people = {name for attributes in self._people.values() for name in attributes}
        self._of_documents = sorted(of_people | self._columns[BONA_FIDE])
        self._described: dict[tuple[object, ...], Attributes] = {}

    def single(self, split: str | None = None) -> list[Trial]:
        """For S-MAD, from one split or from all."""
        return _once_each([self.trial(entry) for entry in self.documents if split in (None, entry.split)])

    def differential(self, split: str | None = None) -> list[Trial]:
        """For D-MAD, from one split or from all."""
        return _once_each([self.trial(entry, probe) for entry, probe in self.attempts if split in (None, entry.split)])

    def trial(self, document: Entry, probe: Entry | None = None) -> Trial:
        attributes = self._attributes(document)
        image = self._path_of(document)
        if probe is not None:
            attributes = attributes | self.probe_attributes(probe)
        return Trial(
            task=f"{document.name} with {probe.name}" if probe else document.name,
            image=image,
            probe=self._path_of(probe) if probe else "",
            label=document.kind,
            species=document.method,
            people=tuple(document.subjects),
            attributes=attributes,
            split=document.split or "",
        )

    def probe_attributes(self, probe: Entry) -> Attributes:
        own = attributes_from(probe.cells, sorted(self._columns[PROBE]))
        return {name if name == "gate" else f"probe_{name}": groups for name, groups in own.items()}

    def _attributes(self, document: Entry) -> Attributes:
        """Images that are described alike share one dict, which saves most of a large table's time and memory."""
        of_holder = self._people.get(document.subjects[0], {}) if document.subjects else {}
        key = document.kind, document.method, document.split, tuple(document.cells.items()), tuple(of_holder.items())
        if key not in self._described:
            self._described[key] = self._describe(document, of_holder)
        return self._described[key]

    def _describe(self, document: Entry, of_holder: dict[str, str]) -> Attributes:
        """A column that is empty for every bona fide image, such as alpha, describes the morphs only."""
        cells = {name: cell for name, cell in document.cells.items() if not is_missing(cell)}
        cells |= {name: standard_value(name, cells[name]) for name in CORE_ATTRIBUTES if name in cells}
        attributes = attributes_from(of_holder | cells, self._of_documents)
        if document.kind == MORPH:
            attributes |= attributes_from(cells, sorted(self._columns[MORPH].difference(self._of_documents)))
            attributes["method"] = (document.method,)
        if document.split:
            attributes["split"] = (document.split,)
        return attributes

    def _path_of(self, entry: Entry) -> str:
        """The file as it is really spelled, which on Linux may differ in case from what a table says."""
        path = (entry.file if isinstance(entry.file, str) else str(entry.file.absolute())).replace(os.sep, "/")
        return f"{path}/".removeprefix(self._start).removesuffix("/") or "."


def _filled_columns(entries: list[Entry]) -> set[str]:
    cells = {named_cell for entry in entries for named_cell in entry.cells.items()}
    return {name for name, cell in cells if not is_missing(cell)}


def _once_each(trials: list[Trial]) -> list[Trial]:
    """A table may list an image in two splits."""
    return list({trial.task: trial for trial in trials}.values())
