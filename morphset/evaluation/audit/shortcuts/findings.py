"""What the audit says about the shortcuts that it found."""

from collections.abc import Iterator

from morphset.evaluation.audit.material import Finding
from morphset.evaluation.audit.shortcuts.images import BLUR, RESIDUALS, STRONG_MODEL, TOGETHER
from morphset.evaluation.audit.shortcuts.judging import Shortcut, SubsetShortcuts
from morphset.measurements.residuals import RESAVE_QUALITY
from morphset.support.errors import some_of

_AREA = "shortcuts"
_ONE_PATH = "Send both classes through one path, from resampling to encoding."
_FRESH_CAPTURE = "Give both classes one fresh capture step, with noise, after morphing."
_REBUILD = "Build into the dataset's folder again, which gives both classes a capture step."
_REBUILD_FOR_GATES = 'Build again with gates.mode = "always", or use real gate photos.'
_OTHER_SITTING = "Use probes from another day and place, or simulated gate captures."
_TOOL_RESAMPLES = "Give the tool larger photos, and keep its output's size."
_USE_THE_CONTROL = "Report this method on the -control lists too, which morphing.gan_control adds."
_OF_THE_FILES_PAST = (
    "luma lattice",
    "chroma lattice",
    "flat colour",
    "colour detail",
    "chroma spectrum",
    "block grid",
    "resampling",
)
_ADVICE = {
    ("width", "height"): "Resize both classes to one size with the same code.",
    ("file size",): "Encode both classes alike; if they are, the morphs are blurred or noisy.",
    ("format",): "Save both classes in one format and colour mode.",
    ("metadata",): "Strip the metadata from both classes.",
    ("jpeg",): "Save both classes at one JPEG quality, or losslessly.",
    ("png",): "Save both classes with one program.",
    ("inter-eye", "eye"): "Frame both classes by the eyes with the same code.",
    ("border",): "Keep one person's background in each morph, and pad both classes alike.",
    ("brightness",): "Take both classes from the same photos and the same processing.",
    ("sharpness", "luma spectrum"): "Restore the morphs' skin texture, and resample both classes equally often.",
}
"""By the start of a trait's name."""


def findings(results: list[SubsetShortcuts], rebuild_helps: bool, is_ours: bool) -> Iterator[Finding]:
    """`rebuild_helps` for one of our datasets whose images have had no capture step."""
    for result in results:
        flagged = sorted((trait for trait in result.traits if trait.flagged), key=lambda trait: -trait.auc)
        if result.set_apart:
            yield _set_apart(result, flagged)
        elif not result.morphs or not result.bona_fide:
            yield from _one_class(result)
        elif result.task == "dmad":
            yield from _of_attempts(result, flagged, _REBUILD_FOR_GATES if is_ours else _OTHER_SITTING)
        else:
            yield from _of_images(result, flagged, _REBUILD if rebuild_helps else _FRESH_CAPTURE)
    if small := [result.subset for result in results if result.morphs and result.bona_fide and not result.judged]:
        yield Finding(0, _AREA, f"Too few people to look for shortcuts in: {some_of(small, '; ')}.", "Add people.")


def _set_apart(result: SubsetShortcuts, flagged: list[Shortcut]) -> Finding:
    """A note, since no headline list holds the shortcut."""
    cause = "its batch has a shortcut" if result.bona_fide else "no bona fide image took the same path"
    if flagged:
        cause = f"a shortcut gives away the class ({_listed(flagged)})"
    text = f"“{result.subset}” is kept out of the headline lists, since {cause}."
    advice = f"It has lists of its own, whose names end in -apart-{result.set_apart}."
    if result.imported:
        advice += f" {_TOOL_RESAMPLES}"
    elif result.generated:
        advice += f" {_USE_THE_CONTROL}"
    return Finding(0, _AREA, text, advice)


