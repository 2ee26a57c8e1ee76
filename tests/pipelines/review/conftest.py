import pytest

from tests.helpers import SMALL, build_here, copy_of, table_of

RECIPE = SMALL | {
    "printscan": {"profiles": []},
    "retouch": {"keep_unretouched": False},
    "splits": {"train": 0.5, "dev": 0, "test": 0.5},
    "about": {"name": "</script><b>ours"},
}


@pytest.fixture(scope="package")
def built(tmp_path_factory):
    """Four people in each of two splits. The photos of 009 and 010 are doubtful."""
    folder = tmp_path_factory.mktemp("reviewed")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MORPHSET_STATE", str(folder / "state"))
        return build_here(table_of(folder / "t.csv", [1, 2, 3, 4, 5, 6, 9, 10]), folder / "out", RECIPE)


@pytest.fixture
def reviewed(built, tmp_path):
    return copy_of(built, tmp_path)


@pytest.fixture
def table(built):
    return built.root.parent / "t.csv"
