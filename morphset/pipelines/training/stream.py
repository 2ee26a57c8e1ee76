"""Endless fresh morphs for a training loop."""

import math
import multiprocessing
import operator
from collections.abc import Iterator, Sequence
from dataclasses import replace
from multiprocessing.context import get_spawning_popen
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

import numpy as np
from pydantic import Field

from morphset.faces.decode import decode
from morphset.faces.face import Face
from morphset.manifests.folder import DatasetFolder
from morphset.manifests.subjects import Role
from morphset.morphers.base import Request
from morphset.morphers.registry import get_morpher
from morphset.pipelines.execution.workers import Pool, all_cores
from morphset.pipelines.recipe import Methods, Share
from morphset.pipelines.single_image import as_frame, finish
from morphset.pipelines.training.stream_faces import FaceShelf, gather_cast
from morphset.postprocess.encoding import jpeg
from morphset.printscan.profiles import draw_parameters
from morphset.printscan.simulate import print_and_scan
from morphset.rendering.blend import Blend
from morphset.rendering.frame import EYES_MM, Frame, Framing
from morphset.support.arrays import RGB, Size
from morphset.support.errors import MorphsetError
from morphset.support.settings import Settings, as_list, as_range, folded, parse

T = TypeVar("T")
_JITTER = 0.04
"""How far the frame shifts, in inter-eye distances, so that no bona fide sample repeats."""
_NOTHING = np.zeros(0, np.uint8)


class Sample(NamedTuple):
    """Every field has one type and shape in both classes, so that PyTorch's default collation works."""

    image: RGB
    label: int
    """1 for a morph, 0 for a bona fide image."""
    alpha: float
    """0 for a bona fide image."""
    method: str
    """`none` for a bona fide image."""
    subjects: tuple[str, str]
    """The holder and the hidden identity. A bona fide image has its subject twice."""
    sources: RGB
    """2 x height x width x 3: both people in the image's frame. Empty unless asked for."""
    probe: RGB
    """A probe of someone who would present the image. Empty unless asked for."""


class Mixture(Settings):
    seed: Annotated[int, Field(ge=0)] = 0
    length: Annotated[int, Field(ge=1)] = 100_000
    morph_share: Share = 0.5
    methods: Methods = ["landmark", "opencv"]
    alpha: Annotated[tuple[Annotated[float, Field(gt=0, lt=1)], Annotated[float, Field(gt=0, lt=1)]], as_range] = (
        0.3,
        0.5,
    )
    pairs: Annotated[Literal["lookalike", "random"], folded] = "lookalike"
    neighbours: Annotated[int, Field(ge=1, le=1000)] = 10
    retouch: Share = 1.0
    printscan: Share = 0.0
    profiles: Annotated[list[Annotated[str, folded]], Field(min_length=1), as_list] = ["photo-lab"]
    compression: Share = 0.0
    jpeg_quality: Annotated[tuple[Annotated[int, Field(ge=1)], Annotated[int, Field(le=100)]], as_range] = (40, 95)
    sources: bool = False
    probe: bool = False


