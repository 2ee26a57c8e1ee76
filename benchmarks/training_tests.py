"""The test images of benchmarks/training.py. Both classes are found, framed and resampled by the same code."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

import morphset
from benchmarks.common import LONDON
from morphset.faces.decode import read_image
from morphset.faces.models import model_path
from morphset.pipelines.training.subjects import StreamSubjects
from morphset.printscan.profiles import draw_parameters
from morphset.printscan.simulate import print_and_scan
from morphset.support.arrays import RGB

CANADA = LONDON.parent / "canada"
WORKING_SIZE = (856, 1100)
"""The portraits that every morpher is given. Their eyes are about as far apart as in the photos."""
_PARTNERS = 2
_GAN_PEOPLE = 8


@cache
def _ubo_landmarker():
    import ubo_morph

    return ubo_morph.DlibLandmarkExtractor(model_path("dlib-68"))


@dataclass(frozen=True)
class UboInput:
    bgr: np.ndarray
    landmarks: object

    @classmethod
    def of(cls, portrait: RGB) -> "UboInput":
        bgr = np.ascontiguousarray(portrait[..., ::-1])
        return cls(bgr, _ubo_landmarker().extract(bgr, max_short_side=320))


def ubo_morph_of(a: UboInput, b: UboInput, alpha: float = 0.5) -> RGB:
    """With ubo-morph's own landmarks and its default retouching."""
    import ubo_morph

    bgr = ubo_morph.morph_with_landmarks(
        a.bgr, b.bgr, a.landmarks, b.landmarks, warping_factor=alpha, blending_factor=alpha
    )
    return np.ascontiguousarray(bgr[..., ::-1])


class TestImages:
    """The images of one group of people, made when first asked for and then kept in `folder`."""

    def __init__(self, people: StreamSubjects, folder: Path) -> None:
        self.people = people
        self.folder = folder
        self.face = cache(self._face)
        lookalikes = people.lookalikes(_PARTNERS)
        self.pairs = [(holder, hidden) for holder, partners in enumerate(lookalikes) for hidden in partners]

    def get(self, kind: str, printed: bool = False) -> list[Path]:
        """`kind` is bona_fide, ubo, morphset or gan."""
        if printed:
            return self._kept(f"{kind}-printed", lambda: self._printed(kind))
        return self._kept(kind, lambda: map(_as_document, getattr(self, f"_{kind}")()))

    def _kept(self, name: str, make: Callable[[], Iterator[RGB]]) -> list[Path]:
        folder = self.folder / name
        if not (folder / "done").exists():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for number, image in enumerate(make()):
                Image.fromarray(image).save(folder / f"{number:03d}.png", compress_level=0)
            (folder / "done").touch()
        return sorted(folder.glob("*.png"))

    def _face(self, row: int) -> morphset.Face:
        sha256 = self.people.subjects[row].with_role("enrolment")[0].sha256
        return self.people.store.open(self.people.paths[sha256], sha256)

    def _bona_fide(self) -> Iterator[RGB]:
        for row in range(len(self.people.subjects)):
            yield morphset.portrait(self.face(row), WORKING_SIZE)

    def _ubo(self) -> Iterator[RGB]:
        inputs = [UboInput.of(portrait) for portrait in self._bona_fide()]
        for holder, hidden in self.pairs:
            yield ubo_morph_of(inputs[holder], inputs[hidden])

    def _morphset(self) -> Iterator[RGB]:
        for holder, hidden in self.pairs:
            yield morphset.morph(self.face(holder), self.face(hidden), size=WORKING_SIZE)

    def _gan(self) -> Iterator[RGB]:
        """Inversion is slow, so these are of a few people, each with the two most alike among them."""
        few = self.people.subjects[:_GAN_PEOPLE]
        people = replace(self.people, subjects=few)
        for holder, partners in enumerate(people.lookalikes(_PARTNERS)):
            for hidden in partners:
                a, b = self.face(holder), self.face(hidden)
                yield morphset.morph(a, b, method="gan", size=WORKING_SIZE, store=self.folder / "latents")

    def _printed(self, kind: str) -> Iterator[RGB]:
        rng = np.random.default_rng(list(kind.encode()))
        for path in self.get(kind):
            yield print_and_scan(read_image(path), draw_parameters("photo-lab", rng))


def _as_document(image: RGB) -> RGB:
    return morphset.portrait(morphset.Face.from_image(image))
