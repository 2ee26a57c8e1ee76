"""Someone else's morph set as material for an audit: a table of paths and labels, or folders."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from morphset.evaluation.audit.material import Item, Material, Subset
from morphset.faces.decode import PhotoRejected, read_bytes
from morphset.faces.matchers import BUILT_IN
from morphset.manifests.subjects import CORE_ATTRIBUTES, Subject, from_table
from morphset.manifests.tables import Table, is_missing, one_of
from morphset.measurements.store import measure_image
from morphset.support.errors import MorphsetError, unknown
from morphset.support.files import visible_files
from morphset.support.paths import find_file
from morphset.support.progress import Report

ALIASES = {
    "label": ("class", "kind", "is_morph"),
    "subject_b": ("subject_2", "subject2", "hidden"),
    "method": ("subset", "algorithm", "attack_type"),
    "split": ("partition",),
}
_LABELS = {
    "bona_fide": (
        "bonafide",
        "bona_fides",
        "bonafides",
        "bf",
        "real",
        "genuine",
        "original",
        "originals",
        "raw",
        "0",
        "false",
    ),
    "morph": ("morphs", "morphed", "attack", "attacks", "fake", "1", "true"),
    "probe": ("probes",),
}
_label = one_of(_LABELS)
split_name = one_of({"train": ("training",), "dev": ("val", "valid", "validation"), "test": ("testing", "eval")})


@dataclass
class _Entry:
    name: str
    path: Path
    kind: str
    subjects: list[str]
    split: str | None
    method: str


def has_labels(table: Table) -> bool:
    """A subjects table may have a column called `label` or `class` for another purpose."""
    if not {"path", "label"} <= set(table.columns):
        return False
    return "subject" not in table.columns or {"bona_fide", "morph"} <= {
        _label(cell) for cell in {row["label"] for _, row in table.rows}
    }


def from_labelled_table(table: Table, report: Report) -> Material:
    entries, about_people = [], []
    for number, row in table.rows:
        kind = _label(row["label"])
        path = find_file(table.path.absolute().parent, row["path"].replace("\\", "/"))
        if kind is None:
            raise table.error(
                number, unknown("label", row["label"], ["bona_fide", "morph", "bonafide", "attack", "0", "1"])
            )
        if not path.is_file():
            raise table.error(number, f"there is no file {row['path']}. Paths are relative to the table.")
        subjects = [
            name
            for cell in (row.get("subject"), row.get("subject_b"))
            if cell
            for name in re.split(r"\s*[;|+]\s*", cell)
        ]
        split = None if is_missing(row.get("split", "")) else split_name(row["split"]) or row["split"].casefold()
        method = "morphs" if is_missing(row.get("method", "")) else row["method"].casefold()
        entries.append(_Entry(row["path"], path, kind, subjects, split, method))
        if len(subjects) == 1 and kind != "morph":
            about_people.append((number, row))
    own = {"path", "role", *ALIASES, "alpha"}
    columns = [name for name in table.columns if name not in own or name in CORE_ATTRIBUTES]
    rows = [(number, {name: row[name] for name in columns}) for number, row in about_people]
    return _measured(
        table.path.name, entries, from_table(Table(table.path, columns, rows)).subjects if rows else [], report
    )


def from_folders(folder: Path, morphs: Sequence[Path], report: Report) -> Material | None:
    """None unless `morphs` are given, or sub-folders of `folder` are named for the two classes."""
    entries: dict[Path, _Entry] = {}
    for root in (*morphs, folder):
        if not root.is_dir():
            raise MorphsetError(f"There is no folder {root}")
        for path in visible_files(root, images_only=True):
            parts = path.relative_to(root).parts[:-1]
            split = next(filter(None, map(split_name, parts)), None)
            named = [part for part in parts if not split_name(part)]
            if root is not folder:
                kind, method = "morph", root.resolve().name
            else:
                kind = "bona_fide" if morphs else _kind_of(named)
                method = "/".join(named[:2] if named and _label(named[0]) else named[:1])
            name = f"{root.resolve().name}/{path.relative_to(root).as_posix()}"
            entries.setdefault(path.resolve(), _Entry(name, path, kind, [], split, method))
    if not morphs and not any(entry.kind == "bona_fide" for entry in entries.values()):
        if any("morph" in entry.method.lower() for entry in entries.values()):
            raise MorphsetError(f"No folder in {folder} is named bonafide. Give that folder, and each --morphs FOLDER.")
        return None
    _subjects_from_names(list(entries.values()))
    return _measured(folder.resolve().name, list(entries.values()), [], report)


def _kind_of(folders: list[str]) -> str:
    named = (
        "bona_fide" if re.search("(?i)bona.?fide", name) else None if name.isdigit() else _label(name)
        for name in folders
    )
    return next(filter(None, named), "morph")


def _subjects_from_names(entries: list[_Entry]) -> None:
    """As in FRLL-Morphs: `001_03.jpg` is of 001, and `001_113.jpg` is a morph of 001 and 113."""
    words = [re.split(r"[_\-+]", entry.path.stem) for entry in entries]
    known = {own[0] for entry, own in zip(entries, words, strict=True) if entry.kind != "morph"}
    found = [list(dict.fromkeys(word for word in own if word in known)) for own in words]
    morphs = [names for entry, names in zip(entries, found, strict=True) if entry.kind == "morph"]
    if sum(len(names) == 2 for names in morphs) > len(morphs) / 2:
        for entry, names in zip(entries, found, strict=True):
            entry.subjects = names[: 1 + (entry.kind == "morph")]


def _measured(title: str, entries: list[_Entry], described: list[Subject], report: Report) -> Material:
    people = {name: Subject(name) for entry in entries for name in entry.subjects} | {s.id: s for s in described}
    material = Material(title, [people[name] for name in sorted(people)])
    compare = len({entry.split for entry in entries} - {None}) > 1
    methods: dict[str, list[Item]] = {}
    for done, entry in enumerate(entries, 1):
        report("Measuring images", done, len(entries))
        try:
            measured = measure_image(read_bytes(entry.path), BUILT_IN if compare and entry.kind != "morph" else ())
        except PhotoRejected as error:
            material.unreadable.append(f"{entry.name}: {error.detail}")
            continue
        material.items.append(item := Item(entry.name, entry.path, entry.kind, entry.subjects, entry.split, measured))
        if entry.kind == "morph":
            methods.setdefault(entry.method or "morphs", []).append(item)
        elif entry.subjects:
            material.portraits.setdefault(entry.subjects[0], entry.path)
        for name in entry.subjects if entry.split else []:
            material.splits.setdefault(name, set()).add(str(entry.split))
    genuine = [item for item in material.items if item.kind == "bona_fide"]
    if not genuine or not methods:
        raise MorphsetError(
            f"{title} needs readable images of both classes; it has no {'morph' if genuine else 'bona fide image'}."
        )
    material.subsets = [Subset(name, genuine + methods[name]) for name in sorted(methods)]
    if len(methods) > 1:  # a leak that all share may not show in any one small subset
        material.subsets.insert(0, Subset("all morphs", [item for item in material.items if item.kind != "probe"]))
    return material
