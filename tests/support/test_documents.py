import pytest

from morphset.support.documents import read_json, read_toml
from morphset.support.errors import MorphsetError


@pytest.mark.parametrize(
    ("text", "cause"),
    [("[" * 200_000, "nested too deeply"), ('{"a":' * 200_000, "nested too deeply"), ("1" * 9000, "not valid JSON")],
    ids=["lists", "objects", "long number"],
)
def test_json_that_would_exhaust_the_parser_is_refused(text, cause, tmp_path):
    (tmp_path / "a.json").write_text(text, "utf-8")
    with pytest.raises(MorphsetError, match=cause):
        read_json(tmp_path / "a.json")


@pytest.mark.parametrize("part", ["a.", '"a".', "'a' . ", '"\\"".', '"".'])
@pytest.mark.parametrize("place", ["{}b = 1", "[{}b]", "[[{}b]]", "x = {{ y = 1, {}b = 1 }}"])
def test_a_huge_dotted_key_is_refused(place, part, tmp_path):
    (tmp_path / "a.toml").write_text("seed = 1\n" + place.format(part * 30_000), "utf-8")
    with pytest.raises(MorphsetError, match="line 2: a dotted key is over the limit of 32 parts"):
        read_toml(tmp_path / "a.toml")


def test_deep_toml_is_refused(tmp_path):
    (tmp_path / "a.toml").write_text("a = " + "[" * 100_000, "utf-8")
    with pytest.raises(MorphsetError, match="nested too deeply"):
        read_toml(tmp_path / "a.toml")


def test_dots_in_values_and_comments_do_not_count(tmp_path):
    text = f'# {"." * 99}\nalphas = [{"0.5, " * 99}]\nabout.sources = "{"A. N. Other, 2017. " * 99}"'
    (tmp_path / "a.toml").write_text(text, "utf-8")
    assert len(read_toml(tmp_path / "a.toml")["alphas"]) == 99
