"""What the network learns from: fresh morphs of a stream, or the labelled images of someone else's set."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from morphset.detectors.baselines.features.face import AnalysedImage
from morphset.detectors.baselines.features.store import Feature, FeatureStore
from morphset.detectors.onnx_file import resized
from morphset.faces.decode import PhotoRejected, read_image
from morphset.faces.face import Face
from morphset.pipelines.single_image import portrait
from morphset.pipelines.training.camera_variety import vary_camera
from morphset.pipelines.training.draws import new_seed, one_of
from morphset.pipelines.training.stream import MorphStream
from morphset.sets.benchmark import Benchmark
from morphset.sets.trial import Trial
from morphset.support.arrays import RGB, Array
from morphset.support.errors import MorphsetError

FACE_SIDE = 448
"""Its eyes are as far apart as those of a build's images."""
WHOLE_SIDE = 128
_CROPS_IN_MEMORY = 400


class Pair(NamedTuple):
    images: Array
    """2 x inputs x side x side x 3: a bona fide sample, and then an attack."""
    well_made: bool = True
    crude: bool = True
    """What the attack is an example of. Both hold where that is not known."""


class Pairs(ABC):
    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, index: int) -> Pair: ...

    def require_consent(self) -> None:  # noqa: B027
        """A withdrawn person's listed images are gone, which stops the training when they are next read."""


class StreamPairs(Pairs):
    """Each morph comes with its holder's own image from the same camera, so that only the morph tells them apart."""

    def __init__(self, stream: MorphStream) -> None:
        self.stream = stream

    def __len__(self) -> int:
        return len(self.stream)

    def __getitem__(self, index: int) -> Pair:
        bona_fide, morph = self.stream.matched_pair(index)
        retouched = morph.finish == "full"
        return Pair(np.array([[bona_fide.image], [morph.image]]), well_made=retouched, crude=not retouched)

    def require_consent(self) -> None:
        self.stream.require_consent()


class ListedPairs(Pairs):
    """An attack of a list, with a bona fide trial of its holder where the list has one."""

    def __init__(self, trials: Benchmark, usable: Sequence[Trial], seed: int, length: int) -> None:
        self._trials = trials
        self._seed = seed
        self._length = length
        self._attacks = [trial for trial in usable if trial.is_attack]
        self._bona_fide = [trial for trial in usable if not trial.is_attack]
        self._of_holder: dict[tuple[str, ...], list[Trial]] = {}
        for trial in self._bona_fide:
            self._of_holder.setdefault(trial.people[:1], []).append(trial)
        if not self._attacks or not self._bona_fide:
            raise MorphsetError("deep could process no image of one class in the trials to learn from.")

    def __len__(self) -> int:
        return self._length

    def _draw(self, rng: np.random.Generator) -> tuple[Trial, Trial]:
        attack = one_of(self._attacks, rng)
        return one_of(self._of_holder.get(attack.people[:1], self._bona_fide), rng), attack


class ListedMorphs(ListedPairs):
    """Face crops. Both of a pair pass through one drawn camera."""

    def __init__(self, trials: Benchmark, features: FeatureStore, seed: int, length: int) -> None:
        listed = {trials.file(trial.image): trial for trial in trials.tasks}
        analyses = features.of_images(Feature("faces-1", _analysis), list(listed))
        self._analyses = {file: found for file, found in zip(listed, analyses, strict=True) if found is not None}
        super().__init__(trials, [listed[file] for file in self._analyses], seed, length)

    def __getitem__(self, index: int) -> Pair:
        rng = np.random.default_rng([self._seed, index])
        crops = [self._crop(self._trials.file(trial.image)) for trial in self._draw(rng)]
        camera = new_seed(rng)
        return Pair(np.array([[vary_camera(crop, np.random.default_rng(camera))] for crop in crops]))

    @cached_property
    def _crop(self) -> Callable[[Path], RGB]:
        return lru_cache(_CROPS_IN_MEMORY)(self._cut)

    def _cut(self, file: Path) -> RGB:
        image = AnalysedImage(file, "", self._analyses[file])
        return portrait(Face.from_image(image.pixels, landmarks=image.landmarks), FACE_SIDE, "face")


class ListedPresentations(ListedPairs):
    """Whole images as they are, since no face is found in a depth map, and a camera's traces may be the evidence."""

    _MOST_DRAWS = 20

    def __init__(self, trials: Benchmark, seed: int, length: int) -> None:
        super().__init__(trials, trials.tasks, seed, length)

    def __getitem__(self, index: int) -> Pair:
        """A set may be too large to read through beforehand, so a pair with an unreadable file is drawn again."""
        rng = np.random.default_rng([self._seed, index])
        for _ in range(self._MOST_DRAWS):
            try:
                return Pair(np.array([self._images(trial) for trial in self._draw(rng)]))
            except PhotoRejected as error:
                cause = error
        raise MorphsetError(f"deep can read too few of the images to learn from: {cause}")

    def _images(self, trial: Trial) -> list[RGB]:
        files = map(self._trials.file, (trial.image, *trial.more_images))
        return [resized(read_image(file), (WHOLE_SIDE, WHOLE_SIDE)) for file in files]


def _analysis(image: AnalysedImage) -> Array:
    return image.analysis
