"""What a build refuses before any long work, and a dry run with it."""

import pytest

from morphset import MorphsetError, Recipe
from morphset.manifests.lock import locked
from morphset.pipelines.build.forecast import forecast
from morphset.pipelines.build.preparation import prepare
from tests.helpers import photo, table_of, write_rows


@pytest.fixture
def table(tmp_path):
    return table_of(tmp_path / "t.csv", [1, 2])


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        ({"pairing": {"same": ["ethnicity"]}}, "pairing.same: unknown column 'ethnicity'.*columns=.ethnicity=HEADER"),
        ({"pairing": {"same": ["gender", "ethnicity"]}}, "pairing.same: unknown column 'gender'"),
        ({"pairing": {"same": ["glasses"]}}, "pairing.same: unknown column 'glasses'"),
        ({"splits": {"balance": ["camera"]}}, "splits.balance: unknown column 'camera'"),
        ({"labelling": {"fmr": 0.01}}, "needs 300 impostor comparisons"),
        ({"labelling": {"matchers": ["arcface"]}}, "labelling.matchers: unknown matcher 'arcface'"),
        ({"matchers": {"x": {"scores": "x.csv"}}, "labelling": {"matchers": "x"}}, "Give x a threshold"),
        ({"matchers": {"x": {"scores": "x.csv"}}, "pairing": {"matchers": "x"}}, "x gives only scores"),
        ({"matchers": {"x": {"function": "json:dumps"}}}, "The matcher x failed"),
        ({"matchers": {"sface": {"onnx": "x.onnx"}}}, "sface is built in"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_recipe_that_cannot_be_met_is_refused(recipe, cause, table, tmp_path):
    with pytest.raises(MorphsetError, match=cause):
        prepare(table, tmp_path / "out", recipe)


@pytest.mark.parametrize("recipe", [None, Recipe().model_dump()], ids=["none", "a dataset's"])
def test_the_defaults_need_no_attributes_and_the_reading_says_so(recipe, table, tmp_path):
    assert "No column for gender, age, ethnicity" in prepare(table, tmp_path / "out", recipe).reading[0]


def test_a_column_that_is_not_the_person_is_refused(tmp_path):
    rows = [("neutral", f"p{number}", photo(number)) for number in (1, 2, 3, 4)]
    table = write_rows(tmp_path / "t.csv", [("id", "name", "path"), *rows])
    with pytest.raises(MorphsetError, match=r"show different people.*columns=.subject=HEADER"):
        prepare(table, tmp_path / "out")
    assert len(prepare(table, tmp_path / "out", columns="subject=name").population.subjects) == 4


def test_columns_are_shared_out_between_the_subjects_and_the_pairs(tmp_path):
    table = write_rows(tmp_path / "t.csv", [("who", "path"), ("a", photo(1)), ("b", photo(2))])
    pairs = write_rows(tmp_path / "p.csv", [("left", "right"), ("b", "a")])
    job = prepare(table, tmp_path / "out", pairs=pairs, columns="subject=who,subject_a=left,subject_b=right")
    assert job.pairs == [("b", "a")]


def test_a_dry_run_refuses_a_folder_that_cannot_be_made(table):
    with pytest.raises(MorphsetError, match="cannot be written"):
        forecast(prepare(table, table / "out"))


def test_a_dry_run_refuses_while_another_command_is_at_work(table, tmp_path):
    with locked(tmp_path / "out"), pytest.raises(MorphsetError, match="already working"):
        forecast(prepare(table, tmp_path / "out"))
