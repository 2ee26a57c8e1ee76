"""Commands that need no dataset."""

from pathlib import Path
from typing import Annotated

import typer

from morphset.cli.display import progress, refuse_overwriting, say, table
from morphset.support.errors import MorphsetError, unknown

Device = Annotated[
    str | None,
    typer.Option(help="Where the GAN computes: auto, cpu, cuda or cuda:N. Default: MORPHSET_DEVICE, or else auto."),
]


def morph(
    a: Annotated[Path, typer.Argument(help="The document holder, who keeps hair and background.")],
    b: Annotated[Path, typer.Argument(help="The hidden identity.")],
    out: Annotated[Path, typer.Option("-o", "--out", metavar="FILE", help="A .png, .jpg or .jp2 file.")],
    method: Annotated[str, typer.Option(help="landmark, opencv, average, gan or gan-refined.")] = "landmark",
    alpha: Annotated[float, typer.Option(help="B's share, from 0 to 1.")] = 0.5,
    shape: Annotated[float | None, typer.Option(help="B's share of the geometry. Default: alpha.")] = None,
    texture: Annotated[float | None, typer.Option(help="B's share of the colours. Default: alpha.")] = None,
    retouch: Annotated[bool, typer.Option(help="Splice the face into A's photo and retouch it.")] = True,
    size: Annotated[str, typer.Option(metavar="WxH")] = "622x800",
    templates: Annotated[bool, typer.Option("--templates", help="Morph by the .tem file beside each photo.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Write a picture of the stages instead.")] = False,
    seed: Annotated[int, typer.Option(min=0, help="For a GAN's noise.")] = 0,
    device: Device = None,
) -> None:
    """Make one morph."""
    from morphset.faces.face import Face
    from morphset.morphers.gan.devices import choose_device
    from morphset.morphers.registry import get_morpher
    from morphset.pipelines import single_image
    from morphset.postprocess.encoding import WRITERS
    from morphset.postprocess.retouch.steps import STEPS
    from morphset.support.files import write_atomic

    if out.suffix.lower() not in WRITERS:
        raise MorphsetError(unknown("file type", out.suffix, WRITERS))
    refuse_overwriting([out], [a, b])
    frame = single_image.as_frame(_parse_size(size), "icao")
    choose_device(device)
    get_morpher(method)
    request = single_image.request_for(frame, alpha, shape, texture, seed=seed, store=None)
    holder = Face.open(a, templates)
    hidden = Face.open(b, templates)
    blend = single_image.blend_faces(holder, hidden, method, request)
    if explain:
        from morphset.pipelines.explain import explain as stages

        image = stages(blend, hidden, STEPS if retouch else ())
    else:
        image = single_image.finish(blend, retouch)
    write_atomic(out, WRITERS[out.suffix.lower()](image))
    say(f"Wrote {out}")


def _parse_size(text: str) -> tuple[int, int]:
    """One number is a square."""
    width, _, height = text.lower().replace(",", "x").partition("x")
    height = height or width
    if not (width.strip().isdecimal() and height.strip().isdecimal()):
        raise MorphsetError(f"Write the size as WIDTHxHEIGHT, such as 622x800, not {text!r}")
    return int(width), int(height)


def synth(
    subjects: Annotated[int, typer.Option(min=1, max=5000, help="How many people.")],
    out: Annotated[
        Path, typer.Option("-o", "--out", metavar="DIR", help="A new folder, or one of `synth` to go on with.")
    ] = Path("synthetic"),
    probes: Annotated[int, typer.Option(min=0, max=20, help="Probes a person.")] = 2,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    workers: Annotated[int | None, typer.Option(min=1, help="Processes. Default: one for each core.")] = None,
    device: Device = None,
) -> None:
    """Write photos of people who do not exist, with their subjects table. Needs the gan extra."""
    from morphset.morphers.gan.devices import choose_device
    from morphset.pipelines.synthesis import synthesise

    choose_device(device)
    with progress() as report:
        likeness = synthesise(out, subjects, probes=probes, seed=seed, report=report, workers=workers)
    pairs = subjects * (subjects - 1) // 2
    say(f"Wrote {subjects} people. Of their {pairs:,} pairs, {likeness.matching_pairs:,} match by dlib or SFace.")
    say(f"Next: morphset build {out / 'subjects.csv'} -o out")


def models(
    names: Annotated[
        list[str] | None, typer.Argument(help="With --fetch: which. Default: all that are needed.")
    ] = None,
    fetch: Annotated[bool, typer.Option("--fetch", help="Download what is missing from its maker.")] = False,
) -> None:
    """List the model files, or fetch them."""
    from importlib.util import find_spec

    from morphset.faces.models import MODELS, WITHOUT_GAN, model_folder, model_path, state_of

    names = names or []
    if names[:1] in (["fetch"], ["list"]):
        verb = names.pop(0)
        fetch = fetch or verb == "fetch"
    if fetch:
        needed = MODELS if find_spec("torch") else WITHOUT_GAN
        for name in names or needed:
            model_path(name)
    rows = ([name, state_of(model), model.extra or "all builds", model.licence] for name, model in MODELS.items())
    say(f"Model folder: {model_folder()} (set MORPHSET_MODELS to change it)")
    table([["model", "state", "needed by", "licence"], *rows])
