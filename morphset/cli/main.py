"""The `morphset` command."""

import errno
import gc
import signal
import sys
from typing import Annotated

import typer

from morphset import __version__
from morphset.cli import (
    audit,
    build,
    check,
    comparisons,
    demorphing,
    detecting,
    evaluate,
    export,
    handouts,
    hosting,
    import_files,
    mend,
    models,
    morph,
    protocols,
    review,
    seal,
    sheets,
    synth,
    verify,
    vulnerability,
    withdraw,
)
from morphset.cli.display import printable
from morphset.support.errors import MorphsetError
from morphset.support.native import missing_library

app = typer.Typer(
    help="Turn a set of portraits into a face-morphing benchmark for morph detectors.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    build.demo,
    check.check,
    build.build,
    review.review,
    morph.morph,
    verify.verify,
    audit.audit,
    mend.mend,
    protocols.protocols,
    seal.seal,
    evaluate.evaluate,
    detecting.train,
    detecting.detect,
    vulnerability.vulnerability,
    demorphing.demorphing,
    export.export,
    handouts.handouts,
    sheets.sheets,
    import_files.import_,
    comparisons.comparisons,
    withdraw.withdraw,
    synth.synth,
    models.models,
):
    app.command(command.__name__.rstrip("_"))(command)
app.add_typer(hosting.app, name="host")


@app.callback(invoke_without_command=True)
def _options(version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False) -> None:
    if version:
        print(f"morphset {__version__}")
        raise typer.Exit


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.set_threshold(50_000)  # by default, a large table's rows are searched for cycles again and again
    try:
        app(prog_name="morphset")
    except MorphsetError as error:
        sys.exit(printable(f"Error: {error}"))
    except ImportError as error:
        sys.exit(f"Error: {missing_library(error)}")
    except OSError as error:
        sys.exit(printable(f"Error: {_in_words(error)}"))


def _in_words(error: OSError) -> str:
    cause = str(error.strerror or error)
    if error.filename:
        cause += f": {error.filename}"
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"{cause}. Free some space and run the same command again."
    return f"{cause}."
