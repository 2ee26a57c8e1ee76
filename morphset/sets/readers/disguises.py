"""A table or a folder in the shape of Disguised Faces in the Wild (DFW), which tests face matchers."""

import csv
import itertools
import re
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path, PurePosixPath

from morphset.manifests.inputs import subjects
from morphset.manifests.inputs.attributes import split_name
from morphset.manifests.inputs.cells import readings
from morphset.manifests.inputs.columns import GivenColumns
from morphset.manifests.inputs.tables import Table, clean, count_of, is_missing, one_of, read_table
from morphset.manifests.protocols.mask_matrix import MaskMatrix
from morphset.sets.attacks.disguises import (
    DISGUISE,
    IMPERSONATOR,
    NORMAL,
    PROTOCOLS,
    ROLES,
    VALIDATION,
    mask_matrix,
    protocol_named,
)
from morphset.sets.foreign.labels import has_both_classes
from morphset.sets.foreign.words import class_of_label
from morphset.sets.trial import BONA_FIDE, Trial
from morphset.sets.trial_set import ALL, TrialSet
from morphset.support.errors import MorphsetError, some_of, unknown
from morphset.support.files import visible_files
from morphset.support.seeds import digest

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
_ENDINGS = {r"_h_\d+": DISGUISE, r"_i_\d+": IMPERSONATOR, "_a": VALIDATION}
"""How DFW's file names end."""
_AFTER_ENDING = r"(\W|\.(jpe?g|png)|\(\d+\))*$"
"""What copying and renaming add to a name: invisible marks, spaces, a second suffix, or the number of a copy."""
_TELLING = re.compile(r"(?i)normal|disguis|impersonat|_[hI]_\d")


class DisguiseSet(TrialSet):
    """A trial is one image. Its species is its role, and its person is the subject that it shows or imitates."""

    origin = "foreign"
    kind = "verification"
    default_split = ""

    def __init__(self, source: Path, columns: GivenColumns = None) -> None:
        self.path = source.resolve()
        self.protocols = list(PROTOCOLS)
        if source.is_dir():
            self.root = source.absolute()
            self._images = _from_folder(source)
            role_column = None
            self.reading = [f"Read the folder {self.path.name}."]
        else:
            self.root = source.absolute().parent
            self.table = table = read_table(source, ("path",), _ALIASES, columns)
            role_column = _role_column(table)
            self._images = _from_table(table)
            self.reading = [table.reading(used=(*_ALIASES, role_column or "path"))]
        if role_column is None:
            self.reading.append("Roles are read from DFW's file names.")
            _require_one_normal_image_each(source, self._images)
        roles = Counter(image.species for image in self._images)
        if not (roles[DISGUISE] or roles[IMPERSONATOR]):
            raise MorphsetError(
                f"{source} has no disguise and no impersonator. A column role holds: {', '.join(ROLES)}."
            )
        people = count_of(len({image.people for image in self._images}), "subject")
        self.reading.append(f"{people}. Images: {', '.join(f'{roles[role]:,} {role}' for role in ROLES)}.")
        self.sha256 = digest([(image.image, image.species, image.people, image.split) for image in self._images])
        self._splits = sorted({image.split for image in self._images if image.split})

    def default_protocols(self) -> list[str]:
        return self.protocols

    def resolve(self, protocol: str, split: str) -> tuple[str, str]:
        """By default the test split, or everything where there is none."""
        name = protocol_named(protocol)
        if name is None:
            raise MorphsetError(
                f"Matchers are scored in a run of their own: {unknown('protocol', protocol, PROTOCOLS)}"
            )
        part = split_name(split) or split.casefold() or "test"
        if part == "test" and not (split and self._splits) and "test" not in self._splits:
            return name, ALL
        if part not in (*self._splits, ALL):
            raise MorphsetError(f"{self.path}: {unknown('split', split, [*self._splits, ALL])}")
        return name, part

    def splits(self, protocol: str) -> list[str]:
        return self._splits or [ALL]

    def listed(self, protocol: str, split: str) -> list[Trial]:
        """All images in every protocol, since `obfuscation` without the impersonators would point them out."""
        return [image for image in self._images if split in (ALL, image.split)]

    def mask_matrix(self, protocol: str, split: str) -> tuple[str, MaskMatrix]:
        name, part = self.resolve(protocol, split)
        return part, mask_matrix(self.listed(name, part), name)

    def as_csv(self, protocol: str, split: str) -> str:
        return self.mask_matrix(protocol, split)[1].as_csv()


def has_disguises(path: Path, columns: GivenColumns = None) -> bool:
    """Whether it gives DFW's roles, and no classes to detect. The first rows rule most tables out."""
    if path.is_dir():
        return {DISGUISE, IMPERSONATOR} <= {image.species for image in _from_folder(path)}
    with suppress(MorphsetError, csv.Error):
        first_rows = itertools.islice(next(readings(path), []), 200)
        if not any(_TELLING.search(cell) for row in first_rows for cell in row):
            return False
        table = read_table(path, ("path",), _ALIASES, columns)
        if "label" in table.columns and has_both_classes(table):
            return False
        return any(image.species in (DISGUISE, IMPERSONATOR) for image in _from_table(table))
    return False


def _from_folder(folder: Path) -> list[Trial]:
    names = [path.relative_to(folder).as_posix() for path in visible_files(folder, images_only=True)]
    return [_image(name, _role_in_name(name), _subject_in_path(name), _split_in_path(name)) for name in names]


def _role_column(table: Table) -> str | None:
    return next((name for name in _ROLE_COLUMNS if name in table.columns and _has_roles(table, name)), None)


def _from_table(table: Table) -> list[Trial]:
    role_column = _role_column(table)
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
    return images


def _has_roles(table: Table, column: str) -> bool:
    return any(_role_named(cell) in (DISGUISE, IMPERSONATOR) for cell in table.values(column))


def _image(name: str, role: str, subject: str, split: str) -> Trial:
    return Trial(task=name, image=name, species=role, people=(subject,), split=split)


def _role_in_name(name: str) -> str:
    stem = PurePosixPath(name).stem
    return next((role for end, role in _ENDINGS.items() if re.search(end + _AFTER_ENDING, stem, re.IGNORECASE)), NORMAL)


def _subject_in_path(name: str) -> str:
    path = PurePosixPath(name)
    return clean(path.parent.name) or re.sub(f"(?i)({'|'.join(_ENDINGS)})?{_AFTER_ENDING}", "", path.stem, count=1)


def _require_one_normal_image_each(source: Path, images: list[Trial]) -> None:
    """A name with no known ending is taken as normal. Where most people have one such image, a second is misnamed."""
    normal = defaultdict(list)
    for image in images:
        if image.species == NORMAL:
            normal[image.people].append(image.image)
    doubtful = [names for names in normal.values() if len(names) > 1]
    if doubtful and 2 * len(doubtful) < len(normal):
        raise MorphsetError(
            f"{source}: going by their names, {some_of(doubtful[0], ' and ')} are all one person's normal image. "
            "Rename them in DFW's way, or give a table with the columns path, subject and role."
        )


def _split_in_path(name: str) -> str:
    """DFW's folders are Training_data and Testing_data."""
    folders = PurePosixPath(name).parts[:-2]
    return next((split for folder in folders if (split := split_name(folder.partition("_")[0]))), "")
