"""The `morph` command."""

from pathlib import Path
from typing import Annotated

import typer

import morphset
from morphset.cli.display import say
from morphset.cli.options import Device
from morphset.support.errors import MorphsetError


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
    morphset.morph(
        a,
        b,
        alpha,
        method,
        retouch,
        _parse_size(size),
        out=out,
        shape=shape,
        texture=texture,
        templates=templates,
        explain=explain,
        seed=seed,
        device=device,
    )
    say(f"Wrote {out}")


def _parse_size(text: str) -> tuple[int, int]:
    """One number is a square."""
    width, _, height = text.lower().replace(",", "x").partition("x")
    height = height or width
    if not (width.strip().isdecimal() and height.strip().isdecimal()):
        raise MorphsetError(f"Write the size as WIDTHxHEIGHT, such as 622x800, not {text!r}")
    return int(width), int(height)
