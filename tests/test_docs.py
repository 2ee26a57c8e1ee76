import ast
import inspect
import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
import typer

import morphset
from morphset import Recipe
from morphset.cli.main import app
from morphset.manifests.records import Record
from morphset.pipelines.training.stream import Mixture
from morphset.printscan.profiles import Profile
from tests.helpers import photo, probe

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def text_of(page):
    return PAGES[page].read_text("utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text_of(page), re.S)


def commands(page):
    """The arguments of each `morphset` command in a page's shell blocks."""
    for block in blocks(page, "sh"):
        for line in block.replace("\\\n", "").splitlines():
            words = shlex.split(line, comments=True)
            if words[:1] == ["morphset"]:
                yield words[1:]


def test_every_command_is_shown():
    shown = {arguments[0] for page in PAGES for arguments in commands(page)}
    assert shown == set(typer.main.get_command(app).commands)


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_parse(page):
    """A wrong name or option raises an error."""
    for arguments in commands(page):
        command = typer.main.get_command(app)
        while hasattr(command, "commands"):
            name = arguments.pop(0)
            command = command.commands[name]
        command.make_context(name, arguments)


@pytest.fixture
def readers_folder(dataset, tmp_path, monkeypatch):
    """The current folder holds the files that the docs speak of."""
    shutil.copytree(dataset.root.parent / "photos", tmp_path, dirs_exist_ok=True)
    shutil.copytree(dataset.root, tmp_path / "out")
    shutil.copy(photo(1), tmp_path / "a.jpg")
    shutil.copy(photo(2), tmp_path / "b.jpg")
    shutil.copy(probe(1), tmp_path / "probe.jpg")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_the_python_blocks_run(page, readers_folder):
    """In order, as one program. A block that cannot run opens with "```python fragment" instead."""
    names = {"__name__": "__main__"}
    for number, block in enumerate(blocks(page, "python"), 1):
        exec(compile(block, f"{page}, block {number}", "exec"), names)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python fragment")])
def test_the_python_fragments_call_our_functions_rightly(page):
    """They take too long to run, so their calls are only held against the signatures."""
    for block in blocks(page, "python fragment"):
        for call in ast.walk(ast.parse(block)):
            if isinstance(call, ast.Call) and re.fullmatch(r"morphset\.\w+", ast.unparse(call.func)):
                signature = inspect.signature(getattr(morphset, call.func.attr))
                signature.bind(*call.args, **{keyword.arg: None for keyword in call.keywords})


def test_the_reference_has_an_example_of_every_function():
    sections = dict(re.findall(r"^## (\w+)\n(.*?)(?=^## |\Z)", text_of("api.md"), re.S | re.M))
    functions = [name for name in morphset.__all__ if name.islower()]
    assert [name for name in functions if f"morphset.{name}(" not in sections.get(name, "")] == []


def test_the_recipe_page_shows_the_defaults():
    (shown,) = blocks("recipe.md", "toml")
    assert Recipe.load(tomllib.loads(shown)) == Recipe()


def test_the_recipe_page_shows_every_key():
    (shown,) = blocks("recipe.md", "toml")
    sections = [section for section in Recipe().model_dump().values() if isinstance(section, dict)]
    keys = [key for section in sections for key in section]
    assert [key for key in keys if f"{key} = " not in shown] == []


def test_the_custom_printer_of_the_docs_loads():
    recipe = Recipe.load(tomllib.loads(blocks("print-scan.md", "toml")[0]))
    assert "office" in recipe.printscan.custom


@pytest.mark.parametrize(
    ("page", "model"), [("dataset-format.md", Record), ("print-scan.md", Profile), ("training.md", Mixture)]
)
def test_every_field_is_documented(page, model):
    assert [name for name in model.model_fields if not re.search(rf"`{name}`|{name}=", text_of(page))] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists(), target
        if anchor:
            assert anchor in anchors_of(path)


def anchors_of(path):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_architecture_page_lists_the_packages():
    folders = [path.name for path in (ROOT / "morphset").iterdir() if path.is_dir() and path.name != "__pycache__"]
    assert [name for name in folders if f"`{name}`" not in text_of("architecture.md")] == []
