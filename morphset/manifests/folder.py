"""Reading a dataset folder."""

import json
from collections.abc import Iterator
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from morphset.manifests.inputs.subjects import Subject
from morphset.manifests.inputs.tables import read_table
from morphset.manifests.ledger import Ledger, Withdrawn
from morphset.manifests.records import Record, Reject, Threshold
from morphset.manifests.state import require_caught_up, withdrawn_marks
from morphset.support.errors import MorphsetError
from morphset.support.files import inside

FORMAT = 3
INFO = "dataset.json"
MANIFEST = "manifest.jsonl"
SUBJECTS = "subjects.jsonl"
LEDGER = "ledger.json"
PAIRS = "pairs.csv"
RECIPE = "recipe.toml"
REJECTS = "rejects.csv"
IMAGES = "images"
IMPORTED = "imported"
LATENTS = "latents"
PROTOCOLS = "protocols"
SHEETS = "sheets"
PRIVATE = ".morphset"
"""Caches, the lock, and paths of this machine. A dataset is whole without it."""
DERIVED = f"{PRIVATE}/derived"
"""Caches of features. A file's name holds the SHA-256 of every image that it was made from."""
KEPT = "kept"
HANDOUTS = "handouts.json"
AUDIT_FILES = ("audit.html", "audit.json", "datasheet.md")
OWNED = {
    *(INFO, MANIFEST, SUBJECTS, LEDGER, PAIRS, RECIPE, REJECTS, HANDOUTS, *AUDIT_FILES),
    *(IMAGES, IMPORTED, KEPT, LATENTS, PROTOCOLS, SHEETS, PRIVATE),
}
"""Everything at the top of a dataset's folder that is ours."""

T = TypeVar("T")


class Pending(BaseModel):
    """A change that has begun, and that can be finished without the source photos."""

    command: Literal["import", "withdraw"]
    person: Withdrawn | None = None


class Info(BaseModel):
    tool: str = "morphset"
    format: int = FORMAT
    complete: bool = False
    pending: Pending | None = None
    """Why it is not complete, unless a build was cut short."""
    seed: int
    recipe: dict[str, Any]
    thresholds: dict[str, Threshold] = {}
    """Of the labelling matchers."""
    easy_methods: list[str] = []
    models: dict[str, str] = {}
    versions: dict[str, str] = {}
    files: dict[str, str] = {}
    """SHA-256 of the manifest, the tables and the protocols."""


def check_format(path: Path, stored: object) -> None:
    if not isinstance(stored, int) or stored > FORMAT:
        raise MorphsetError(f"{path} has format {stored}, and this morphset reads up to {FORMAT}; upgrade morphset")


def read_json(path: Path, kind: type[T]) -> T:
    try:
        return TypeAdapter(kind).validate_json(path.read_bytes())
    except (OSError, ValidationError) as error:
        raise MorphsetError(f"{path} is missing or damaged: {_cause(error)}") from error


def read_lines(path: Path, kind: type[T]) -> list[T]:
    adapter = TypeAdapter(kind)
    items: list[T] = []
    try:
        items.extend(adapter.validate_json(line) for line in path.read_bytes().splitlines() if line.strip())
    except (OSError, ValidationError) as error:
        raise MorphsetError(f"{path}, line {len(items) + 1}, is missing or damaged: {_cause(error)}") from error
    return items


def _cause(error: OSError | ValidationError) -> str:
    if isinstance(error, OSError):
        return str(error.strerror)
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc']))} {first['msg']}".strip()


def read_info(root: Path) -> Info | None:
    """None unless the folder is one of ours."""
    try:
        stored = json.loads((root / INFO).read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    if not isinstance(stored, dict) or stored.get("tool") != "morphset":
        return None
    check_format(root / INFO, stored.get("format"))
    return read_json(root / INFO, Info)


def read_ledger(root: Path) -> Ledger:
    """Empty before the first build. A withdrawal counts from the moment that it is recorded."""
    info = read_info(root)
    if info is None or not (info.files or (root / LEDGER).exists()):
        return Ledger()
    ledger = read_json(root / LEDGER, Ledger)
    return ledger.without(info.pending.person) if info.pending and info.pending.person else ledger


class DatasetFolder:
    """A built dataset. Iterating gives its records."""

    def __init__(self, root: Path, info: Info) -> None:
        self.root = root
        self.info = info

    @classmethod
    def open(cls, path: str | PathLike[str], to_finish: bool = False) -> Self:
        """With `to_finish`, it opens too if a withdrawal or an import was cut short, or a withdrawal was missed."""
        root = Path(path).expanduser().absolute()
        if (info := read_info(root)) is None:
            raise MorphsetError(f"{path} is not a morphset dataset: it has no readable {INFO} of ours")
        if not info.complete and not (to_finish and info.pending):
            command = (info.pending.command if info.pending else "build").replace("import", "import_files")
            raise MorphsetError(
                f"Work on {path} was cut short; run the same `morphset.{command}()` again to finish it."
            )
        dataset = cls(root, info)
        if not to_finish:
            dataset.require_caught_up()
        return dataset

    def require_caught_up(self) -> None:
        if withdrawn := withdrawn_marks(self.info.seed):
            require_caught_up(self.root, read_ledger(self.root), withdrawn)

    @cached_property
    def records(self) -> list[Record]:
        return read_lines(self.root / MANIFEST, Record)

    @cached_property
    def subjects(self) -> dict[str, Subject]:
        """Everyone in the table. Those who were rejected have no split."""
        return {subject.id: subject for subject in read_lines(self.root / SUBJECTS, Subject)}

    @cached_property
    def ledger(self) -> Ledger:
        return read_json(self.root / LEDGER, Ledger)

    @cached_property
    def rejects(self) -> list[Reject]:
        return [Reject(**row) for _, row in read_table(self.root / REJECTS, ("subject", "reason"), {}).rows]

    @cached_property
    def by_id(self) -> dict[str, Record]:
        return {record.id: record for record in self.records}

    @cached_property
    def by_path(self) -> dict[str, Record]:
        return {record.path: record for record in self.records}

    def file(self, record: Record) -> Path:
        return inside(self.root, record.path)

    def __fspath__(self) -> str:
        """A dataset serves wherever its path does."""
        return str(self.root)

    def __iter__(self) -> Iterator[Record]:
        return iter(self.records)

    def __len__(self) -> int:
        return len(self.records)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.root)!r})"
