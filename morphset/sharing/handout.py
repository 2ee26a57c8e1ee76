"""One entry of the journal: something that has left the dataset."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from morphset.manifests.records import Record

Kind = Literal["sealed release", "export", "sheets"]
Use = Literal["public", "hosted", "open", "work"]
"""A sealed test that is handed out, or that stays with its host; images whose classes anyone may learn; or images
for the dataset's own printer or editors."""


class ReleasedTask(NamedTuple):
    protocol: str
    image: str
    probe: str
    """The SHA-256 of the two files. The probe is empty in S-MAD."""


class Handout(BaseModel):
    kind: Kind
    use: Use
    path: str
    photos: list[str]
    """Hashes of the source photos of everyone whom it shows."""
    tasks: list[ReleasedTask] | None = None
    """What a public release holds, where that is known."""
    copied: bool = True
    """False while the files are being copied."""
    checked: bool = True
    """False in an entry from format 1, which was not compared with earlier entries before it left."""
    reissue: bool = False
    """It shows someone who has since withdrawn."""
    disguise: str | None = None
    """Of an export with unlabelled test images: the secret that their names come from."""

    @classmethod
    def of(cls, kind: Kind, use: Use, path: Path, shown: Iterable[Record]) -> "Handout":
        photos = sorted({photo for record in shown for photo in record.sources})
        return cls(kind=kind, use=use, path=str(path.absolute()), photos=photos)

    @property
    def is_sealed_test(self) -> bool:
        return self.use in ("public", "hosted")

    @property
    def title(self) -> str:
        return f"the {self.kind} {self.path}"

    @property
    def advice(self) -> str:
        action = "Destroy" if self.kind == "sheets" else "Reissue"
        return f"{action} the {self.kind}: {self.path}"
