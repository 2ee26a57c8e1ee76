"""The round trip through another morphing tool: its morphs of our pairs come in as a named method."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from morphset.cameras.capture import capture
from morphset.faces.decode import PhotoRejected, read_image
from morphset.faces.face import Face
from morphset.faces.matchers import embed_image
from morphset.manifests.folder import IMPORTED, read_json
from morphset.manifests.imported import read_imported
from morphset.manifests.inputs.columns import GivenColumns
from morphset.manifests.inputs.tables import count_of
from morphset.manifests.ledger import Pair, unpacked_face
from morphset.manifests.protocols.specs import slug
from morphset.manifests.records import Record
from morphset.manifests.steps import CaptureStep, ForeignMorphStep
from morphset.morphers.registry import method_name
from morphset.pipelines.build.plan import Planner
from morphset.pipelines.dataset import Dataset
from morphset.pipelines.round_trips.importing import importing
from morphset.pipelines.round_trips.imports import Imported, code_for, write_import
from morphset.pipelines.round_trips.morph_names import Claim, MorphFile, PairNames, morph_files
from morphset.pipelines.single_image import portrait
from morphset.postprocess.texture import as_detailed_as
from morphset.rendering.frame import frame_for
from morphset.support.errors import MorphsetError
from morphset.support.files import sha256_bytes
from morphset.support.progress import Report, silent
from morphset.support.seeds import digest

_EVEN = 0.5
_LEAST_LIKENESS = 0.6
"""A morph's SFace similarity to each of its people is at least this, times that person's share."""
_CLOSE_SECOND = 0.1
"""How far the named pair's summed similarity may lie below that of the pair that the morph resembles most."""
_LEAST_LOSS = 0.24
_LEAST_GAIN = 0.1
"""An image is one person's unmorphed photo if it has lost less similarity to them than the first of these, times the
other's share, and has gained less similarity to the other than the second."""


@dataclass(frozen=True)
class _Method:
    name: str
    alpha: float | None
    retouched: bool


def import_morphs(
    root: Path,
    paths: Sequence[Path],
    method: str,
    report: Report = silent,
    *,
    alpha: float | None = None,
    retouched: bool = True,
    columns: GivenColumns = None,
) -> Imported:
    """`alpha` holds for the morphs whose name or row gives none."""
    if alpha is not None and not 0 < alpha < 1:
        raise MorphsetError(f"`alpha=` is the hidden identity's share, between 0 and 1, not {alpha}")
    chosen = _Method(_free_name(method), alpha, retouched)
    files, reading = morph_files(paths, columns)
    result = Imported(notes=reading)
    with importing(root, report) as dataset:
        importer = _Importer(dataset, chosen)
        for done, file in enumerate(files, 1):
            try:
                record = importer.add(file)
            except PhotoRejected as error:
                result.skipped.append(f"{file.path}: {error.detail}")
            else:
                _count(record, file, result)
            report("Reading morphs", done, len(files))
    if alpha is None and (unsaid := sum(file.alpha is None for file in files)) and result.added:
        result.notes.append(f"No alpha is given for {count_of(unsaid, 'file')}, so it was taken as {_EVEN}.")
    return result


def shortcuts_of(root: Path, method: str) -> list[str]:
    """What the dataset's audit holds against an imported method."""
    audit = read_json(root.expanduser() / "audit.json", dict)
    findings = audit["findings"] + [note for note in audit.get("notes", []) if "-apart-" in note["advice"]]
    subset_ending = f", {_free_name(method)}”"
    return [f"{finding['text']} {finding['advice']}" for finding in findings if subset_ending in finding["text"]]


def _count(record: Record | None, file: MorphFile, result: Imported) -> None:
    if record is None:
        result.already_there += 1
        return
    if not result.added:
        people = f"the holder {record.holder} and the hidden identity {record.hidden}"
        result.notes.append(f"Read {file.path.name} as a morph of {people}, at alpha {record.alpha:g}.")
    result.added += 1


def _free_name(given: str) -> str:
    name = slug(code_for("method", given))
    try:
        method_name(name)
    except MorphsetError:
        return name
    raise MorphsetError(f"{name!r} is one of morphset's own methods; give the other tool's morphs another name.")