class MorphStream:
    """A map-style dataset in which sample i depends only on the seed, the epoch and i.

    `source` is a built dataset, a subjects table or a folder of photos. The other settings are the fields
    of `Mixture`. `len` is the length of an epoch, but any index from 0 up gives a new sample.
    """

    def __init__(
        self,
        source: str | PathLike[str] | DatasetFolder,
        size: Size | int = 256,
        seed: int = 0,
        morph_share: float = 0.5,
        *,
        split: str = "train",
        framing: Framing = "icao",
        photos: str | PathLike[str] | None = None,
        **settings: Any,
    ) -> None:
        self.mixture = mixture = parse(Mixture, {"seed": seed, "morph_share": morph_share, **settings}, "MorphStream")
        self._frame = frame = as_frame(size, framing)
        for profile in mixture.profiles:
            draw_parameters(profile, np.random.default_rng(0))
        for method in mixture.methods:
            get_morpher(method)
        reach = math.hypot(frame.size[0] / 2, max(frame.eye_height, frame.size[1] - frame.eye_height))
        with Pool(all_cores()) as pool:
            cast = gather_cast(
                source.root if isinstance(source, DatasetFolder) else Path(source).expanduser(),
                split.lower(),
                photos,
                pool,
            )
            if mixture.probe:
                cast = cast.with_probes()
            self._cast = cast
            self._shelf = FaceShelf(cast.store, cast.paths, frame.eye_distance, reach / frame.eye_distance + 0.2)
            self._shelf.stock(
                [p.sha256 for s in cast.subjects for p in s.photos if mixture.probe or p.role == "enrolment"], pool
            )
        self._partners = cast.lookalikes(mixture.neighbours) if mixture.pairs == "lookalike" else None
        self._epoch = multiprocessing.RawValue("q", 0)

    @property
    def subjects(self) -> list[str]:
        return [subject.id for subject in self._cast.subjects]

    @property
    def epoch(self) -> int:
        return self._epoch.value

    def set_epoch(self, epoch: int) -> None:
        """Call before each pass. It reaches a DataLoader's workers, persistent ones too."""
        if epoch < 0:
            raise MorphsetError(f"An epoch is 0 or more, not {epoch}")
        self._epoch.value = epoch

    def __len__(self) -> int:
        return self.mixture.length

    def __iter__(self) -> Iterator[Sample]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: int) -> Sample:
        index = operator.index(index) + len(self) * (index < 0)
        if index < 0:
            raise IndexError(index - len(self))
        mixture, rng = self.mixture, np.random.default_rng([self.mixture.seed, self.epoch, index])
        # Everything but the morph itself is drawn first, and alike for both classes.
        is_morph, retouched, printed, compressed, across, down = rng.random(6).tolist()
        shift = 2 * _JITTER * self._frame.eye_distance
        frame = replace(
            self._frame, eye_height=self._frame.eye_height + (down - 0.5) * shift, shift=(across - 0.5) * shift
        )
        holder = hidden = int(rng.integers(len(self._cast.subjects)))
        a = b = self._face(holder, "enrolment", rng)
        if is_morph < mixture.morph_share:
            hidden = self._partner(holder, rng)
            b = self._face(hidden, "enrolment", rng)
            method = _one(mixture.methods, rng)
            alpha = rng.uniform(min(mixture.alpha), max(mixture.alpha))
            request = Request(frame, alpha, alpha, int(rng.integers(1 << 48)), self._cast.latents)
            image = finish(get_morpher(method).blend(a, b, request), retouched < mixture.retouch)
        else:
            image, method, alpha = _portrait(a, frame), "none", 0.0
        if printed < mixture.printscan:
            drawn = draw_parameters(_one(mixture.profiles, rng), rng)
            image = print_and_scan(image, drawn, width_mm=EYES_MM * frame.size[0] / frame.eye_distance)
        if compressed < mixture.compression:
            image = decode(jpeg(image, int(rng.integers(min(mixture.jpeg_quality), max(mixture.jpeg_quality) + 1))))
        sources = np.stack([_portrait(a, frame), _portrait(b, frame)]) if mixture.sources else _NOTHING
        presenter = holder if alpha > 0.5 or (alpha == 0.5 and rng.random() < 0.5) else hidden
        probe = _portrait(self._face(presenter, "probe", rng), self._frame) if mixture.probe else _NOTHING
        names = self._cast.subjects[holder].id, self._cast.subjects[hidden].id
        return Sample(image, int(holder != hidden), alpha, method, names, sources, probe)

    def _face(self, subject: int, role: Role, rng: np.random.Generator) -> Face:
        return self._shelf.get(_one(self._cast.subjects[subject].with_role(role), rng).sha256)

    def _partner(self, holder: int, rng: np.random.Generator) -> int:
        if self._partners is not None:
            return _one([row for row in self._partners[holder].tolist() if row >= 0], rng)
        while self._cast.person[other := int(rng.integers(len(self._cast.person)))] == self._cast.person[holder]:
            pass
        return other

    def __getstate__(self) -> dict[str, Any]:
        """A worker that is being spawned shares the epoch; any other copy gets one of its own."""
        epoch = self._epoch if get_spawning_popen() else self.epoch
        return {**self.__dict__, "_shelf": self._shelf.emptied(), "_epoch": epoch}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if isinstance(state["_epoch"], int):
            self._epoch = multiprocessing.RawValue("q", state["_epoch"])


def _one(items: Sequence[T], rng: np.random.Generator) -> T:
    return items[int(rng.random() * len(items))]


def _portrait(face: Face, frame: Frame) -> RGB:
    return finish(Blend.of_one(face, frame), retouch=False)
