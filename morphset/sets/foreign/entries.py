"""A foreign set as it was read: its images, its people, and how the reading was decided."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from morphset.manifests.inputs.subjects import Subject
from morphset.manifests.inputs.tables import Table, count_of
from morphset.support.errors import MorphsetError, some_of

BONA_FIDE = "bona_fide"
MORPH = "morph"
PROBE = "probe"
UNNAMED_METHOD = "morphs"
VERSION = "version"
"""The cell that says which copy of a set an image is in, where its folders hold several, such as a cropped one."""


@dataclass(slots=True)
class Entry:
    """One image."""

    name: str
    """The path as the table gives it, or from the set's folder. It has forward slashes."""
    file: Path | str
    """Text where a table names it, since a million `Path` objects are costly."""
    kind: str
    """`bona_fide`, `morph` or `probe`."""
    subjects: list[str] = field(default_factory=list)
    """Empty where the set does not say."""
    split: str | None = None
    method: str = ""
    """Empty unless it is a morph."""
    cells: dict[str, str] = field(default_factory=dict)
    """The table's further columns, as they are written."""
    probes: list[str] = field(default_factory=list)
    """The names of the probes that the table's `probe` column pairs it with."""
    row: int | None = None

    @property
    def path(self) -> Path:
        return Path(self.file)


@dataclass(frozen=True)
class ForeignSet:
    source: Path
    """The table or the folder."""
    root: Path
    """The folder that the entries' names start from."""
    entries: list[Entry]
    people: list[Subject]
    """In order of id, with the attributes that the table gives them."""
    layout: list[str]
    """Which column or folder was taken for what."""
    of_morphs: bool = True
    """False for a table of presentation attacks, in which no label, path or second subject speaks of a morph."""
    table: Table | None = None

    @property
    def title(self) -> str:
        return self.source.name

    @property
    def reading(self) -> list[str]:
        """How the input was read, in a few lines for the user."""
        kinds = Counter(entry.kind for entry in self.entries)
        counts = [count_of(kinds[BONA_FIDE], "bona fide image"), count_of(kinds[MORPH], "morph")]
        if kinds[PROBE]:
            counts.append(count_of(kinds[PROBE], "probe"))
        counts.append(count_of(len(self.people), "person", "people") if self.people else "people unknown")
        line = f"{', '.join(counts)}. Methods: {some_of(self.methods)}."
        if self.splits:
            line += f" Splits: {some_of(self.splits)}."
        return [*self.layout, line]

    @property
    def methods(self) -> list[str]:
        return sorted({entry.method for entry in self.of_kind(MORPH)})

    @property
    def splits(self) -> list[str]:
        return sorted({entry.split for entry in self.entries if entry.split})

    def of_kind(self, kind: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.kind == kind]

    def probes_by_subject(self) -> dict[str, list[Entry]]:
        probes: dict[str, list[Entry]] = {}
        for entry in self.of_kind(PROBE):
            if entry.subjects:
                probes.setdefault(entry.subjects[0], []).append(entry)
        return probes

    def attempts(self) -> list[tuple[Entry, Entry]]:
        """(document, probe) for differential detection: those that the table lists, or else each image with every
        probe of the people in it."""
        documents = [entry for entry in self.entries if entry.kind != PROBE]
        if any(document.probes for document in documents):
            by_name = {entry.name: entry for entry in self.entries}
            return [(document, by_name[name]) for document in documents for name in document.probes]
        probes = self.probes_by_subject()
        attempts = []
        for document in documents:
            for person in document.subjects:
                for probe in probes.get(person, []):
                    if probe.cells.get(VERSION) in (None, document.cells.get(VERSION)):
                        attempts.append((document, probe))
        return attempts

    def require_both_classes(self) -> None:
        for kind, word in ((BONA_FIDE, "bona fide image"), (MORPH, "morph")):
            if not self.of_kind(kind):
                raise MorphsetError(f"{self.source} needs both classes, and has no {word}. {' '.join(self.layout)}")

    def require_files(self) -> None:
        """Call it before work that opens the images."""
        missing = [
            f"row {entry.row}: there is no file {entry.name}" for entry in self.entries if not entry.path.is_file()
        ]
        if missing:
            raise MorphsetError(f"{self.source}, {some_of(missing, '; ')}. Paths are relative to the table.")
