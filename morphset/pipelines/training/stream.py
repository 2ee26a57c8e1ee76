"""Endless fresh morphs for a training loop."""

import logging
import math
import multiprocessing
import operator
from bisect import bisect
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from multiprocessing.context import get_spawning_popen
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from morphset.cameras.capture import capture, draw_capture
from morphset.cameras.effects.compression import compress
from morphset.cameras.gates import allow_for_probe, draw_gate, eyes_in, gate_capture
from morphset.faces.face import Face
from morphset.manifests.inputs.columns import GivenColumns
from morphset.morphers.base import Request
from morphset.morphers.registry import get_morpher
from morphset.pipelines.execution.runner import Runner, in_process
from morphset.pipelines.execution.workers import Pool, all_cores
from morphset.pipelines.single_image import as_frame, finish
from morphset.pipelines.training.camera_variety import FILTERS, store_in_chip, vary_camera
from morphset.pipelines.training.draws import between, new_seed, one_of
from morphset.pipelines.training.face_cache import FaceCache
from morphset.pipelines.training.group import Group
from morphset.pipelines.training.mixture import Mixture
from morphset.pipelines.training.morph_variety import FINISHES, draw_finish
from morphset.pipelines.training.sources import Source, as_paths, prefixes_of, require_two
from morphset.pipelines.training.subjects import StreamSubjects, gather_subjects
from morphset.printscan.profiles import draw_parameters
from morphset.printscan.simulate import print_and_scan
from morphset.rendering.blend import Blend
from morphset.rendering.frame import EYES_MM, Frame, Framing
from morphset.support import geometry
from morphset.support.arrays import RGB, Size
from morphset.support.errors import MorphsetError
from morphset.support.progress import Report, silent
from morphset.support.resizing import resize_quickly
from morphset.support.settings import parse

_JITTER = 0.04
"""How far the frame shifts, in inter-eye distances, so that no bona fide sample repeats."""
_ZOOM = 0.1
"""How much more or less of the photo a varied sample shows."""
_GATE_EYES = 120.0
_GATE_REACH = 2.5
"""What a gate capture needs: pixels between the eyes, and inter-eye distances around them."""
_NOTHING = np.zeros(0, np.uint8)
_log = logging.getLogger("morphset")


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
    finish: str
    """How the morph was finished: `cross-fade`, `splice`, `partial` or `full`. `none` for a bona fide image."""


@dataclass(frozen=True)
class _Shot:
    """All of a sample but the morph. It is drawn first, and does not depend on the class."""

    is_morph: bool
    group: Group
    holder: int
    face: Face
    varied: bool
    frame: Frame
    """A varied sample is rendered larger or smaller than it is wanted, and then resized by `resampling`."""
    resampling: int
    camera_seed: int
    finish: str