def _one_class(result: SubsetShortcuts) -> Iterator[Finding]:
    if result.task == "smad":
        text = f"“{result.subset}” has morphs and no bona fide image, so the way it was made gives away the class."
        yield Finding(0.8, _AREA, text, "Send bona fide images through the same printer, scanner or processing.")
    elif result.morphs:
        yield Finding(
            0, _AREA, f"“{result.subset}” has no bona fide attempt.", "Give the people of both classes probes."
        )


def _of_attempts(result: SubsetShortcuts, flagged: list[Shortcut], advice: str) -> Iterator[Finding]:
    if flagged:
        text = f"In “{result.subset}”, comparing document and probe with the face blanked gives away the class"
        yield Finding(flagged[0].auc, _AREA, f"{text} ({_listed(flagged)}).", advice)


def _of_images(result: SubsetShortcuts, flagged: list[Shortcut], capture_advice: str) -> Iterator[Finding]:
    where = f"In “{result.subset}”,"
    faults = [trait for trait in flagged if not trait.expected]
    singles = [trait for trait in faults if trait.trait not in (TOGETHER, RESIDUALS)]
    if result.imported and (resampled := [trait for trait in singles if trait.trait in BLUR]):
        text = f"{where} the other tool's resampling gives its morphs away ({_listed(resampled)})."
        yield Finding(resampled[0].auc, _AREA, text, _TOOL_RESAMPLES)
        singles = [trait for trait in singles if trait not in resampled]
    if result.generated and (textures := [trait for trait in singles if trait.trait in BLUR]):
        text = f"{where} the generator's texture gives its morphs away ({_listed(textures)})."
        yield Finding(textures[0].auc, _AREA, text, _USE_THE_CONTROL)
        singles = [trait for trait in singles if trait not in textures]
    if past := [trait for trait in singles if trait.trait in _OF_THE_FILES_PAST]:
        text = f"{where} {past[0].trait} alone gives away the class (AUC {past[0].auc:.2f})."
        if others := past[1:]:
            text += f" So does each of: {', '.join(trait.trait for trait in others)}."
        yield Finding(past[0].auc, _AREA, text, capture_advice)
    for trait in singles:
        if trait not in past:
            text = f"{where} {trait.trait} alone gives away the class (AUC {trait.auc:.2f})."
            yield Finding(trait.auc, _AREA, text, _advice_for(trait.trait))
    for trait in faults:
        if trait.trait == RESIDUALS:
            text = (
                f"{where} a model of pixel residuals tells the class (AUC {trait.auc:.2f}), but falls to "
                f"{result.resaved_auc:.2f} once both classes are saved again as JPEG {RESAVE_QUALITY}. "
                "It reads the files' past, not the morph."
            )
            yield Finding(trait.auc, _AREA, text, capture_advice)
        elif trait.trait == TOGETHER and all(other.trait in (TOGETHER, RESIDUALS) for other in faults):
            text = f"{where} the simple traits together give away the class (AUC {trait.auc:.2f})."
            yield Finding(trait.auc, _AREA, text, _ONE_PATH)
    yield from _notes(result, flagged)


def _notes(result: SubsetShortcuts, flagged: list[Shortcut]) -> Iterator[Finding]:
    if expected := [trait for trait in flagged if trait.expected]:
        text = f"“{result.subset}” morphs are blurred by design (AUC {expected[0].auc:.2f})."
        yield Finding(0, _AREA, text, "They have lists of their own; keep them out of headline results.")
    for trait in result.traits:
        lasting = min(trait.auc, result.resaved_auc or 0) > STRONG_MODEL
        if trait.trait == RESIDUALS and lasting and not flagged and not trait.expected:
            text = (
                f"In “{result.subset}”, a model of pixel residuals reaches AUC {trait.auc:.2f}, "
                f"and still {result.resaved_auc:.2f} once both classes are saved again."
            )
            yield Finding(0, _AREA, text, "These traces last, so expect this subset to be easy for a detector.")


def _listed(traits: list[Shortcut]) -> str:
    return some_of([f"{trait.trait}: AUC {trait.auc:.2f}" for trait in traits], most=3)


def _advice_for(trait: str) -> str:
    return next((advice for starts, advice in _ADVICE.items() if trait.startswith(starts)), _ONE_PATH)
