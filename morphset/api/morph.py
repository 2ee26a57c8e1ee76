"""`morphset.morph`."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path

from morphset.api.images import GivenFace, checked_target, open_face, write_image
from morphset.morphers.gan.devices import choose_device
from morphset.morphers.registry import get_morpher
from morphset.pipelines import single_image
from morphset.rendering.frame import DEFAULT_SIZE, Framing
from morphset.support.arrays import RGB, Size


def morph(
    a: GivenFace,
    b: GivenFace,
    alpha: float = 0.5,
    method: str = "landmark",
    retouch: bool | Iterable[str] = True,
    size: Size | int = DEFAULT_SIZE,
    *,
    out: str | PathLike[str] | None = None,
    shape: float | None = None,
    texture: float | None = None,
    framing: Framing = "icao",
    templates: bool = False,
    explain: bool = False,
    seed: int = 0,
    store: Path | None = None,
    device: str | None = None,
) -> RGB:
    """A morph of the document holder `a` and the hidden identity `b`, as RGB uint8. It is also written to `out`.

    `alpha` is b's share; `shape` and `texture` set its share of the geometry and of the colours apart.
    `retouch` may name the steps to run. `explain` gives a picture of the stages instead. `seed` draws a generator's
    noise, and `store` is a folder in which its latents are kept.
    """
    target = checked_target(out, [a, b])
    request = single_image.request_for(single_image.as_frame(size, framing), alpha, shape, texture, seed, store)
    choose_device(device)
    get_morpher(method)  # a missing extra is named before any photo is read
    holder = open_face(a, templates)
    hidden = open_face(b, templates)
    request = replace(request, frame=single_image.as_frame(size, framing, holder.headroom))
    blend = single_image.blend_faces(holder, hidden, method, request)
    if explain:
        from morphset.pipelines.explain import explain as stages

        image = stages(blend, hidden, single_image.steps_in(retouch))
    else:
        image = single_image.finish(blend, retouch)
    write_image(target, image)
    return image
