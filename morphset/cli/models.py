"""The `models` command."""

from typing import Annotated

import typer

from morphset.cli.display import say, table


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
