"""Someone else's morph set as a source of trials."""

from morphset.evaluation.sources.base import ALL, TrialSource
from morphset.manifests.attributes import split_name, standard_value
from morphset.manifests.foreign.entries import PROBE, Entry, ForeignSet
from morphset.manifests.subjects import CORE_ATTRIBUTES
from morphset.manifests.tables import is_missing
from morphset.manifests.trials import BONA_FIDE, MORPH, Attributes, Trial, attributes_from
from morphset.support.errors import MorphsetError, unknown
from morphset.support.seeds import digest

_SINGLE, _DIFFERENTIAL = "smad", "dmad"


class ForeignSource(TrialSource):
    """It has the protocol `smad`, and `dmad` if it has probes."""

    origin = "foreign"

    def __init__(self, found: ForeignSet) -> None:
        self.found = found
        self.root = found.root.absolute()
        self.path = found.source.resolve()
        self.sha256 = digest([(entry.name, entry.kind, entry.subjects, entry.split) for entry in found.entries])
        self.default_split = "test" if "test" in found.splits else ALL
        self.documents = [entry for entry in found.entries if entry.kind != PROBE]
        self._attempts = found.attempts()
        self._lists_probes = any(entry.probes for entry in self.documents)
        self.protocols = [_SINGLE, _DIFFERENTIAL] if self._attempts else [_SINGLE]
        self.reading = list(found.reading)
        if self._attempts:
            self.reading.append(f"Its protocols are smad and dmad; the default is {self.default_protocols()[0]}.")
        self._people = {person.id: person.attributes for person in found.people}
        of_people = {name for attributes in self._people.values() for name in attributes}
        self._columns = {kind: _filled_columns(found.of_kind(kind)) for kind in (BONA_FIDE, MORPH, PROBE)}
        self._of_documents = sorted(of_people | self._columns[BONA_FIDE])

    def default_protocols(self) -> list[str]:
        return [_DIFFERENTIAL if self._lists_probes else _SINGLE]

    def resolve(self, protocol: str, split: str) -> tuple[str, str]:
        """A dataset's `smad-digital` means `smad` here, so that one name serves in a run over both kinds of set."""
        name = protocol.strip().lower().replace("-", "")[: len(_SINGLE)]
        if name == _DIFFERENTIAL and not self._attempts:
            raise MorphsetError(f"{self.path} has no probes of its people, so it has no dmad protocol.")
        if name not in self.protocols:
            raise MorphsetError(f"{self.path}: {unknown('protocol', protocol, self.protocols)}")
        part = split_name(split) or split.casefold()
        if not self.found.splits and part in ("train", "test"):
            return name, ALL
        if part not in (*self.found.splits, ALL):
            raise MorphsetError(f"{self.path}: {unknown('split', split, [*self.found.splits, ALL])}")
        return name, part

    def trials(self, protocol: str, split: str) -> list[Trial]:
        """An image that a table lists in two splits is one trial of `ALL`."""
        if protocol == _SINGLE:
            trials = [self.trial(entry) for entry in self.documents if split in (ALL, entry.split)]
        else:
            trials = [self.trial(entry, probe) for entry, probe in self._attempts if split in (ALL, entry.split)]
        return list({trial.task: trial for trial in trials}.values())

    def images(self) -> list[Trial]:
        return self.trials(_SINGLE, ALL)

    def trial(self, document: Entry, probe: Entry | None = None) -> Trial:
        attributes = self._attributes(document)
        image = self._path_of(document)
        if probe is not None:
            attributes |= self.probe_attributes(probe)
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
        """A column that is empty for every bona fide image, such as alpha, describes the morphs only."""
        cells = {name: cell for name, cell in document.cells.items() if not is_missing(cell)}
        cells |= {name: standard_value(name, cells[name]) for name in CORE_ATTRIBUTES if name in cells}
        of_holder = self._people.get(document.subjects[0], {}) if document.subjects else {}
        attributes = attributes_from(of_holder | cells, self._of_documents)
        if document.kind == MORPH:
            attributes |= attributes_from(cells, sorted(self._columns[MORPH].difference(self._of_documents)))
            attributes["method"] = (document.method,)
        if document.split:
            attributes["split"] = (document.split,)
        return attributes

    def _path_of(self, entry: Entry) -> str:
        """The file as it is really spelled, which on Linux may differ in case from what a table says."""
        path = entry.path.absolute()
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()


def _filled_columns(entries: list[Entry]) -> set[str]:
    return {name for entry in entries for name, cell in entry.cells.items() if not is_missing(cell)}
