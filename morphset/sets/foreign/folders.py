"""A foreign set in folders.

The folders that are named as bona fide anchor the reading. Whatever lies above them is a wrapper, a split or a version
of the set, and whatever lies beside them is a class. A class that neither its name nor its files' names show is not
guessed: the reading stops and lists what it found.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from morphset.manifests.inputs.attributes import split_name
from morphset.manifests.inputs.cells import MAX_ROWS
from morphset.manifests.inputs.subjects import Subject
from morphset.manifests.inputs.tables import count_of
from morphset.sets.foreign import words
from morphset.sets.foreign.entries import BONA_FIDE, MORPH, PROBE, UNNAMED_METHOD, VERSION, Entry, ForeignSet
from morphset.sets.foreign.faces import strips_among
from morphset.sets.foreign.names import are_other_shots, namings, words_of
from morphset.sets.foreign.people import name_people, name_people_by
from morphset.support.errors import MorphsetError, some_of
from morphset.support.files import visible_files

Parts = tuple[str, ...]
"""The folders on the way to an image, without those that name a split."""

_MOST_VERSIONS = 8
"""With more, the folders above the classes are people or pairs."""
_MOST_STRAYS = 3
_KIND_WORDS = {BONA_FIDE: "Bona fide", MORPH: "Morphs", PROBE: "Probes"}
_HOW_TO_SAY = "Give the folder of bona fide images, and the folder of each method with `morphs=`."


@dataclass
class _Group:
    """The images of one class folder."""

    name: str
    kind: str | None
    entries: list[Entry] = field(default_factory=list)

    @property
    def paths(self) -> list[Path]:
        return [entry.path for entry in self.entries]

    def __str__(self) -> str:
        return f"{self.name} ({len(self.entries):,})"


class _Tree:
    """What the names of a folder's sub-folders say."""

    def __init__(self, holding_images: set[Parts]) -> None:
        self.holding_images = holding_images
        self.children: dict[Parts, set[str]] = defaultdict(set)
        for parts in holding_images:
            for depth, name in enumerate(parts):
                self.children[parts[:depth]].add(name)
        self.words: dict[Parts, set[str]] = {}
        for parent, names in self.children.items():
            own = {name: words.words_in(name) for name in names}
            shared = set.intersection(*own.values())
            for name in names:
                self.words[(*parent, name)] = _telling(own[name], shared if len(names) > 1 else set())
        self._read_live_as_bona_fide()
        sure = {parts for parts, found in self.words.items() if found & words.SURELY_BONA_FIDE}
        perhaps = {parts for parts in self.words if self._class_by_name(parts) == BONA_FIDE}
        self.is_sure = bool(sure)
        self.anchors = sure or perhaps
        self.containers = {anchor[:depth] for anchor in self.anchors for depth in range(len(anchor))}
        self.containers -= {parts for parts in sure if not words.names_morphs(self.words[parts])}

    def _read_live_as_bona_fide(self) -> None:
        """In a morph set, `live` may hold the probes. Elsewhere it is the class that attacks stand against."""
        if not any(
            found & (words.SURELY_BONA_FIDE | words.PERHAPS_BONA_FIDE | words.OF_MORPHS)
            for found in self.words.values()
        ):
            for found in self.words.values():
                if words.LIVE in found:
                    found.add("real")

    @property
    def of_morphs(self) -> bool:
        """False where the names speak of other attacks, and none of morphs."""
        found = set().union(*self.words.values())
        return bool(found & words.OF_MORPHS) or not found & {words.LIVE, "spoof"}

    def class_folder(self, parts: Parts) -> Parts:
        """The first folder on the way that holds no bona fide folder."""
        depth = 0
        while depth < len(parts) and parts[:depth] in self.containers:
            depth += 1
        return parts[:depth]

    def kind(self, parts: Parts) -> str | None:
        if parts in self.containers:
            return None
        below = [parts[:depth] for depth in range(len(self.class_folder(parts)), len(parts) + 1)]
        kinds = [kind for folder in below if (kind := self._class_by_name(folder))]
        if PROBE in kinds and MORPH not in kinds:
            return PROBE
        if kinds[:1] == [BONA_FIDE] and MORPH in kinds:
            return None if self.words[below[0]] & words.SURELY_BONA_FIDE else MORPH
        return kinds[0] if kinds else None

    def method(self, parts: Parts) -> str:
        """From the class folder down to the last that names a morpher, or else to the first that tells some apart."""
        start = end = len(self.class_folder(parts))
        for depth in range(start, len(parts) + 1):
            if words.names_morphs(self.words.get(parts[:depth], set())):
                end = depth
        if parts and words.class_of_label(parts[end - 1]) and end < len(parts):
            end += 1
            while end < len(parts) and self._only_wraps(parts[:end]):
                end += 1
        return "/".join(parts[max(start - 1, 0) : end]) or UNNAMED_METHOD

    def _only_wraps(self, parts: Parts) -> bool:
        return len(self.children[parts[:-1]]) == 1 and parts not in self.holding_images

    def _class_by_name(self, parts: Parts) -> str | None:
        found = self.words.get(parts, set())
        if words.names_morphs(found):
            return None if found & (words.SURELY_BONA_FIDE | words.PROBES) else MORPH
        if found & words.PROBES:
            return PROBE
        return BONA_FIDE if found & (words.SURELY_BONA_FIDE | words.PERHAPS_BONA_FIDE) else None


