"""The functions of `morphset` mirror its commands, and speak without a command line."""

import ast
import inspect
import re
from pathlib import Path

import pytest
import typer

import morphset
from morphset.cli.main import app
from morphset.cli.wording import for_the_command_line

PACKAGE = Path(morphset.__file__).parent
COMMANDS = {name: command for name, command in typer.main.get_command(app).commands.items() if name != "host"}
FLAGS = {
    flag
    for command in COMMANDS.values()
    for option in command.params
    for flag in (*option.opts, *option.secondary_opts)
    if flag.startswith("-")
}
NO_MESSAGES = (
    *("cli/", "hosting/"),
    "detectors/sandbox/bubblewrap.py",  # bubblewrap's own options
    *("pipelines/build/recipe_file.py", "sharing/entrant_files.py"),  # files that show their reader a command
)
OF_COMMANDS_ONLY = {"audit": {"--strict"}}
"""These only choose an exit code."""


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_is_a_keyword_of_the_commands_function(name):
    function = getattr(morphset, {"import": "import_files"}.get(name, name))
    keywords = inspect.signature(function).parameters
    spoken = {for_the_command_line(f"`{keyword}=`") for keyword in keywords} | OF_COMMANDS_ONLY.get(name, set())
    options = [option for option in COMMANDS[name].params if option.param_type_name == "option"]
    assert [option.opts for option in options if spoken.isdisjoint(option.opts + option.secondary_opts)] == []


def library_texts():
    """Each string of the library with its place. An f-string is joined, and a docstring is no message."""
    for path in sorted(PACKAGE.rglob("*.py")):
        if path.relative_to(PACKAGE).as_posix().startswith(NO_MESSAGES):
            continue
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        skipped = {node.value for node in nodes if isinstance(node, ast.Expr)}
        skipped |= {part for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values}
        for node in nodes:
            if isinstance(node, ast.JoinedStr | ast.Constant) and node not in skipped:
                parts = getattr(node, "values", [node])
                text = "".join(str(part.value) if isinstance(part, ast.Constant) else "X" for part in parts)
                yield f"{path.relative_to(PACKAGE)}:{node.lineno}", text


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", text))


def test_no_message_of_the_library_names_a_flag():
    assert [(place, flags_in(text) & FLAGS) for place, text in library_texts() if flags_in(text) & FLAGS] == []


def test_every_keyword_in_a_message_becomes_an_option_that_exists():
    added = {place: flags_in(for_the_command_line(text)) - flags_in(text) for place, text in library_texts()}
    assert {place: flags - FLAGS for place, flags in added.items() if flags - FLAGS} == {}
