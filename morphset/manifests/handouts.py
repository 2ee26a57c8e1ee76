"""A register of the copies that left a dataset, so that a withdrawal can name them."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, TypeAdapter

from morphset.manifests.folder import read_json
from morphset.manifests.lock import locked
from morphset.manifests.records import Record
from morphset.support.files import write_atomic

HANDOUTS = "handouts.json"


class Handout(BaseModel):
    kind: Literal["sealed release", "export", "sheets"]
    path: str
    subjects: list[str]
    reissue: bool = False
    """It shows someone who has since withdrawn."""


def read_handouts(root: Path) -> list[Handout]:
    return read_json(root / HANDOUTS, list[Handout]) if (root / HANDOUTS).exists() else []


def write_handouts(root: Path, handouts: list[Handout]) -> None:
    write_atomic(root / HANDOUTS, TypeAdapter(list[Handout]).dump_json(handouts, indent=1))


def register(root: Path, kind: Literal["sealed release", "export", "sheets"], path: Path, shown: list[Record]) -> None:
    subjects = sorted({name for record in shown for name in record.subjects})
    with locked(root):
        write_handouts(root, [*read_handouts(root), Handout(kind=kind, path=str(path.absolute()), subjects=subjects)])
