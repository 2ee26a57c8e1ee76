"""A set in the shape of Disguised Faces in the Wild (DFW), and its three protocols as mask matrices."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np

from morphset.manifests.inputs import subjects
from morphset.manifests.inputs.attributes import split_name
from morphset.manifests.inputs.cells import readings
from morphset.manifests.inputs.columns import GivenColumns
from morphset.manifests.inputs.tables import Table, count_of, is_missing, one_of, read_table
from morphset.manifests.protocols.mask_matrix import GENUINE, IMPOSTOR, LOOKALIKE, MaskMatrix
from morphset.sets.foreign.labels import has_both_classes
from morphset.sets.foreign.words import class_of_label
from morphset.sets.trial import BONA_FIDE, Trial
from morphset.support.errors import MorphsetError, unknown
from morphset.support.files import visible_files

PROTOCOLS = ("impersonation", "obfuscation", "overall")
NORMAL, VALIDATION, DISGUISE, IMPERSONATOR = ROLES = ("normal", "validation", "disguise", "impersonator")
MOST_IMAGES = 12_000
"""In one split. A matrix grows with the square of them; DFW's test set has 7,771."""
_ALIASES = {"path": subjects.ALIASES["path"], "subject": subjects.ALIASES["subject"], "split": ("partition",)}
_ROLE_COLUMNS = ("role", "type", "image_type", "kind", "species", "label", "class", "category")
_role_named = one_of(
    {
        NORMAL: (),
        VALIDATION: (),
        DISGUISE: ("disguised", "obfuscation", "obfuscated"),
        IMPERSONATOR: ("impersonation", "lookalike", "look_alike"),
    }
)
_SUFFIXES = {r"_h_\d+": DISGUISE, r"_I_\d+": IMPERSONATOR, "_a": VALIDATION}
"""How DFW's file names end."""
_TELLING = re.compile(r"(?i)normal|disguis|impersonat|_[hI]_\d")


@dataclass(frozen=True)
class DisguiseSet:
    source: Path
    root: Path
    images: list[Trial]
    """The species of each is its role. Its person is the subject that it shows, or that it imitates."""
    reading: list[str]

    @property
    def splits(self) -> list[str]:
        return sorted({image.split for image in self.images if image.split})

    def part_named(self, given: str = "") -> str:
        """By default the test split, or `all` where there is none."""
        part = split_name(given) or given.casefold() or "test"
        if part == "test" and not (given and self.splits) and "test" not in self.splits:
            return "all"
        if part not in (*self.splits, "all"):
            raise MorphsetError(f"{self.source}: {unknown('split', given, [*self.splits, 'all'])}")
        return part

    def of_part(self, part: str) -> list[Trial]:
        return [image for image in self.images if part in ("all", image.split)]


def protocol_named(given: str) -> str | None:
    name = given.strip().lower().removeprefix("dfw-")
    return name if name in PROTOCOLS else None


def mask_matrix(images: Sequence[Trial], protocol: str) -> MaskMatrix:
    """Every image against every other. An impersonator meets only the person whom they imitate."""
    if len(images) > MOST_IMAGES:
        raise MorphsetError(f"{len(images):,} images are over the limit of {MOST_IMAGES:,} for a mask matrix.")
    people = [image.people[0] for image in images]
    numbers = np.unique(people, return_inverse=True)[1]
    roles = np.array([image.species for image in images])
    same_person = numbers[:, None] == numbers
    is_own = roles != IMPERSONATOR
    is_plain = is_own & (roles != DISGUISE)
    both_own = is_own[:, None] & is_own
    both_plain = is_plain[:, None] & is_plain
    codes = np.zeros(same_person.shape, np.uint8)
    if protocol in ("impersonation", "overall"):
        codes[same_person & both_plain] = GENUINE
        codes[same_person & (is_own[:, None] != is_own)] = LOOKALIKE
    if protocol in ("obfuscation", "overall"):
        codes[same_person & both_own & ~both_plain] = GENUINE
        codes[~same_person & both_own] = IMPOSTOR
    np.fill_diagonal(codes, 0)
    paths = [image.image for image in images]
    return MaskMatrix(paths, paths, codes, [(name,) for name in people])


