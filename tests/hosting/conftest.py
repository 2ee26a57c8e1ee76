import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

import morphset
from morphset.sharing.seal import seal
from tests.helpers import copy_of, require
from tests.hosting.helpers import OLD_HOST


@dataclass(frozen=True)
class Sealed:
    dataset: Path
    release: Path
    key: Path


@pytest.fixture(scope="session")
def sealed(dataset, tmp_path_factory):
    """A hosted release of the synthetic people."""
    require(shutil.which("bwrap"), "bubblewrap")
    folder = tmp_path_factory.mktemp("sealed")
    copy = copy_of(dataset, folder)
    seal(copy, folder / "release", folder / "release.key", hosted=True)
    return Sealed(copy.root, folder / "release", folder / "release.key")


@pytest.fixture(scope="session")
def resealed(sealed, tmp_path_factory):
    """The same after one person of the test has withdrawn."""
    folder = tmp_path_factory.mktemp("resealed")
    dataset = copy_of(morphset.Dataset.open(sealed.dataset), folder)
    morphset.withdraw(dataset.root, next(record.holder for record in dataset if record.split == "test"))
    morphset.seal(dataset.root, folder / "release", key=sealed.key, hosted=True)
    return Sealed(dataset.root, folder / "release", sealed.key)


@pytest.fixture
def old_host(tmp_path):
    """A copy of the stored host's folder, with its small release. Its engine's paths lead to the copy."""
    root = shutil.copytree(OLD_HOST, tmp_path / "bench")
    settings = root / "engine/settings.json"
    settings.write_text(settings.read_text("utf-8").replace("/srv/", f"{tmp_path}/"), "utf-8")
    return root