def _telling(own: set[str], shared: set[str]) -> set[str]:
    """In `MorphDB_genuine` beside `MorphDB_blend`, the shared words are the set's name and not a class."""
    if words.names_morphs(shared) and (own - shared) & (words.SURELY_BONA_FIDE | words.PROBES):
        return own - shared
    return own


def read_folders(
    folder: Path, morphs: Sequence[Path] = (), probes: Sequence[Path] = (), pattern: str | None = None
) -> ForeignSet | None:
    """None if `morphs` are not given and no sub-folder names a class, as in a folder of people.

    With `morphs`, the rest of `folder` is bona fide. `pattern` finds the people in the files' names.
    """
    folder = _existing(folder)
    given = [(_existing(path), kind) for kind, paths in ((MORPH, morphs), (PROBE, probes)) for path in paths]
    root = Path(os.path.commonpath([folder, *(path for path, _ in given)]))
    groups = _given_groups(given, root)
    taken = {path for group in groups for path in group.paths}
    files = [path for path in _images(folder) if path not in taken]
    places = {path: _place(path.parent.relative_to(folder)) for path in files}
    tree = _Tree({parts for parts, _ in places.values()})
    if not morphs and not tree.anchors:
        if any(words.names_morphs(found) for found in tree.words.values()):
            found = some_of(sorted(tree.children[()]), most=12)
            raise MorphsetError(f"No folder in {folder} is named as bona fide. It holds: {found}. {_HOW_TO_SAY}")
        return None

    found_groups: dict[tuple[Parts, str | None], _Group] = {}
    for path, (parts, split) in places.items():
        kind = _kind_beside_given_morphs(tree, parts) if morphs else tree.kind(parts)
        class_folder = parts[:1] if morphs else tree.class_folder(parts)
        if (class_folder, kind) not in found_groups:
            found_groups[class_folder, kind] = _Group("/".join(class_folder) or folder.name, kind)
        entry = Entry(path.relative_to(root).as_posix(), path, kind or MORPH, split=split)
        if not morphs:
            entry.method = tree.method(parts) if entry.kind == MORPH else ""
            entry.cells[VERSION] = "/".join(class_folder[:-1])
        found_groups[class_folder, kind].entries.append(entry)
    strays = [group for (parts, _), group in found_groups.items() if not morphs and _is_stray(tree, parts, group)]
    groups += [group for group in found_groups.values() if group not in strays]
    if not morphs:
        _find_unnamed_morphs(groups, tree.is_sure)
    _refuse_unnamed(folder, groups)

    strips = _take_out_strips(groups)
    entries = [entry for group in groups for entry in group.entries]
    if not any(entry.kind == MORPH for entry in entries):
        return ForeignSet(folder, root, entries, [], [_describe(folder, groups)])
    about_people = name_people_by(pattern, entries) if pattern else name_people(entries, tree.of_morphs)
    _forget_folders_of_people(entries)
    layout = [_describe(folder, groups, tree.of_morphs), *_keep_versions(entries), about_people]
    if passed_over := [entry.name for group in strays for entry in group.entries]:
        layout.append(f"These are in no class's folder, and were passed over: {some_of(passed_over)}.")
    if strips:
        layout.append(f"These show several faces side by side, so they were not taken as morphs: {some_of(strips)}.")
    people = [Subject(name) for name in sorted({name for entry in entries for name in entry.subjects})]
    return ForeignSet(folder, root, entries, people, layout, tree.of_morphs)


def _existing(folder: Path) -> Path:
    if not folder.expanduser().is_dir():
        raise MorphsetError(f"There is no folder {folder}")
    return folder.expanduser().resolve()


def _images(folder: Path) -> list[Path]:
    paths: list[Path] = []
    for path in visible_files(folder, images_only=True):
        if len(paths) >= MAX_ROWS:
            raise MorphsetError(f"{folder} is over the limit of {MAX_ROWS:,} images")
        if re.search(r"[\ud800-\udfff]", str(path)):
            raise MorphsetError(f"The name of {str(path)!r} is not UTF-8; rename the file.")
        paths.append(path)
    return paths


def _place(relative: Path) -> tuple[Parts, str | None]:
    """A folder's parts without its splits, and the first split that a part names, alone or as in `train_morphs`."""
    named = [split_name(part) or _split_among(part) for part in relative.parts]
    parts = tuple(part for part in relative.parts if not split_name(part))
    return parts, next((split for split in named if split), None)


