"""A trial is one question put to a detector, with its answer. Any attack set can be described as a list of them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from morphset.manifests.inputs.attributes import age_group, standard_age
from morphset.manifests.inputs.subjects import MISSING
from morphset.manifests.inputs.tables import is_missing

BONA_FIDE = "bona_fide"
MORPH = "morph"
ATTACK = "attack"
Attributes = dict[str, tuple[str, ...]]
"""The groups that a trial belongs to, by column. A person with two traits is in two groups of `traits`."""


@dataclass(frozen=True, slots=True)
class Trial:
    """Paths have forward slashes, and are relative to the folder of the set."""

    task: str
    """The name under which a score file lists it."""
    image: str
    probe: str = ""
    """The trusted live capture in differential detection."""
    label: str = ""
    """`bona_fide`, `morph` or `attack`. Empty in a release that was opened without its key."""
    species: str = ""
    """The kind of attack, such as a morphing method or a mask's material. Empty for bona fide trials."""
    people: tuple[str, ...] = ()
    """Who is shown, the document holder first. Empty where the set does not say."""
    attributes: Attributes = field(default_factory=dict, hash=False)
    """A column that describes attacks only, such as `alpha`, is left out of bona fide trials."""
    split: str = ""
    more_images: tuple[str, ...] = ()
    """Further images of the same presentation, such as depth and infrared."""

    @property
    def is_attack(self) -> bool:
        return self.label in (MORPH, ATTACK)

    @property
    def paths(self) -> list[str]:
        """Everything that a detector is given: the image, any further images, and last the probe."""
        paths = [self.image, *self.more_images]
        if self.probe:
            paths.append(self.probe)
        return paths


@lru_cache(maxsize=4096)
def groups_in(column: str, cell: str) -> tuple[str, ...]:
    """The groups that a table's cell stands for. An age gives its band, and `moles;freckles` gives two traits."""
    if column == "age" and (age := standard_age(cell)) is not None:
        return (age_group(age),)
    parts = [part.strip() for part in cell.split(";")]
    known = [part for part in parts if not is_missing(part)]
    return tuple(dict.fromkeys(known)) or (MISSING,)


def attributes_from(cells: Mapping[str, str], columns: Iterable[str]) -> Attributes:
    """A column without a cell gets the group `missing`."""
    return {column: groups_in(column, cells.get(column, "")) for column in columns}
