import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from morphset.sharing.seal import seal
from tests.helpers import copy_of


@dataclass(frozen=True)
class Sealed:
    dataset: Path
    release: Path
    key: Path


@pytest.fixture(scope="session")
def sealed(dataset, tmp_path_factory):
    """A hosted release of the synthetic people."""
    if not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")
    folder = tmp_path_factory.mktemp("sealed")
    copy = copy_of(dataset, folder)
    seal(copy, folder / "release", folder / "release.key", hosted=True)
    return Sealed(copy.root, folder / "release", folder / "release.key")
