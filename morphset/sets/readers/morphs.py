"""Someone else's morph set in a table or in folders."""

from collections.abc import Sequence

from morphset.manifests.inputs.attributes import split_name
from morphset.sets.foreign.entries import ForeignSet
from morphset.sets.foreign.trials import ForeignTrials
from morphset.sets.trial import Trial
from morphset.sets.trial_set import ALL, TrialSet
from morphset.support.errors import MorphsetError, unknown
from morphset.support.seeds import digest

_SINGLE, _DIFFERENTIAL = "smad", "dmad"


class MorphSet(TrialSet):
    """It has the protocol `smad`, and `dmad` if it has probes."""

    origin = "foreign"

    def __init__(self, found: ForeignSet) -> None:
        self.found = found
        self.table = found.table
        self.lists = ForeignTrials(found)
        self.root = self.lists.root
        self.path = found.source.resolve()
        self.sha256 = digest([(entry.name, entry.kind, entry.subjects, entry.split) for entry in found.entries])
        self.default_split = "test" if "test" in found.splits else ALL
        self._lists_probes = any(entry.probes for entry in found.entries)
        self.protocols = [_SINGLE, _DIFFERENTIAL] if self.lists.attempts else [_SINGLE]
        self.reading = list(found.reading)
        if self.lists.attempts:
            self.reading.append(f"Its protocols are smad and dmad; the default is {self.default_protocols()[0]}.")

    def default_protocols(self) -> list[str]:
        return [_DIFFERENTIAL if self._lists_probes else _SINGLE]

    def resolve(self, protocol: str, split: str) -> tuple[str, str]:
        """A dataset's `smad-digital` means `smad` here, so that one name serves in a run over both kinds of set."""
        name = protocol.strip().lower().replace("-", "")[: len(_SINGLE)]
        if name == "pad":
            name = _SINGLE
        if name == _DIFFERENTIAL and not self.lists.attempts:
            raise MorphsetError(f"{self.path} has no probes of its people, so it has no dmad protocol.")
        if name not in self.protocols:
            raise MorphsetError(f"{self.path}: {unknown('protocol', protocol, self.protocols)}")
        part = split_name(split) or split.casefold()
        if not self.found.splits and part in ("train", "test"):
            return name, ALL
        if part not in (*self.found.splits, ALL):
            raise MorphsetError(f"{self.path}: {unknown('split', split, [*self.found.splits, ALL])}")
        return name, part

    def splits(self, protocol: str) -> list[str]:
        return self.found.splits or [ALL]

    def listed(self, protocol: str, split: str) -> list[Trial]:
        part = None if split == ALL else split
        return self.lists.single(part) if protocol == _SINGLE else self.lists.differential(part)

    def images(self) -> list[Trial]:
        return self.lists.single()

    def for_release(self, given: Sequence[str], public: bool) -> list[str]:
        if public and not given:
            return self.default_protocols()
        names = super().for_release(given, public)
        if public and len(names) > 1:
            raise MorphsetError(
                "An image's probe answers its single-image task; seal one of them, or use `hosted=True`."
            )
        return names
