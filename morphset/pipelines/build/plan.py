"""Every image that a build will make, as records that lack only the file's hash and the label."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from morphset.manifests.folder import IMAGES
from morphset.manifests.ledger import Ledger, Pair, first_ids
from morphset.manifests.records import SPLITS, Record, Step
from morphset.manifests.subjects import Photo, Subject
from morphset.morphers.registry import get_morpher
from morphset.pipelines.build.environment import environment_of
from morphset.pipelines.build.intake import source_of
from morphset.pipelines.recipe import Recipe
from morphset.postprocess.encoding import SUFFIXES
from morphset.printscan.profiles import draw_parameters
from morphset.support.seeds import digest, generator

_PNG = Step(name="encode", params={"format": "png"})
_KINDS = ("bona_fide", "morph", "probe")


def in_order(records: list[Record]) -> list[Record]:
    """The manifest's order. A subject's probes are in order of id."""
    return sorted(records, key=lambda r: (SPLITS.index(r.split), _KINDS.index(r.kind), r.subjects, r.medium, r.id))


def _named(record: Record, suffix: str) -> Record:
    """The id covers all that shapes the pixels, so an image with other pixels has another id."""
    facts = record.model_dump(include={"kind", "subjects", "sources", "alpha", "purpose", "parent", "steps"})
    generating = record.step("morph") or record.step("reconstruct")
    method = generating.params["method"] if generating and not record.step("edit") else None
    name = digest(facts, environment_of(method))[:16]
    return record.replace(id=name, path=f"{IMAGES}/{record.split}/{record.kind}/{name}{suffix}")


@dataclass(frozen=True)
class Planner:
    recipe: Recipe
    ledger: Ledger

    def records(self, subjects: list[Subject], templates: dict[str, str]) -> list[Record]:
        """Each digital image comes before its print."""
        by_id = {subject.id: subject for subject in subjects}
        planned = [record for subject in subjects for record in self._of_subject(subject)]
        person = first_ids(self.ledger.twins)
        for pair in self.ledger.pairs:
            wanted = pair.purpose == "detection" or self.recipe.protocols.shared_demorphing
            if (
                wanted
                and by_id.keys() >= set(pair.subjects)
                and person.get(pair.a, pair.a) != person.get(pair.b, pair.b)
            ):
                planned += self._of_pair(pair, by_id[pair.a], by_id[pair.b], templates)
        return planned

    def _digital(self, subjects: list[Subject], photos: list[Photo], steps: list[Step], **facts: Any) -> Record:
        names = [subject.id for subject in subjects]
        frame = Step(name="frame", params={"size": list(self.recipe.images.size)})
        record = Record(
            id="",
            path="",
            subjects=names,
            sources=[photo.sha256 for photo in photos],
            split=self.ledger.members[names[0]].split,
            steps=[*steps, frame, _PNG],
            **facts,
        )
        return _named(record, ".png")

    def _of_subject(self, subject: Subject) -> Iterator[Record]:
        photo, turn = subject.with_role("enrolment")[-1], self.ledger.members[subject.id].turn
        portraits = [self._digital([subject], [photo], [], kind="bona_fide")]
        if self.recipe.morphing.gan_control:
            steps = [Step(name="reconstruct", params={"method": "gan", "seed": self.recipe.seed}), self._retouching]
            facts = {"purpose": "control", "retouch": "auto", "steered_by": list(get_morpher("gan").steered_by)}
            portraits.append(self._digital([subject], [photo], steps, kind="bona_fide", **facts))
        for record in portraits:
            yield record
            yield from self.printed(record, turn)
        yield from (self._digital([subject], [probe], [], kind="probe") for probe in subject.with_role("probe"))

    @property
    def _retouching(self) -> Step:
        return Step(name="retouch", params={"steps": self.recipe.retouch.steps})

    def _of_pair(self, pair: Pair, a: Subject, b: Subject, templates: dict[str, str]) -> Iterator[Record]:
        settings, detection = self.recipe.morphing, pair.purpose == "detection"
        for method in settings.methods:
            morpher = get_morpher(method)
            if morpher.easy and not detection:
                continue
            raw: set[tuple[float, float]] = set()
            alphas = settings.alphas if detection else [0.5]
            for turn, (alpha, two) in enumerate(((x, two) for x in alphas for two in ([a, b], [b, a])), pair.turn):
                photos = [source_of(subject) for subject in two]
                shape, texture = (alpha if share is None else share for share in (settings.shape, settings.texture))
                params: dict[str, Any] = {
                    "method": method,
                    "shape": shape,
                    "texture": texture,
                    "seed": self.recipe.seed,
                }
                if templates and method == "landmark":
                    params["templates"] = [templates[photo.sha256] for photo in photos]
                steps = [Step(name="morph", params=params)]
                facts = {"kind": "morph", "method": method, "alpha": alpha, "purpose": pair.purpose}
                if morpher.steered_by:
                    facts["steered_by"] = list(morpher.steered_by)
                # Swapping the two people and their shares gives the same unretouched image.
                shares = (
                    (round(shape, 9), round(texture, 9))
                    if two[0] is a
                    else (round(1 - shape, 9), round(1 - texture, 9))
                )
                if detection and self.recipe.retouch.keep_unretouched and not (morpher.symmetric and shares in raw):
                    raw.add(shares)
                    yield self._digital(two, photos, steps, **facts)
                yield (retouched := self._digital(two, photos, [*steps, self._retouching], retouch="auto", **facts))
                if detection:
                    yield from self.printed(retouched, turn)

    def printed(self, parent: Record, turn: int) -> Iterator[Record]:
        """The simulated print of a digital image, if the recipe has a printer. Printers take turns."""
        settings, chip = self.recipe.printscan, self.recipe.chip
        if not settings.profiles:
            return
        profile = settings.profiles[turn % len(settings.profiles)]
        drawn = draw_parameters(profile, self._generator(parent, profile), settings.custom)
        lossy = {} if chip.format == "png" else {"budget": chip.chip.budget}
        steps = [
            *parent.steps[:-1],
            Step(name="printscan", params={**drawn, "size": list(chip.chip.size)}),
            Step(name="encode", params={"format": chip.format, **lossy}),
        ]
        record = parent.replace(
            parent=parent.id,
            parent_sha256=None,
            steps=steps,
            medium="printscan",
            printer=profile,
            origin="simulated",
            sha256="",
        )
        yield _named(record, SUFFIXES[chip.format])

    def _generator(self, record: Record, purpose: str) -> np.random.Generator:
        """Draws follow the photos and not the ids, so that a person who is renamed keeps their pixels."""
        steps = [step.model_dump() for step in record.steps]
        return generator(self.recipe.seed, purpose, record.sources, record.alpha, steps, record.sha256)

    def prints_of_edits(self, imported: list[Record]) -> list[Record]:
        turns = {frozenset(pair.subjects): pair.turn for pair in self.ledger.pairs}
        edits = [record for record in imported if record.medium == "digital"]
        return [copy for r in edits for copy in self.printed(r, turns.get(frozenset(r.subjects), 0))]
