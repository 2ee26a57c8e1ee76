"""A register of the copies that left a dataset, so that a withdrawal can name them."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, TypeAdapter

from morphset.manifests.folder import read_json
from morphset.manifests.lock import locked
from morphset.manifests.records import Record
from morphset.support.files import write_atomic

HANDOUTS = "handouts.json"
Kind = Literal["sealed release", "export", "sheets"]


class Handout(BaseModel):
    kind: Kind
    path: str
    subjects: list[str]
    draw: str = ""
    """The secret that chose a release's documents."""
    reissue: bool = False
    """It shows someone who has since withdrawn."""

    @property
    def advice(self) -> str:
        return f"{'Destroy' if self.kind == 'sheets' else 'Reissue'} the {self.kind}: {self.path}"


def read_handouts(root: Path) -> list[Handout]:
    return read_json(root / HANDOUTS, list[Handout]) if (root / HANDOUTS).exists() else []


def write_handouts(root: Path, handouts: list[Handout]) -> None:
    write_atomic(root / HANDOUTS, TypeAdapter(list[Handout]).dump_json(handouts, indent=1))


def register(root: Path, kind: Kind, path: Path, shown: list[Record], draw: str = "") -> None:
    subjects = sorted({name for record in shown for name in record.subjects})
    handout = Handout(kind=kind, path=str(path.absolute()), subjects=subjects, draw=draw)
    with locked(root):
        write_handouts(root, [*read_handouts(root), handout])
