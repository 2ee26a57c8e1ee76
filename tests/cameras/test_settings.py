import re
import tomllib
from collections import Counter
from pathlib import Path

import pytest

from morphset.cameras import stand_ins
from morphset.cameras.gates import BUILT_IN, Gate
from morphset.cameras.settings import Gates
from morphset.support.errors import MorphsetError
from morphset.support.settings import parse

PAGE = (Path(__file__).parents[2] / "docs/gates.md").read_text(encoding="utf-8")


def test_by_default_a_person_passes_each_gate_once():
    assert sorted(drawn["profile"] for drawn in Gates().draws(0, "someone")) == sorted(BUILT_IN)


def test_a_persons_captures_share_hair_and_clothes_but_not_the_hall():
    draws = Gates(captures=10).draws(0, "someone", embedding=stand_ins.named("07").embedding)
    assert len({(drawn["visit"], drawn["stand_in"]) for drawn in draws}) == 1
    assert len({drawn["seed"] for drawn in draws}) == 10


@pytest.mark.parametrize(("gender", "long_hair"), [("female", True), ("male", False), (None, False)])
def test_the_stated_gender_counts_for_more_than_the_face(gender, long_hair):
    bearded = stand_ins.named("27").embedding
    chosen = {Gates().draws(0, person, embedding=bearded, gender=gender)[0]["stand_in"] for person in range(20)}
    assert {stand_ins.named(name).long_hair for name in chosen} == {long_hair}


@pytest.mark.parametrize("name", stand_ins.BLEMISHED)
def test_nobody_gets_a_blemished_stand_in_however_alike_they_are(name):
    embedding = stand_ins.named(name).embedding
    chosen = {Gates().draws(0, person, embedding=embedding)[0]["stand_in"] for person in range(40)}
    assert len(chosen) >= 3
    assert chosen.isdisjoint(stand_ins.BLEMISHED)


def test_more_captures_leave_the_earlier_ones():
    assert Gates(captures=10).draws(0, "someone")[:3] == Gates().draws(0, "someone")


def test_single_captures_use_all_gates_about_equally():
    used = Counter(Gates(captures=1).draws(0, person)[0]["profile"] for person in range(300))
    assert min(used[gate] for gate in BUILT_IN) > 75


def test_the_probes_take_turns_with_their_distances():
    whole, allowing = Gates().draws(0), Gates().draws(0, genuine_distances=[0.2, 0.4])
    assert [one == other for one, other in zip(whole, allowing, strict=True)] == [True, False, True]


def test_a_custom_gate_starts_from_its_base_and_does_what_it_is_told():
    given = {"profiles": "Ferry", "custom": {"Ferry": {"Base": "corridor", "yaw": 12, "focus-pixels": [1, 2]}}}
    gates = parse(Gates, given, "recipe")
    assert gates.custom["ferry"].eye_distance == BUILT_IN["corridor"].eye_distance
    assert gates.custom["ferry"].focus_pixels == (1, 2)
    assert {drawn["yaw"] for drawn in gates.draws(0, genuine_distances=[0.4])} == {12}


def test_settings_survive_being_stored():
    gates = parse(Gates, {"profiles": ["ferry", "kiosk"], "custom": {"ferry": {"base": "corridor"}}}, "recipe")
    assert Gates.model_validate_json(gates.model_dump_json()) == gates


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"profiles": ["ferry"]}, "ferry"),
        ({"profiles": []}, "profiles"),
        ({"captures": 0}, "captures"),
        ({"mode": "sometimes"}, "auto"),
        ({"custom": {"ferry": {"base": "harbour"}}}, "e-gate"),
        ({"custom": {"../ferry": {}}}, "letters, digits and hyphens"),
        ({"custom": {"ferry": {}, "Ferry": {}}}, "twice"),
        ({"custom": {"ferry": {"yaw": [10, -10]}}}, "from -20 to 20"),
        ({"custom": {"ferry": {"eye_distance": 5000}}}, "from 40 to 240"),
        ({"custom": {"ferry": {"yawn": 3}}}, "yaw"),
    ],
)
def test_a_mistake_is_named(given, message):
    with pytest.raises(MorphsetError, match=message):
        parse(Gates, given, "recipe")


def test_the_page_names_every_key():
    assert [key for key in (*Gate.model_fields, *Gates.model_fields) if f"`{key}`" not in PAGE] == []


def test_the_pages_recipe_is_valid():
    (example,) = re.findall(r"```toml\n(.*?)```", PAGE, re.S)
    assert "ferry" in parse(Gates, tomllib.loads(example)["gates"], "page").custom