class MorphStream:
    """A map-style dataset in which sample i depends only on the seed, the epoch and i.

    `source` is a built dataset, a subjects table or a folder of photos, or a list of these. The other settings are
    the fields of `Mixture`. `len` is the length of an epoch, but any index from 0 up gives a new sample.
    """

    def __init__(
        self,
        source: Source | Sequence[Source],
        size: Size | int = 256,
        seed: int = 0,
        morph_share: float = 0.5,
        *,
        split: str = "train",
        subjects: Collection[str] | None = None,
        framing: Framing = "icao",
        photos: str | PathLike[str] | None = None,
        columns: GivenColumns = None,
        report: Report = silent,
        **settings: Any,
    ) -> None:
        self.mixture = parse(Mixture, {"seed": seed, "morph_share": morph_share, **settings}, "MorphStream")
        self.frame = as_frame(size, framing)
        paths = as_paths(source)
        _check_names(self.mixture)
        weights = self.mixture.weights or [1.0] * len(paths)
        if len(weights) != len(paths):
            raise MorphsetError(f"MorphStream: there are {len(weights)} weights for {len(paths)} sources")
        self._cumulative_shares = (np.cumsum(weights) / sum(weights))[:-1].tolist()
        workers = self.mixture.workers or all_cores()
        with Pool(workers) as pool:
            runner: Runner = pool if workers > 1 else in_process
            gathered = gather_subjects(paths, split.lower(), photos, columns, runner, report)
            if subjects is not None:
                gathered = [people.only(set(subjects)) for people in gathered]
            if self.mixture.probe:
                gathered = [people.with_probes() for people in gathered]
            for number, people in enumerate(gathered):
                for warning in people.warnings:
                    _log.warning(warning)
                require_two(people, split, number)
            prefixes = prefixes_of(paths)
            self._groups = [
                self._group_of(people, prefix, 1 / len(paths), runner, report)
                for people, prefix in zip(gathered, prefixes, strict=True)
            ]
        self._epoch = multiprocessing.RawValue("q", 0)

    def _group_of(
        self, people: StreamSubjects, prefix: str, memory_share: float, runner: Runner, report: Report
    ) -> Group:
        mixture, frame = self.mixture, self.frame
        corner = math.hypot(frame.size[0] / 2, max(frame.eye_height, frame.size[1] - frame.eye_height))
        reach = (1 + _ZOOM) * corner / frame.eye_distance + 0.1
        if mixture.probe:
            memory_share /= 2
        faces = FaceCache(people.store, people.paths, frame.eye_distance, reach, memory_share)
        faces.fill(people.hashes("enrolment"), runner, report)
        probes = faces
        if mixture.probe:
            probes = replace(faces, eye_distance=max(frame.eye_distance, _GATE_EYES), reach=max(reach, _GATE_REACH))
            probes.fill(people.hashes("probe"), runner, report)
        return Group(
            people=people,
            names=[prefix + subject.id for subject in people.subjects],
            faces=faces,
            probes=probes,
            probe_distances=people.probe_distances() if mixture.probe else {},
            lookalikes=people.lookalikes(mixture.neighbours) if mixture.pairs == "lookalike" else None,
        )

    @property
    def subjects(self) -> list[str]:
        return [name for group in self._groups for name in group.names]

    @property
    def people(self) -> list[StreamSubjects]:
        """For each source: who is used, how it was read, and who was left out."""
        return [group.people for group in self._groups]

    @property
    def epoch(self) -> int:
        return self._epoch.value

    def set_epoch(self, epoch: int) -> None:
        """Call before each pass. It reaches a DataLoader's workers, persistent ones too."""
        if epoch < 0:
            raise MorphsetError(f"An epoch is 0 or more, not {epoch}")
        self.require_consent()
        self._epoch.value = epoch

    def require_consent(self) -> None:
        for people in self.people:
            if people.anyone_withdrew():
                raise MorphsetError(f"Someone in {people.source} has withdrawn since the stream began; start it again.")

    def __len__(self) -> int:
        return self.mixture.length

    def __iter__(self) -> Iterator[Sample]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: int) -> Sample:
        rng = self._generator(index)
        return self._sample(self._draw_shot(rng), rng)

    def matched_pair(self, index: int) -> tuple[Sample, Sample]:
        """A bona fide sample and a morph with the same holder, frame, camera and print. One of them is sample i."""
        samples = []
        for is_morph in (False, True):
            rng = self._generator(index)
            samples.append(self._sample(replace(self._draw_shot(rng), is_morph=is_morph), rng))
        return samples[0], samples[1]

    def _generator(self, index: int) -> np.random.Generator:
        index = operator.index(index)
        if index < -len(self):
            raise IndexError(index)
        if index < 0:
            index += len(self)
        return np.random.default_rng([self.mixture.seed, self.epoch, index])

    def _draw_shot(self, rng: np.random.Generator) -> _Shot:
        group = self._groups[bisect(self._cumulative_shares, rng.random())]
        holder = one_of(range(len(group.names)), rng)
        varied = rng.random() < self.mixture.variety
        zoom = between(1 - _ZOOM, 1 + _ZOOM, rng) if varied and rng.random() < 0.5 else 1.0
        width, height = self.frame.size
        most_shift = _JITTER * self.frame.eye_distance
        frame = Frame(
            size=(round(width * zoom), round(height * zoom)),
            eye_distance=self.frame.eye_distance,
            eye_height=self.frame.eye_height * zoom + between(-most_shift, most_shift, rng),
            shift=between(-most_shift, most_shift, rng),
        )
        return _Shot(
            is_morph=rng.random() < self.mixture.morph_share,
            group=group,
            holder=holder,
            face=group.face(holder, "enrolment", rng),
            varied=varied,
            frame=frame,
            resampling=one_of(FILTERS, rng),
            camera_seed=new_seed(rng),
            finish=draw_finish(varied, self.mixture.retouch, rng),
        )

    def _sample(self, shot: _Shot, rng: np.random.Generator) -> Sample:
        mixture, group = self.mixture, shot.group
        if shot.is_morph:
            hidden = group.partner(shot.holder, rng)
            hidden_face = group.face(hidden, "enrolment", rng)
            method = one_of(mixture.methods, rng)
            alpha = between(min(mixture.alpha), max(mixture.alpha), rng)
            image = self._morph(shot, hidden_face, method, alpha, rng)
        else:
            hidden = shot.holder
            hidden_face = shot.face
            method = "none"
            alpha = 0.0
            image = self._bona_fide(shot)
        sources = probe = _NOTHING
        if mixture.sources:
            sources = np.stack([self._resized(_portrait(face, shot.frame), shot) for face in (shot.face, hidden_face)])
        if mixture.probe:
            holder_presents = alpha > 0.5 or (alpha == 0.5 and rng.random() < 0.5)
            probe = self._probe(group, shot.holder if holder_presents else hidden, rng)
        return Sample(
            image=self._photograph(self._resized(image, shot), shot),
            label=int(shot.is_morph),
            alpha=alpha,
            method=method,
            subjects=(group.names[shot.holder], group.names[hidden]),
            sources=sources,
            probe=probe,
            finish=shot.finish if shot.is_morph else "none",
        )

    def _bona_fide(self, shot: _Shot) -> RGB:
        return _portrait(shot.face, shot.frame)

    def _morph(self, shot: _Shot, hidden: Face, method: str, alpha: float, rng: np.random.Generator) -> RGB:
        morpher = get_morpher(method)
        store = shot.group.people.latents
        if morpher.prepares:
            for face in (shot.face, hidden):
                # What is prepared is stored as the photo's own and builds use it, so the cut face will not do.
                if not morpher.prepared(face.sha256, store).exists():
                    self.require_consent()
                    morpher.prepare(shot.group.faces.whole(face.sha256), store)
        request = Request(shot.frame, shape=alpha, texture=alpha, seed=new_seed(rng), store=store)
        blend = morpher.blend(shot.face, hidden, request)
        return FINISHES[shot.finish](blend, rng)

    def _resized(self, image: RGB, shot: _Shot) -> RGB:
        if shot.frame.size == self.frame.size:
            return image
        return resize_quickly(image, self.frame.size, shot.resampling)

    def _photograph(self, image: RGB, shot: _Shot) -> RGB:
        """The one path of both classes after rendering: capture, another camera, print and scan, compression."""
        mixture = self.mixture
        rng = np.random.default_rng(shot.camera_seed)
        image = capture(image, draw_capture(rng))
        if shot.varied:
            image = vary_camera(image, rng)
        if rng.random() < mixture.printscan:
            drawn = draw_parameters(one_of(mixture.profiles, rng), rng)
            image = print_and_scan(image, drawn, width_mm=EYES_MM * self.frame.size[0] / self.frame.eye_distance)
            if shot.varied:
                image = store_in_chip(image, self.frame.eye_distance, rng)
        if rng.random() < mixture.compression:
            image = compress(image, int(rng.integers(min(mixture.jpeg_quality), max(mixture.jpeg_quality) + 1)))
        return image

    def _probe(self, group: Group, row: int, rng: np.random.Generator) -> RGB:
        face = group.face(row, "probe", rng)
        if not self.mixture.gates:
            return _portrait(face, self.frame)
        drawn = draw_gate(one_of(self.mixture.gates, rng), rng)
        drawn = allow_for_probe(drawn, group.probe_distances[face.sha256])
        return geometry.cut_out(
            gate_capture(face, drawn), geometry.between(eyes_in(drawn), self.frame.eyes), self.frame.size
        )

    def __getstate__(self) -> dict[str, Any]:
        """A worker that is being spawned shares the epoch; any other copy gets one of its own."""
        return {**self.__dict__, "_epoch": self._epoch if get_spawning_popen() else self.epoch}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if isinstance(state["_epoch"], int):
            self._epoch = multiprocessing.RawValue("q", state["_epoch"])


def _check_names(mixture: Mixture) -> None:
    """Each of these raises for a name that it does not know, before any long work."""
    rng = np.random.default_rng(0)
    for profile in mixture.profiles:
        draw_parameters(profile, rng)
    for gate in mixture.gates:
        draw_gate(gate, rng)
    for method in mixture.methods:
        get_morpher(method)


def _portrait(face: Face, frame: Frame) -> RGB:
    return finish(Blend.of_one(face, frame), retouch=False)
