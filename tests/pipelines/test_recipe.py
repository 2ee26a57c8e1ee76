import pytest

from morphset import MorphsetError, Recipe


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "[morphing]\nmethod = 1",
            r"morphing: unknown key 'method' \(did you mean 'methods'\?\); choose from: methods, alphas",
        ),
        ("[morphing]\nmethods = ['opncv']", "morphing.methods: unknown method 'opncv'.*choose from: landmark, opencv"),
        ("[morphing]\nalphas = [30]", "morphing.alphas: should be less than 1, not 30"),
        ("[pairing]\nstrategy = 'best'", "pairing.strategy: should be 'lookalike' or 'random', not 'best'"),
        ("[splits]\ntrain = 0.9", "splits: train, dev and test must add up"),
        ("[images]\nsize = [500, 500]", "ratio 35 to 45"),
        ("[printscan]\nprofiles = ['lazer']", "did you mean 'laser'"),
        ("[printscan.custom.mine]\ngrain = [1, 0]", "printscan.custom.mine.grain: give a number or"),
        ("[pairing]\nmatchers = ['sfase']", "pairing.matchers: unknown matcher 'sfase'.*did you mean 'sface'"),
        ("[matchers.mine]\nonx = 'a.onnx'", "matchers.mine: unknown key 'onx'"),
        ("[matchers.'a/b']\nonnx = 'a.onnx'", "name the matcher 'a/b' anew"),
        ("seed = = 1", "not valid TOML.*line 1"),
    ],
)
def test_a_fault_gets_one_line_with_its_key(text, cause, tmp_path):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(MorphsetError, match=cause) as caught:
        Recipe.load(tmp_path / "r.toml")
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_recipe_as_typed_on_windows(encoding, tmp_path):
    text = (
        "[About]\r\nLicense = 'Université'\r\n[Morphing]\r\nMethods = 'OpenCV'\r\n[pairing]\r\nmost-years-apart = 5\r\n"
    )
    (tmp_path / "r.toml").write_bytes(text.encode(encoding))
    clean = {
        "about": {"licence": "Université"},
        "morphing": {"methods": ["opencv"]},
        "pairing": {"most_years_apart": 5},
    }
    assert Recipe.load(tmp_path / "r.toml") == Recipe.load(clean)


def test_the_default_recipe_needs_no_gan():
    assert Recipe.load("default") == Recipe()
    assert "gan" not in Recipe().morphing.methods


def test_a_built_in_recipe_is_found_in_any_case():
    assert Recipe.load("SOTAMD").morphing.methods == ["landmark", "opencv", "average", "gan"]


def test_a_custom_profile_starts_from_its_base_and_survives_being_stored():
    recipe = Recipe.load(
        {"printscan": {"profiles": "office", "custom": {"office": {"base": "laser", "screen_lpi": 100}}}}
    )
    office = recipe.printscan.custom["office"]
    assert (office.halftone, office.screen_lpi) == ("screen", (100, 100))
    assert Recipe.load(recipe.model_dump(mode="json")) == recipe
