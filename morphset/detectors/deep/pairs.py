"""What the network learns from: fresh morphs of a stream, or the labelled images of someone else's set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from morphset.detectors.baselines.features.face import AnalysedImage
from morphset.detectors.baselines.features.store import Feature, FeatureStore
from morphset.detectors.deep import patches
from morphset.faces.face import Face
from morphset.pipelines.single_image import portrait
from morphset.pipelines.training.camera_variety import vary_camera
from morphset.pipelines.training.draws import new_seed, one_of
from morphset.pipelines.training.stream import MorphStream
from morphset.sets.benchmark import Benchmark
from morphset.support.arrays import RGB, Array
from morphset.support.errors import MorphsetError

_CROPS_IN_MEMORY = 500


@dataclass(frozen=True)
class StreamPairs:
    stream: MorphStream

    @property
    def seed(self) -> int:
        return self.stream.mixture.seed

    def __len__(self) -> int:
        return len(self.stream)

    def __getitem__(self, index: int) -> Sequence[RGB]:
        return [sample.image for sample in self.stream.matched_pair(index)]

    def require_consent(self) -> None:
        self.stream.require_consent()


class ListedPairs:
    """An attack, with a bona fide image of its holder where the set has one. Both pass through one drawn camera."""

    def __init__(self, trials: Benchmark, features: FeatureStore, seed: int, length: int) -> None:
        self.seed = seed
        self._length = length
        listed = list({trial.image: trial for trial in trials.tasks}.values())
        files = [trials.file(trial.image) for trial in listed]
        analyses = features.of_images(Feature("faces-1", _analysis), files)
        self._analyses = {file: found for file, found in zip(files, analyses, strict=True) if found is not None}
        usable = [(trial, file) for trial, file in zip(listed, files, strict=True) if file in self._analyses]
        self._attacks = [(trial.people[:1], file) for trial, file in usable if trial.is_attack]
        self._bona_fide = [file for trial, file in usable if not trial.is_attack]
        self._of_holder: dict[tuple[str, ...], list[Path]] = {}
        for trial, file in usable:
            if not trial.is_attack:
                self._of_holder.setdefault(trial.people[:1], []).append(file)
        if not self._attacks or not self._bona_fide:
            raise MorphsetError("deep could process no image of one class in the trials to learn from.")

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: int) -> Sequence[RGB]:
        rng = np.random.default_rng([self.seed, index])
        holder, attack = one_of(self._attacks, rng)
        bona_fide = one_of(self._of_holder.get(holder, self._bona_fide), rng)
        camera = new_seed(rng)
        return [vary_camera(self._crop(file), np.random.default_rng(camera)) for file in (bona_fide, attack)]

    @cached_property
    def _crop(self) -> Callable[[Path], RGB]:
        return lru_cache(_CROPS_IN_MEMORY)(self._cut)

    def _cut(self, file: Path) -> RGB:
        image = AnalysedImage(file, "", self._analyses[file])
        return portrait(Face.from_image(image.pixels, landmarks=image.landmarks), patches.CROP, patches.FRAMING)

    def require_consent(self) -> None:
        """A withdrawn person's images are gone, which stops the training when they are next read."""


def _analysis(image: AnalysedImage) -> Array:
    return image.analysis
