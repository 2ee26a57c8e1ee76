"""A demorphing protocol, and a folder of outputs held against it."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from morphset.evaluation.demorphing.crop import FaceCrop
from morphset.evaluation.demorphing.figures import Compared, Figures, figures_of
from morphset.faces.decode import read_image
from morphset.faces.matchers import get_matcher
from morphset.manifests.folder import PROTOCOLS, DatasetFolder
from morphset.manifests.inputs.tables import read_table
from morphset.manifests.matchers import key_of
from morphset.manifests.protocols.demorphing import COLUMNS, truths_by_photo
from morphset.manifests.protocols.detection import resolve_name
from morphset.manifests.records import Record
from morphset.sets.readers.dataset import protocol_names
from morphset.support.arrays import RGB, Array
from morphset.support.errors import MorphsetError, some_of
from morphset.support.files import visible_files
from morphset.support.progress import Report, silent

SourcePhotos = Callable[[list[str]], dict[str, Path]]
"""Finds some subjects' photos, by hash."""
_NOTHING = np.zeros((2, 2))
_FAILED = Compared(_NOTHING, _NOTHING, _NOTHING, impostors=[], between_outputs=0.0, without_face=2)


@dataclass(frozen=True)
class Restoration(Figures):
    protocol: str
    morphs: int
    matcher: str
    threshold: float
    copy: Figures
    """What a demorpher reaches that gives the morph back twice."""
    remarks: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Truth:
    person: str
    pixels: RGB
    embedding: Array | None


class DemorphingTest:
    def __init__(
        self,
        dataset: DatasetFolder,
        protocol: str = "demorph-unseen",
        split: str = "test",
        matcher: str = "sface",
        threshold: float | None = None,
        source_photos: SourcePhotos | None = None,
    ) -> None:
        """`source_photos` serves for a dataset of format 1, which may hold no image of a photo that was morphed."""
        self.dataset = dataset
        self.protocol, split = resolve_name(protocol, protocol_names(dataset, "demorph"), split)
        file = f"{PROTOCOLS}/{self.protocol}/{split}.csv"
        if file not in dataset.info.files:
            raise MorphsetError(f"{self.protocol} has no {split} part in {dataset.root}.")
        self.morphs = [dataset.by_path[row["image"]] for _, row in read_table(dataset.root / file, COLUMNS, {}).rows]
        self._key = key_of(matcher, dataset)
        self._matcher = get_matcher(self._key)
        if not self._matcher.is_similarity:
            raise MorphsetError(f"The figures weigh by a cosine similarity, and {matcher} gives a distance.")
        self._matcher_name = matcher.strip().lower()
        self._threshold = self._default_threshold() if threshold is None else threshold
        self._truth_files = self._find_truths(source_photos)

    def _default_threshold(self) -> float:
        stored = self.dataset.info.thresholds.get(self._matcher_name)
        threshold = stored.value if stored else self._matcher.london_threshold
        if threshold is None:
            raise MorphsetError(f"{self.dataset.root} has no threshold for {self._matcher_name}; give `threshold=`.")
        return threshold

    def _find_truths(self, source_photos: SourcePhotos | None) -> dict[str, Path]:
        """By the hash of each photo that was morphed."""
        stored = truths_by_photo(self.dataset)
        files = {}
        for morph in self.morphs:
            for person, photo in zip(morph.subjects, morph.sources, strict=True):
                if photo in stored:
                    files[photo] = self.dataset.file(stored[photo])
                elif source_photos and (path := source_photos([person]).get(photo)) and path.is_file():
                    files[photo] = path
                else:
                    raise MorphsetError(
                        f"{self.dataset.root} has no image of the photo of {person} that was morphed; build it again."
                    )
        return files

    def score(self, outputs: Path, failed: Collection[str] = (), report: Report = silent) -> Restoration:
        """`outputs` holds `<task>_1` and `<task>_2` in either order, but for the tasks that `failed`, which score 0."""
        files = _output_files(outputs, [morph.id for morph in self.morphs if morph.id not in failed])
        people = {photo: name for one in self.morphs for name, photo in zip(one.subjects, one.sources, strict=True)}
        truths = {}
        for photo, path in self._truth_files.items():
            crop = self._crop(path)
            truths[photo] = _Truth(people[photo], crop.pixels, crop.embedding)
        results, copies = [], []
        for done, morph in enumerate(self.morphs, 1):
            copies.append(_compared([self._crop(self.dataset.file(morph))], morph, truths))
            if morph.id in failed:
                results.append(_FAILED)
            else:
                results.append(_compared([self._crop(path) for path in files[morph.id]], morph, truths))
            report("Scoring", done, len(self.morphs))
        return Restoration(
            **vars(figures_of(results, self._threshold)),
            protocol=self.protocol,
            morphs=len(self.morphs),
            matcher=self._matcher_name,
            threshold=self._threshold,
            copy=figures_of(copies, self._threshold),
        )

    def _crop(self, path: Path) -> FaceCrop:
        return FaceCrop.of(read_image(path), self._key)


def _compared(outputs: Sequence[FaceCrop], morph: Record, truths: dict[str, _Truth]) -> Compared:
    """A single output stands for both."""
    own = [truths[photo] for photo in morph.sources]
    others = [truth for truth in truths.values() if truth.person not in morph.subjects]
    quality = np.array([[output.quality(truth.pixels) for truth in own] for output in outputs])[[0, -1]]
    both = outputs[0], outputs[-1]
    closest = [max(output.similarity(other.embedding) for other in others) for output in both] if others else []
    return Compared(
        similarity=np.array([[output.similarity(truth.embedding) for truth in own] for output in both]),
        ssim=quality[..., 0],
        psnr=quality[..., 1],
        impostors=closest,
        between_outputs=both[0].similarity(both[1].embedding),
        without_face=sum(output.embedding is None for output in both),
    )


def _output_files(folder: Path, tasks: list[str]) -> dict[str, list[Path]]:
    files: dict[str, list[Path]] = {task: [] for task in tasks}
    for path in visible_files(folder, images_only=True):
        for name in set(re.findall(r"[0-9a-f]{16}", path.relative_to(folder).as_posix().lower())):
            if name in files:
                files[name].append(path)
    if wrong := [f"{task} has {len(found)}" for task, found in files.items() if len(found) != 2]:
        raise MorphsetError(f"{folder} needs two images for each task, such as <task>_1.png: {some_of(wrong)}")
    return files
