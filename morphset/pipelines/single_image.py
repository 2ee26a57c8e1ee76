"""One image from one or two faces: morph, retouch, frame."""

from collections.abc import Iterable
from pathlib import Path

from morphset.faces.face import Face
from morphset.morphers.base import Request
from morphset.morphers.registry import get_morpher
from morphset.postprocess.retouch import steps
from morphset.postprocess.retouch.grain import render_with_holders_skin
from morphset.rendering.blend import Blend
from morphset.rendering.frame import DEFAULT_SIZE, Frame, Framing, frame_for
from morphset.rendering.render import render
from morphset.support.arguments import require_count
from morphset.support.arrays import RGB, Size
from morphset.support.errors import MorphsetError


def portrait(
    face: Face, size: Size | int = DEFAULT_SIZE, framing: Framing = "icao", headroom: float | None = None
) -> RGB:
    """The bona fide image of a face, through the same resampling as a morph."""
    return finish(Blend.of_one(face, as_frame(size, framing, headroom)), retouch=False)


def as_frame(size: Size | int, framing: str, headroom: float | None = None) -> Frame:
    if isinstance(size, Iterable):
        return frame_for(tuple(size), framing, headroom)
    return frame_for((size, size), framing, headroom)


def request_for(
    frame: Frame, alpha: float, shape: float | None, texture: float | None, seed: int, store: Path | None
) -> Request:
    for name, value in (("alpha", alpha), ("shape", shape), ("texture", texture)):
        if value is not None and not 0 <= value <= 1:
            raise MorphsetError(f"{name} is the hidden identity's share, from 0 to 1, not {value}")
    require_count("seed", seed, 0)
    return Request(
        frame,
        shape=float(alpha if shape is None else shape),
        texture=float(alpha if texture is None else texture),
        seed=seed,
        store=store,
    )


def blend_faces(a: Face, b: Face, method: str, request: Request) -> Blend:
    morpher = get_morpher(method)
    if a.sha256 == b.sha256 or request.shape == request.texture == 0:
        return Blend.of_one(a, request.frame)
    return morpher.blend(a, b, request)


def steps_in(retouch: bool | Iterable[str]) -> list[str]:
    if isinstance(retouch, Iterable):
        return [steps.step_name(name) for name in ([retouch] if isinstance(retouch, str) else retouch)]
    return list(steps.STEPS) if retouch else []


def finish(blend: Blend, retouch: bool | Iterable[str], holders_skin: bool = True) -> RGB:
    """Render a blend. An empty list of steps still splices the face into the holder's photo; False does not.

    With `holders_skin`, the step `texture` gives a generated face the holder's fine skin texture.
    """
    chosen = steps_in(retouch)
    if not chosen and not isinstance(retouch, Iterable):
        return render(blend, blend.cross_fade())
    if not blend.texture:  # nothing of the other face shows, so there is nothing to retouch
        return render(blend, blend.cross_fade())
    if blend.generated and holders_skin and "texture" in chosen:
        return render_with_holders_skin(*steps.retouch(blend, [name for name in chosen if name != "texture"]))
    retouched, mix = steps.retouch(blend, chosen)
    return render(retouched, mix)
