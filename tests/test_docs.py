import re
import shlex
import tomllib
from pathlib import Path

import pytest
import typer

from morphset import Recipe
from morphset.cli.main import app
from morphset.manifests.records import Record
from morphset.pipelines.training.stream import Mixture
from morphset.printscan.profiles import Profile

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page].read_text(), re.S)


def commands():
    lines = (line for page in PAGES for block in blocks(page, "sh") for line in block.replace("\\\n", "").splitlines())
    return [words[1:] for line in lines if (words := shlex.split(line, comments=True))[:1] == ["morphset"]]


def test_every_command_is_shown_and_parses():
    group = typer.main.get_command(app)
    assert {name for name, *_ in commands()} == set(group.commands)
    for name, *arguments in commands():
        assert group.commands[name].make_context(name, arguments).params


def test_the_recipe_page_shows_the_defaults_and_every_key():
    (shown,) = blocks("recipe.md", "toml")
    assert Recipe.load(tomllib.loads(shown)) == Recipe()
    keys = [key for section in Recipe().model_dump().values() if isinstance(section, dict) for key in section]
    assert [key for key in keys if f"{key} = " not in shown] == []
    assert "office" in Recipe.load(tomllib.loads(blocks("print-scan.md", "toml")[0])).printscan.custom


@pytest.mark.parametrize(
    ("page", "model"), [("dataset-format.md", Record), ("print-scan.md", Profile), ("training.md", Mixture)]
)
def test_every_field_is_documented(page, model):
    assert [name for name in model.model_fields if not re.search(rf"`{name}`|{name}=", PAGES[page].read_text())] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page].read_text()):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists(), target
        assert not anchor or anchor in [
            re.sub(r"\W+", "-", h.lower()) for h in re.findall(r"^#+ (.*)", path.read_text(), re.M)
        ]


def test_the_architecture_page_lists_the_packages():
    folders = [path.name for path in (ROOT / "morphset").iterdir() if path.is_dir() and path.name != "__pycache__"]
    assert [name for name in folders if f"`{name}`" not in PAGES["architecture.md"].read_text()] == []
