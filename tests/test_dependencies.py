import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]


def imported_modules():
    for path in (ROOT / "morphset").rglob("*.py"):
        if "starter_kit" in path.parts:  # entrants' code, which morphset never imports
            continue
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.level == 0:
                yield node.module.partition(".")[0]


def declared_distributions():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    requirements = list(project["dependencies"])
    for extra in project["optional-dependencies"].values():
        requirements += extra
    return {canonicalize_name(Requirement(requirement).name) for requirement in requirements}


def test_every_library_that_we_import_is_declared():
    declared = declared_distributions()
    providers = packages_distributions() | {"dlib": ["dlib-bin"]}  # its metadata names only its native module
    undeclared = []
    for module in sorted(set(imported_modules()) - sys.stdlib_module_names - {"morphset"}):
        if declared.isdisjoint(map(canonicalize_name, providers.get(module, [module]))):
            undeclared.append(module)
    assert undeclared == []
