from pathlib import Path

from morphset.evaluation.audit import strength
from morphset.evaluation.audit.demographics import Census
from morphset.evaluation.audit.material import Item, Material
from morphset.evaluation.metrics.differences import find_differences
from morphset.manifests.inputs.attributes import AGE_BANDS
from morphset.manifests.inputs.subjects import Subject


def findings(high_among_men):
    """Twenty pairs of women, whose morphs are all of high quality, and twenty of men. Each pair has four morphs."""
    people = [Subject(f"p{n}", attributes={"gender": "female" if n < 40 else "male"}) for n in range(80)]
    items = []
    for pair in list(range(40)) * 4:
        quality = "high" if pair < 20 + high_among_men else "low"
        items.append(Item("", Path(), "morph", [f"p{2 * pair}", f"p{2 * pair + 1}"], "test", None, quality=quality))
    material = Material("set", people, items)
    differences = find_differences(strength.outcomes(material, Census(people, AGE_BANDS)))
    return [finding.text for finding in strength.findings(material, differences)]


def test_morphs_that_succeed_more_often_in_one_group_draw_a_finding():
    (text,) = findings(high_among_men=10)
    assert "100.0% for female against 50.0% for male" in text


def test_the_morphs_of_two_pairs_are_no_difference():
    (text,) = findings(high_among_men=18)
    assert text.startswith("By gender, no difference is shown")
