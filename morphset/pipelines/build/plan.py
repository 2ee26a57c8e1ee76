"""Every image that a build will make, as records that lack only the file's hash and the label."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from morphset.cameras.capture import draw_capture
from morphset.manifests.folder import IMAGES
from morphset.manifests.inputs.subjects import Photo, Subject
from morphset.manifests.ledger import Ledger, Pair, first_ids
from morphset.manifests.records import KINDS, SPLITS, Record
from morphset.manifests.steps import (
    HUFFMAN_PNG,
    PNG,
    CaptureStep,
    EncodeStep,
    FieldStep,
    FrameStep,
    GateStep,
    MorphStep,
    PrintScanStep,
    ReconstructStep,
    RetouchStep,
    Step,
)
from morphset.morphers.base import GeneratingMorpher
from morphset.morphers.registry import get_morpher
from morphset.pipelines.build.environment import environment_of
from morphset.pipelines.build.intake import source_of
from morphset.pipelines.build.sittings import AtGates
from morphset.pipelines.recipe import Recipe
from morphset.postprocess.encoding import SUFFIXES, chip_encoding
from morphset.printscan.profiles import BUILT_IN, draw_parameters
from morphset.support.seeds import digest, generator


def in_order(records: list[Record]) -> list[Record]:
    """The manifest's order. A subject's real probes come before their gate captures, each in order of id."""

    def place(record: Record) -> tuple[object, ...]:
        group = SPLITS.index(record.split), KINDS.index(record.kind), record.subjects
        return *group, record.medium, bool(record.gate), record.id

    return sorted(records, key=place)


def _named(record: Record) -> Record:
    """The id covers all that shapes the pixels, so an image with other pixels has another id."""
    facts = record.model_dump(include={"kind", "subjects", "sources", "alpha", "purpose", "parent", "steps"})
    name = digest(facts, environment_of(record.morpher))[:16]
    suffix = SUFFIXES[record.encoding.format]
    return record.replace(id=name, path=f"{IMAGES}/{record.split}/{record.kind}/{name}{suffix}")


def _copy_of(parent: Record, step: Step, encoding: EncodeStep, **facts: Any) -> Record:
    """A digital image in another medium."""
    steps = parent.steps_followed_by(step, encoding)
    return _named(
        parent.replace(parent=parent.id, parent_sha256=None, steps=steps, origin="simulated", sha256="", **facts)
    )


@dataclass(frozen=True)
class Planner:
    recipe: Recipe
    ledger: Ledger

    def records(self, subjects: list[Subject], templates: dict[str, str], at_gates: dict[str, AtGates]) -> list[Record]:
        """Each digital image comes before its print and its field image.

        `templates` are the hashes of landmark files, by photo. The people in `at_gates` get gate captures.
        """
        by_id = {subject.id: subject for subject in subjects}
        planned = [record for subject in subjects for record in self._of_subject(subject, at_gates.get(subject.id))]
        person = first_ids(self.ledger.duplicate_ids)
        for pair in self.ledger.pairs:
            wanted = pair.purpose == "detection" or self.recipe.protocols.shared_demorphing
            one_person = person.get(pair.a, pair.a) == person.get(pair.b, pair.b)
            if not wanted or one_person or pair.a not in by_id or pair.b not in by_id:
                continue
            for method in self.recipe.morphing.methods:
                if pair.purpose == "detection" or not get_morpher(method).easy:
                    planned += self._morphs(pair, by_id[pair.a], by_id[pair.b], method, templates)
        return planned

    def _digital(self, subjects: list[Subject], photos: list[Photo], steps: list[Step], **facts: Any) -> Record:
        return _named(self.unnamed(subjects, photos, steps, **facts))

    def unnamed(self, subjects: list[Subject], photos: list[Photo], steps: list[Step], **facts: Any) -> Record:
        """A digital image's record without id and path. The steps that all such images share follow `steps`."""
        holder = self.ledger.members[subjects[0].id]
        # A probe keeps the usual frame, or a differential detector could tell by the frame whose document it meets.
        headroom = None if facts["kind"] == "probe" else holder.headroom
        record = Record(
            id="",
            path="",
            subjects=[subject.id for subject in subjects],
            sources=[photo.sha256 for photo in photos],
            split=holder.split,
            steps=[*steps, FrameStep(size=self.recipe.images.size, headroom=headroom), HUFFMAN_PNG],
            **facts,
        )
        if record.kind != "probe":
            # A holder's documents share the camera's settings, so that chance gives neither class other ones.
            camera = generator(self.recipe.seed, "camera", source_of(subjects[0]).sha256)
            capture = CaptureStep(drawn=draw_capture(self._generator(record, "capture"), camera=camera))
            record = record.replace(steps=record.steps_followed_by(capture, HUFFMAN_PNG))
        return record

    def _of_subject(self, subject: Subject, at_gates: AtGates | None) -> Iterator[Record]:
        photo = subject.with_role("enrolment")[-1]
        portraits = [self._digital([subject], [photo], [], kind="bona_fide")]
        if self.recipe.morphing.gan_control:
            control = self._digital(
                [subject],
                [photo],
                [ReconstructStep(method="gan", seed=self.recipe.seed), self._retouching("gan")],
                kind="bona_fide",
                purpose="control",
                retouch="auto",
                steered_by=list(get_morpher("gan").steered_by),
            )
            portraits.append(control)
        for record in portraits:
            yield record
            yield from self._printed(record, self.ledger.members[subject.id].turn)
            yield from self._in_the_field(record, source_of(subject).sha256)
        if source_of(subject).sha256 != photo.sha256:
            yield self._digital([subject], [source_of(subject)], [], kind="bona_fide", purpose="demorph-truth")
        probes = [self._digital([subject], [probe], [], kind="probe") for probe in subject.with_role("probe")]
        yield from probes
        if at_gates:
            yield from self._gate_captures(subject, probes, at_gates)

    def _gate_captures(self, subject: Subject, probes: list[Record], at_gates: AtGates) -> Iterator[Record]:
        """One person's captures, made from each of their probes in turn."""
        probes = sorted(probes, key=lambda probe: probe.sources)
        draws = self.recipe.gates.draws(
            self.recipe.seed,
            probes[0].sources,
            genuine_distances=[at_gates.distances[probe.sources[0]] for probe in probes],
            embedding=at_gates.embedding,
            gender=subject.attributes.get("gender"),
        )
        for number, drawn in enumerate(draws):
            probe = probes[number % len(probes)]
            steps = [GateStep.from_params(drawn), HUFFMAN_PNG]
            yield _named(probe.replace(parent=probe.id, gate=drawn["profile"], steps=steps))

    def _retouching(self, method: str) -> Step:
        generated = isinstance(get_morpher(method), GeneratingMorpher)
        return RetouchStep(steps=self.recipe.retouch.steps, holders_skin=True if generated else None)

    def _morphs(self, pair: Pair, a: Subject, b: Subject, method: str, templates: dict[str, str]) -> Iterator[Record]:
        morpher = get_morpher(method)
        for_detection = pair.purpose == "detection"
        alphas = self.recipe.morphing.alphas if for_detection else [0.5]
        variants = [(alpha, people) for alpha in alphas for people in ([a, b], [b, a])]
        unretouched_so_far = set()
        for turn, (alpha, people) in enumerate(variants, pair.turn):
            photos = [source_of(subject) for subject in people]
            step = self._morph_step(method, alpha, photos, templates)
            facts = {
                "kind": "morph",
                "method": method,
                "alpha": alpha,
                "purpose": pair.purpose,
                "steered_by": list(morpher.steered_by),
            }
            # Swapping the two people and their shares gives the same unretouched image.
            shares_of_b = (step.shape, step.texture) if people[1] is b else (1 - step.shape, 1 - step.texture)
            mixture = tuple(round(share, 9) for share in shares_of_b)
            repeats = morpher.symmetric and mixture in unretouched_so_far
            if for_detection and self.recipe.retouch.keep_unretouched and not repeats:
                unretouched_so_far.add(mixture)
                # A generator draws a wall and shoulders of its own, which would tell the class without the face.
                splicing = [RetouchStep(steps=[])] if isinstance(morpher, GeneratingMorpher) else []
                yield self._digital(people, photos, [step, *splicing], **facts)
            retouched = self._digital(people, photos, [step, self._retouching(method)], retouch="auto", **facts)
            yield retouched
            if for_detection:
                yield from self._printed(retouched, turn)
            if for_detection and not morpher.easy:
                yield from self._in_the_field(retouched, photos[0].sha256)

    def _morph_step(self, method: str, alpha: float, photos: list[Photo], templates: dict[str, str]) -> MorphStep:
        settings = self.recipe.morphing
        supplied = bool(templates) and method == "landmark"
        return MorphStep(
            method=method,
            shape=alpha if settings.shape is None else settings.shape,
            texture=alpha if settings.texture is None else settings.texture,
            seed=self.recipe.seed,
            templates=[templates[photo.sha256] for photo in photos] if supplied else None,
        )

    def _in_the_field(self, parent: Record, holders_photo: str) -> Iterator[Record]:
        """A digital image as its holder would hand it in, if the recipe has field cameras."""
        if not self.recipe.field.cameras:
            return
        camera = self.recipe.field.draw(parent.split == "test", self.recipe.seed, holders_photo)
        taking = FieldStep(drawn=camera, seed=int(self._generator(parent, "field").integers(1 << 48)))
        upload = EncodeStep(format="jpeg", quality=camera["jpeg_quality"])
        yield _copy_of(parent, taking, upload, medium="field", field_camera=camera["profile"])

    def _printed(self, parent: Record, turn: int) -> Iterator[Record]:
        """The simulated print of a digital image, if the recipe has a printer. Printers take turns."""
        settings = self.recipe.printscan
        if not settings.profiles:
            return
        profile = settings.profiles[turn % len(settings.profiles)]
        drawn = draw_parameters(profile, self._generator(parent, profile), settings.custom)
        stored_as = self.recipe.chip
        grainy = profile in BUILT_IN and profile not in settings.custom
        printing = PrintScanStep(drawn=drawn, size=stored_as.chip.size)
        encoding = chip_encoding(stored_as.format, stored_as.chip, grainy)
        yield _copy_of(parent, printing, encoding, medium="printscan", printer=profile)

    def _generator(self, record: Record, purpose: str) -> np.random.Generator:
        """Draws follow the photos and not the ids, so that a person who is renamed keeps their pixels."""
        # One fixed encoding stands in for the record's own, so that the choice of PNG writer changes no draw.
        steps = [step.stored for step in record.steps_followed_by(PNG)]
        return generator(self.recipe.seed, purpose, record.sources, record.alpha, steps, record.sha256)

    def copies_of_imports(self, imported: list[Record]) -> list[Record]:
        """The prints and field images of what came back from editors, and of other tools' retouched morphs."""
        turns = {frozenset(pair.subjects): pair.turn for pair in self.ledger.pairs}
        turns |= {frozenset([name]): member.turn for name, member in self.ledger.members.items()}
        copies: list[Record] = []
        for record in imported:
            if record.medium != "digital" or record.purpose != "detection":
                continue
            if record.retouch != "none" or record.editor:
                copies += self._printed(record, turns.get(frozenset(record.subjects), 0))
                copies += self._in_the_field(record, record.sources[0])
        return copies
