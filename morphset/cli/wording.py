"""The library's messages speak of keywords and functions. A command shows them as its own options and commands."""

import re

_KEYWORD = re.compile(r"`([a-z_]+)=([^`]*)`")
_FUNCTION = re.compile(r"`morphset\.([a-z_]+)\(\)`")
_OPTIONS = {
    "attributes": "--attribute",
    "detectors": "--detector",
    "methods": "--method",
    "out": "-o",
    "protocols": "--protocol",
    "splits": "--split",
    "targets": "--target",
}
"""The keywords whose option has another name."""
_OPPOSITES = {"high_is_bona_fide": "--high-is-morph"}
_COMMANDS = {"import_files": "import"}


def for_the_command_line(message: str) -> str:
    """`folds=5` becomes --folds 5, `trust=True` --trust, `train=` --train, and `morphset.verify()` the command."""
    return _FUNCTION.sub(_as_command, _KEYWORD.sub(_as_option, message))


def _as_option(found: re.Match[str]) -> str:
    keyword, value = found.groups()
    option = _OPTIONS.get(keyword, "--" + keyword.replace("_", "-"))
    if value == "False":
        return _OPPOSITES.get(keyword, found[0])
    if value in ("", "True"):
        return option
    bare_value = value.strip('"')
    return f"{option} {bare_value}"


def _as_command(found: re.Match[str]) -> str:
    return f"`morphset {_COMMANDS.get(found[1], found[1])}`"
