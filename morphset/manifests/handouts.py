"""One entry of the journal: something that has left a dataset or a table."""

import secrets
from collections.abc import Iterable, Set
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from morphset.manifests.records import Record

Kind = Literal["sealed release", "export", "sheets", "review page"]
Use = Literal["public", "hosted", "open", "work"]
"""A sealed test that is handed out, or that stays with its host; images whose classes anyone may learn; or images
for the dataset's own printer or editors."""
Colours = Literal["rgb", "grey", "grey16"]


class ReleasedTask(NamedTuple):
    """Its images go by the SHA-256 of their files in a dataset, and by that of their pixels in a table."""

    protocol: str
    image: str
    probe: str
    """Empty in S-MAD."""
    more_images: tuple[str, ...] = ()

    @property
    def images(self) -> tuple[str, ...]:
        return (self.image, *self.more_images, self.probe) if self.probe else (self.image, *self.more_images)


class ImageForm(BaseModel):
    """What all images of one modality share in a table's release."""

    colours: Colours
    size: tuple[int, int] | None
    """None leaves each image its own."""


class TableImage(BaseModel):
    """An image that a table's release was chosen from, with all that it can be known by again."""

    pixels: str = ""
    file: str = ""
    place: str = ""
    """Hashes of its pixels, of its file and of its path."""
    photos: list[str] = []
    """The source photos of its people, where a dataset knows them."""
    people: list[int] = []
    """Its people, who are numbered within the entry."""
    is_attack: bool = False

    @property
    def marks(self) -> set[str]:
        return {self.pixels, self.file, self.place, *self.photos} - {""}


class TableContents(BaseModel):
    images: list[TableImage]
    forms: dict[str, ImageForm] = {}


class Handout(BaseModel):
    id: str = ""
    """Entries are in the order of their ids."""
    revision: int = 0
    """An entry is kept in several places, and its highest revision counts."""
    kind: Kind
    use: Use
    path: str
    source: str = ""
    """The dataset or table that it left."""
    seed: int | None = None
    """That of the dataset. It binds every dataset with this seed and any of its people."""
    photos: list[str] = []
    """Hashes of the source photos of everyone whom it shows, if it left a dataset."""
    table: TableContents | None = None
    tasks: list[ReleasedTask] | None = None
    """What a public release holds, where that is known."""
    copied: bool = True
    """False while the files are being copied."""
    checked: bool = True
    """False in an entry from format 1, which was not compared with earlier entries before it left."""
    reissue: bool = False
    """It shows someone who has since withdrawn."""
    destroyed: bool = False
    """No copy of it is left. The entry stays, so that a backup does not bring it back."""
    disguise: str | None = None
    """Of an export with unlabelled test images: the secret that their names come from."""

    @classmethod
    def of(cls, kind: Kind, use: Use, path: Path, shown: Iterable[Record] = ()) -> "Handout":
        name = f"{datetime.now(UTC):%Y%m%d%H%M%S%f}-{secrets.token_hex(4)}"
        photos = sorted({photo for record in shown for photo in record.sources})
        return cls(id=name, kind=kind, use=use, path=str(path.absolute()), photos=photos)

    def revised(self, **changes: Any) -> "Handout":
        return self.model_copy(update={**changes, "revision": self.revision + 1})

    def without(self, hashes: Set[str]) -> "Handout":
        """What may be kept of it once the person with these photos and images has withdrawn."""
        gone = set(hashes)
        table = self.table
        if table:
            gone |= {image.pixels for image in table.images if image.marks & hashes}
            table = table.model_copy(update={"images": [image for image in table.images if not image.marks & hashes]})
        tasks = self.tasks and [task for task in self.tasks if gone.isdisjoint(task.images)]
        return self.revised(photos=sorted(set(self.photos) - gone), table=table, tasks=tasks, reissue=True)

    @property
    def marks(self) -> set[str]:
        """Every hash by which its people and images are known."""
        images = self.table.images if self.table else []
        return set(self.photos).union(*(image.marks for image in images))

    @property
    def is_sealed_test(self) -> bool:
        return self.use in ("public", "hosted")

    @property
    def is_one_file(self) -> bool:
        """It serves the lab's own work, and is destroyed where another handout would be reissued."""
        return self.kind in ("sheets", "review page")

    @property
    def title(self) -> str:
        return f"the {self.kind} {self.path}"

    @property
    def advice(self) -> str:
        action = "Destroy" if self.is_one_file else "Reissue"
        return f"{action} the {self.kind}: {self.path}"