def is_disguise_table(path: Path, columns: GivenColumns = None) -> bool:
    """Whether it gives DFW's roles, and no classes to detect. The first rows rule most tables out."""
    if not path.is_file():
        return False
    with suppress(MorphsetError, csv.Error):
        first_rows = itertools.islice(next(readings(path), []), 200)
        if not any(_TELLING.search(cell) for row in first_rows for cell in row):
            return False
        table = read_table(path, ("path",), _ALIASES, columns)
        if "label" in table.columns and has_both_classes(table):
            return False
        return any(image.species in (DISGUISE, IMPERSONATOR) for image in _from_table(table).images)
    return False


def read_disguises(source: Path, columns: GivenColumns = None) -> DisguiseSet:
    """A table, or a folder with DFW's file names."""
    source = source.expanduser().absolute()
    if source.is_dir():
        names = [path.relative_to(source).as_posix() for path in visible_files(source, images_only=True)]
        images = [_image(name, _role_in_name(name), _subject_in_path(name), _split_in_path(name)) for name in names]
        found = DisguiseSet(source, source, images, [f"Read the folder {source.name} by DFW's file names."])
    else:
        found = _from_table(read_table(source, ("path",), _ALIASES, columns))
    roles = Counter(image.species for image in found.images)
    if not (roles[DISGUISE] or roles[IMPERSONATOR]):
        raise MorphsetError(f"{source} has no disguise and no impersonator. A column role holds: {', '.join(ROLES)}.")
    people = count_of(len({image.people for image in found.images}), "subject")
    found.reading.append(f"{people}. Images: {', '.join(f'{roles[role]:,} {role}' for role in ROLES)}.")
    return found


def _from_table(table: Table) -> DisguiseSet:
    role_column = next((name for name in _ROLE_COLUMNS if name in table.columns and _has_roles(table, name)), None)
    images = []
    rows_of: dict[str, int] = {}
    for number, row in table.rows:
        name = row["path"].replace("\\", "/")
        if rows_of.setdefault(name, number) != number:
            raise table.error(number, f"{name} is also in row {rows_of[name]}")
        role = _role_named(row[role_column]) if role_column else _role_in_name(name)
        if role is None and class_of_label(row.get("label", "")) == BONA_FIDE:
            role = NORMAL
        if role is None:
            raise table.error(number, unknown("role", row[role_column or "path"], ROLES))
        subject = row["subject"] if "subject" in row else _subject_in_path(name)
        if not name or is_missing(subject):
            raise table.error(number, "it needs a path and a subject")
        split = "" if is_missing(row.get("split", "")) else split_name(row["split"]) or row["split"].casefold()
        images.append(_image(name, role, subject, split))
    reading = [table.reading(used=(*_ALIASES, role_column or "path"))]
    if role_column is None:
        reading.append("Roles are read from DFW's file names.")
    return DisguiseSet(table.path, table.path.absolute().parent, images, reading)


def _has_roles(table: Table, column: str) -> bool:
    return any(_role_named(cell) in (DISGUISE, IMPERSONATOR) for cell in table.values(column))


def _image(name: str, role: str, subject: str, split: str) -> Trial:
    return Trial(task=name, image=name, species=role, people=(subject,), split=split)


def _role_in_name(name: str) -> str:
    stem = PurePosixPath(name).stem.strip()
    return next((role for suffix, role in _SUFFIXES.items() if re.search(f"{suffix}$", stem)), NORMAL)


def _subject_in_path(name: str) -> str:
    path = PurePosixPath(name)
    return path.parent.name or re.sub(f"({'|'.join(_SUFFIXES)})$", "", path.stem)


def _split_in_path(name: str) -> str:
    """DFW's folders are Training_data and Testing_data."""
    folders = PurePosixPath(name).parts[:-2]
    return next((split for folder in folders if (split := split_name(folder.partition("_")[0]))), "")
