"""The task lists of a table or a folder, whichever kind of set it holds."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path

from morphset.evaluation.verification.opening import is_verification
from morphset.manifests.inputs.columns import GivenColumns
from morphset.sets.attacks import disguises
from morphset.sets.attacks.protocols import LIVDET, PAD
from morphset.sets.attacks.task_lists import trials_csv
from morphset.sets.open import open_set
from morphset.sets.readers.attacks import AttackSet
from morphset.sets.readers.morphs import MorphSet
from morphset.sets.release import TableKind, is_release
from morphset.sets.trial import Trial
from morphset.sets.trial_set import ALL
from morphset.support.errors import MorphsetError, some_of, unknown
from morphset.support.files import write_atomic
from morphset.support.folders import new_folder


class Lists(ABC):
    kind: TableKind
    path: Path
    root: Path
    reading: list[str]
    names: list[str]
    has_whole_samples = False
    """Its presentations have an image in each of several modalities."""

    @abstractmethod
    def resolve(self, protocol: str, split: str) -> tuple[str, str]:
        """An empty `split` stands for the one that the protocol tests on."""

    @abstractmethod
    def parts_of(self, protocol: str) -> list[str]: ...

    @abstractmethod
    def trials(self, protocol: str, split: str, public: bool = False) -> list[Trial]: ...

    @abstractmethod
    def images(self) -> list[Trial]:
        """Every image of the set, as a trial."""

    @abstractmethod
    def for_release(self, given: Sequence[str], public: bool) -> list[str]:
        """The protocols to seal. Which of its lists a task is in must not tell a public release's answers."""

    def as_csv(self, protocol: str, split: str) -> str:
        return trials_csv(self.trials(protocol, split), labelled=True)

    def require_disjoint_splits(self) -> None:
        split_of: dict[str, str] = {}
        shared = set()
        for image in self.images():
            for person in image.people if image.split else ():
                if split_of.setdefault(person, image.split) != image.split:
                    shared.add(person)
        if shared:
            raise MorphsetError(
                f"{self.path} has these people in several splits: {some_of(sorted(shared))}. Mend the table, or add "
                "--columns split= to set its splits aside. If the ids start anew in each split, make them distinct."
            )


class _MorphLists(Lists):
    kind: TableKind = "morphs"

    def __init__(self, source: MorphSet) -> None:
        self.source = source
        self.path = source.path
        self.root = source.root
        self.reading = source.reading
        self.names = source.protocols

    def resolve(self, protocol: str, split: str) -> tuple[str, str]:
        return self.source.resolve(protocol, split or self.source.default_split)

    def parts_of(self, protocol: str) -> list[str]:
        return self.source.found.splits or [ALL]

    def trials(self, protocol: str, split: str, public: bool = False) -> list[Trial]:
        return self.source.trials(protocol, split)

    def images(self) -> list[Trial]:
        return self.source.images()

    def for_release(self, given: Sequence[str], public: bool) -> list[str]:
        names = list(dict.fromkeys(self.resolve(name, "")[0] for name in given))
        if public and len(names) > 1:
            raise MorphsetError("An image's probe answers its single-image task; seal one of them, or use --hosted.")
        return names or (self.source.default_protocols() if public else self.names)


class _AttackLists(_MorphLists):
    kind = "attacks"

    def __init__(self, source: AttackSet) -> None:
        super().__init__(source)
        self.table = source.presentations
        self.has_whole_samples = self.table.linked is not None

    def parts_of(self, protocol: str) -> list[str]:
        return self.table.parts_of(self.table.protocols[protocol]) or [ALL]

    def trials(self, protocol: str, split: str, public: bool = False) -> list[Trial]:
        # In public, a presentation that lacks a modality would stand out, and one class may lack it more often.
        return self.table.trials(self.table.protocols[protocol], split, whole_samples=public)

    def for_release(self, given: Sequence[str], public: bool) -> list[str]:
        """Naming a family, such as `casia-surf`, brings its lists for each modality and for all together."""
        has_modalities = self.has_whole_samples or not public
        chosen = []
        for protocol in map(self.table.protocol_named, given or [PAD]):
            chosen.append(protocol)
            if protocol.name == protocol.family and has_modalities:
                chosen += [other for other in self.table.protocols.values() if other.goes_with(protocol)]
        if not given:
            chosen.append(self.table.protocols[LIVDET])
        if public and len({(one.family, one.by_person and not self.table.splits) for one in chosen}) > 1:
            raise MorphsetError(
                "These protocols test on different presentations, and which lists a task is in would give its "
                "answer away. Seal one of them, or use --hosted."
            )
        if not has_modalities and any(protocol.test_modality for protocol in chosen):
            raise MorphsetError(
                "Not every presentation has every modality, so a list of one modality could give answers away. "
                f"Add a column sample, seal {chosen[0].family}, or use --hosted."
            )
        return list(dict.fromkeys(protocol.name for protocol in chosen))


class _DisguiseLists(Lists):
    kind = "verification"

    def __init__(self, found: disguises.DisguiseSet) -> None:
        self.found = found
        self.path = found.source.resolve()
        self.root = found.root
        self.reading = found.reading
        self.names = list(disguises.PROTOCOLS)

    def resolve(self, protocol: str, split: str) -> tuple[str, str]:
        name = disguises.protocol_named(protocol)
        if name is None:
            raise MorphsetError(unknown("protocol", protocol, self.names))
        return name, self.found.part_named(split)

    def parts_of(self, protocol: str) -> list[str]:
        return self.found.splits or [ALL]

    def trials(self, protocol: str, split: str, public: bool = False) -> list[Trial]:
        """All images in every protocol, since `obfuscation` without the impersonators would point them out."""
        return self.found.of_part(split)

    def images(self) -> list[Trial]:
        return self.found.images

    def for_release(self, given: Sequence[str], public: bool) -> list[str]:
        return list(dict.fromkeys(self.resolve(name, "")[0] for name in given)) or self.names

    def as_csv(self, protocol: str, split: str) -> str:
        return disguises.mask_matrix(self.found.of_part(split), protocol).as_csv()


def open_lists(
    path: Path,
    protocols: Sequence[str] = (),
    columns: GivenColumns = None,
    morphs: Sequence[Path] = (),
    probes: Sequence[Path] = (),
) -> Lists:
    if is_release(path):
        raise MorphsetError(f"{path} is a sealed release; its lists are in its folder protocols.")
    if is_verification(path, protocols, columns):
        return _DisguiseLists(disguises.read_disguises(path, columns))
    source = open_set(path, None, columns, morphs, probes)
    if isinstance(source, AttackSet):
        return _AttackLists(source)
    if isinstance(source, MorphSet):
        return _MorphLists(source)
    raise MorphsetError(f"{path} is a morphset dataset; its lists are in its folder protocols.")


def parts(lists: Lists, protocols: Sequence[str]) -> Iterator[tuple[str, str]]:
    """(protocol, split) for these protocols, or for all."""
    for name in dict.fromkeys(lists.resolve(given, "")[0] for given in protocols or lists.names):
        for split in lists.parts_of(name):
            yield name, split


def write_lists(lists: Lists, protocols: Sequence[str], target: Path) -> int:
    """`<protocol>/<split>.csv`, with the answers, and with paths that start where the table's do. Returns the count."""
    lists.require_disjoint_splits()
    wanted = list(parts(lists, protocols))
    with new_folder(target) as folder:
        for name, split in wanted:
            file = split if split.isalnum() else split.encode().hex()
            write_atomic(folder / name / f"{file}.csv", lists.as_csv(name, split))
    return len(wanted)
