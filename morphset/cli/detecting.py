"""Commands that train a detector, and that score any images with one."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import morphset
from morphset.cli.display import printable, progress, say
from morphset.cli.options import BonaFideOption, ColumnsOption, MorphsOption, PeopleOption, ProbesOption

_NAMES = "prnu, sse, deep, mblbp, bsif, dfr, wl, dr, fade, matcher or fusion"
ProtocolOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The protocol that a baseline learns on. Default: smad-digital or dmad-digital."),
]
RecipeOption = Annotated[
    Path | None, typer.Option(metavar="FILE|DIR", help="A recipe or dataset that defines the NAME of dfr: or matcher:.")
]
WorkersOption = Annotated[int | None, typer.Option(min=1, help="Processes. Default: one for each core.")]


def train(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="SOURCE...",
            help="A dataset, or a labelled table or folder. deep also takes subjects tables and photo folders.",
        ),
    ],
    detector: Annotated[str, typer.Option(metavar="NAME", help=f"{_NAMES}.")],
    out: Annotated[Path, typer.Option("-o", "--out", metavar="FILE", help="For deep, a name that ends in .onnx.")],
    protocol: ProtocolOption = None,
    recipe: RecipeOption = None,
    columns: ColumnsOption = None,
    morphs: MorphsOption = None,
    probes: ProbesOption = None,
    bona_fide: BonaFideOption = None,
    people: PeopleOption = None,
    samples: Annotated[int | None, typer.Option(min=1, help="deep: how many images to train on.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="deep: the seed of its training. Default: 0.")] = None,
    device: Annotated[str | None, typer.Option(help="deep: auto, cpu, cuda or cuda:N. Default: auto.")] = None,
    workers: WorkersOption = None,
) -> None:
    """Train a morph detector, and save it as one file."""
    with progress() as report:
        morphset.train(
            sources,
            detector,
            out,
            protocol=protocol,
            recipe=recipe,
            columns=columns,
            morphs=morphs,
            probes=probes,
            bona_fide=bona_fide,
            people=people,
            samples=samples,
            seed=seed,
            device=device,
            workers=workers,
            report=report,
            tell=say,
        )
    say(f"Wrote {out}. Give it as --detector to `morphset detect` or `morphset evaluate`.")


def detect(
    images: Annotated[list[str], typer.Argument(metavar="IMAGE...", help="Image files, or folders of them.")],
    detector: Annotated[
        str,
        typer.Option(metavar="FILE|NAME", help=f"A trained or ONNX file, file.py:function, a command, or {_NAMES}."),
    ],
    probe: Annotated[
        Path | None, typer.Option(metavar="IMAGE", help="A trusted photo of the person, to compare each image with.")
    ] = None,
    out: Annotated[Path | None, typer.Option("-o", "--out", metavar="FILE", help="Default: print the CSV.")] = None,
    train: Annotated[
        Path | None, typer.Option(metavar="SOURCE", help="What a detector that is given by name learns from.")
    ] = None,
    protocol: ProtocolOption = None,
    recipe: RecipeOption = None,
    columns: ColumnsOption = None,
    morphs: MorphsOption = None,
    workers: WorkersOption = None,
) -> None:
    """Score images with a morph detector. A high score means morph, and an empty one that it failed."""
    from morphset.api.detect import as_csv

    with progress() as report:
        rows = morphset.detect(
            images,
            detector,
            probe=probe,
            out=out,
            train=train,
            protocol=protocol,
            recipe=recipe,
            columns=columns,
            morphs=morphs,
            workers=workers,
            report=report,
            tell=_tell,
        )
    if out is None:
        sys.stdout.flush()
        sys.stdout.buffer.write(as_csv(rows))
    failed = [row for row in rows if row.score is None]
    for row in failed:
        _tell(f"{row.image}: {row.cause}")
    _tell(f"Scored {len(rows) - len(failed)} of {len(rows)} images.")


def _tell(text: str) -> None:
    """On standard error, since standard output may be the CSV."""
    print(printable(text), file=sys.stderr)