class _Importer:
    def __init__(self, dataset: Dataset, method: _Method) -> None:
        if not any(record.step(CaptureStep) for record in dataset):
            raise MorphsetError(
                f"The images of {dataset.root} have no capture step, so other tools' morphs would stand out by their "
                "pixels alone. Build it again first."
            )
        self._dataset = dataset
        self._method = method
        self._names = PairNames(dataset)
        self._planner = Planner(dataset.recipe, dataset.ledger)
        members = dataset.ledger.members
        self._faces = {name: unpacked_face(member.face)["sface"] for name, member in members.items() if member.face}
        self._portraits = {record.holder: record for record in dataset if record.is_portrait}
        self._stored: dict[str, Record] = {}
        """By the hash of the pixels that the tool gave."""
        for record in read_imported(dataset.root):
            if (step := record.step(ForeignMorphStep)) and record.parent is None:
                self._stored[step.pixels] = record

    def add(self, file: MorphFile) -> Record | None:
        """None if it was there already."""
        pixels = read_image(file.path)
        step = ForeignMorphStep(method=self._method.name, pixels=sha256_bytes(pixels.tobytes()))
        alpha = file.alpha or self._method.alpha or _EVEN
        if before := self._stored.get(step.pixels):
            if (before.method, before.alpha) != (step.method, alpha):
                raise PhotoRejected("imported", f"it is in the dataset as {before.method}, at alpha {before.alpha:g}")
            if self._dataset.file(before).exists():
                return None
        claims = self._names.claims(file.people) or self._names.claims(file.path.parent.name)
        if not claims:
            raise PhotoRejected(
                "no_pair", "it does not name a pair of pairs.csv; a table with path, subject_a and subject_b can say"
            )
        face = Face.from_image(pixels)
        claim = self._confirmed(claims, face, alpha)
        holders_image = self._portraits.get(claim.holder.subject.id) if self._method.retouched else None
        if holders_image:
            step = step.model_copy(update={"holders_detail": True})
        name = before.id if before else digest(step.params)[:16]
        people = [claim.holder.subject, claim.hidden.subject]
        record = self._planner.unnamed(
            people,
            [claim.holder.photo, claim.hidden.photo],
            [step],
            kind="morph",
            method=step.method,
            alpha=alpha,
            retouch="auto" if self._method.retouched else "none",
            purpose=claim.pair.purpose,
            origin="imported",
        )
        capturing = record.step(CaptureStep)
        assert capturing
        headroom = self._dataset.ledger.members[record.holder].headroom
        framed = portrait(face, record.output_size, headroom=headroom)
        captured = partial(capture, drawn=capturing.drawn)
        if holders_image:  # the tool's resampling and blending have blurred it, and ours has again
            eye_distance = frame_for(record.output_size, headroom=headroom).eye_distance
            finished = as_detailed_as(framed, self._dataset.image(holders_image), eye_distance, then=captured)
        else:
            finished = captured(framed)
        record = write_import(self._dataset, record.replace(id=name, path=f"{IMPORTED}/{name}.png"), finished)
        self._stored[step.pixels] = record
        return record

    def _confirmed(self, claims: list[Claim], face: Face, alpha: float) -> Claim:
        """Ids may have changed since the morph was made, so its face must agree with its name."""
        embedding = embed_image(face.pixels, ["sface"], face.landmarks.detection)["sface"]
        likeness = {name: float(embedding @ known) for name, known in self._faces.items()}

        def summed(pair: Pair) -> float:
            return likeness.get(pair.a, 0) + likeness.get(pair.b, 0)

        claim = max(claims, key=lambda claim: summed(claim.pair))
        holder = claim.holder.subject.id
        hidden = claim.hidden.subject.id
        closest = max(self._dataset.ledger.pairs, key=summed)
        if summed(closest) - summed(claim.pair) > _CLOSE_SECOND:
            detail = f"it is named for {holder} and {hidden}, but looks more like {closest.a} and {closest.b}"
            raise PhotoRejected("wrong_pair", detail)
        weaker, stronger = sorted((holder, hidden), key=lambda name: likeness.get(name, 0))
        if weaker in likeness and 1 - likeness.get(stronger, 0) < _LEAST_LOSS * min(alpha, 1 - alpha):
            gain = likeness[weaker] - float(self._faces[holder] @ self._faces[hidden])
            if gain < _LEAST_GAIN:
                raise PhotoRejected("not_morphed", f"it is a photo of {stronger}, not a morph")
        for name, share in ((holder, 1 - alpha), (hidden, alpha)):
            if likeness.get(name, 0) < _LEAST_LIKENESS * share:
                raise PhotoRejected("wrong_pair", f"it does not resemble {name}, whom it is named for")
        return claim