def _split_among(name: str) -> str | None:
    splits = {split for word in words.words_in(name) if (split := split_name(word))}
    return splits.pop() if len(splits) == 1 else None


def _given_groups(given: list[tuple[Path, str]], root: Path) -> list[_Group]:
    groups, taken = [], set()
    uses = Counter(folder.name for folder, _ in given)
    for folder, kind in sorted(dict.fromkeys(given), key=lambda pair: -len(pair[0].parts)):
        name = folder.name if uses[folder.name] == 1 else folder.relative_to(root).as_posix()
        group = _Group(name, kind)
        for path in _images(folder):
            if path not in taken:
                taken.add(path)
                _, split = _place(path.parent.relative_to(folder))
                method = name if kind == MORPH else ""
                group.entries.append(Entry(path.relative_to(root).as_posix(), path, kind, split=split, method=method))
        if not group.entries:
            raise MorphsetError(f"{folder} holds no images of its own.")
        groups.append(group)
    return groups


def _kind_beside_given_morphs(tree: _Tree, parts: Parts) -> str | None:
    kinds = [tree.words[parts[:depth]] for depth in range(1, len(parts) + 1)]
    if any(found & words.PROBES for found in kinds):
        return PROBE
    return None if tree.kind(parts) == MORPH else BONA_FIDE


def _is_stray(tree: _Tree, parts: Parts, group: _Group) -> bool:
    """A few pictures beside the class folders, such as an overview."""
    return parts in tree.containers and len(group.entries) <= _MOST_STRAYS


def _find_unnamed_morphs(groups: list[_Group], bona_fide_is_sure: bool) -> None:
    """A folder whose name says nothing holds morphs if its files name two people each, or if no other folder can."""
    photos = [path for group in groups if group.kind == BONA_FIDE for path in group.paths]
    ways = namings(photos)
    unnamed = [group for group in groups if group.kind is None]
    names = {group.name.rpartition("/")[2] for group in unnamed}
    only_candidate = bona_fide_is_sure and len(names) == 1 and not any(group.kind == MORPH for group in groups)
    for group in unnamed:
        names_pairs = any(naming.fits(group.paths) for naming in ways)
        if names_pairs or (only_candidate and not are_other_shots(photos, group.paths)):
            group.kind = MORPH


def _refuse_unnamed(folder: Path, groups: list[_Group]) -> None:
    if unnamed := [str(group) for group in groups if group.kind is None]:
        raise MorphsetError(
            f"{_describe(folder, groups)} It is not clear what these hold: {some_of(unnamed, most=12)}. "
            f"{_HOW_TO_SAY} Probes belong in a folder named probes."
        )


def _describe(folder: Path, groups: list[_Group], of_morphs: bool = True) -> str:
    line = f"Read the folder {folder.name}."
    for kind, word in _KIND_WORDS.items():
        if named := [str(group) for group in groups if group.kind == kind]:
            line += f" {word if of_morphs or kind != MORPH else 'Attacks'}: {some_of(named, most=8)}."
    return line


def _keep_versions(entries: list[Entry]) -> list[str]:
    """Folders above the classes are versions if there are a few, and each holds both classes."""
    kinds = defaultdict(set)
    for entry in entries:
        kinds[entry.cells.get(VERSION, "")].add(entry.kind)
    whole = all(found >= {BONA_FIDE, MORPH} for found in kinds.values())
    if whole and 1 < len(kinds) <= _MOST_VERSIONS:
        return [f"It has {count_of(len(kinds), 'version')}: {', '.join(name or '(top)' for name in sorted(kinds))}."]
    for entry in entries:
        entry.cells.pop(VERSION, None)
    return []


def _take_out_strips(groups: list[_Group]) -> list[str]:
    """Returns their names."""
    paths = {kind: [path for group in groups if group.kind == kind for path in group.paths] for kind in _KIND_WORDS}
    strips = strips_among(paths[MORPH], paths[BONA_FIDE])
    names = [entry.name for group in groups for entry in group.entries if entry.path in strips]
    for group in groups:
        group.entries = [entry for entry in group.entries if entry.path not in strips]
    return names


def _forget_folders_of_people(entries: list[Entry]) -> None:
    """A folder that is named after a person is neither a version of the set nor a method."""

    def without_people(folders: str, entry: Entry) -> str:
        own = {words_of(name) for name in entry.subjects}
        return "/".join(name for name in folders.split("/") if words_of(name) not in own)

    for entry in entries:
        if entry.kind == MORPH:
            entry.method = without_people(entry.method, entry) or UNNAMED_METHOD
        if VERSION in entry.cells:
            entry.cells[VERSION] = without_people(entry.cells[VERSION], entry)
