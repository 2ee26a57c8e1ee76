from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from morphset.manifests.inputs.subjects import Photo, Subject
from morphset.manifests.ledger import Ledger
from morphset.pipelines.build.intake import Admitted
from morphset.pipelines.build.thresholds import calibrate
from morphset.pipelines.pairing.allocation import allocate
from morphset.pipelines.pairing.neighbours import Candidates, nearest
from morphset.pipelines.pairing.pairs_file import read_pairs
from morphset.pipelines.pairing.solver import best_matching
from morphset.pipelines.recipe import Recipe
from morphset.support.errors import MorphsetError


def weight(features, pairs):
    return sum(features[a] @ features[b] for a, b in pairs)


def all_matchings(rows):
    if not rows:
        yield []
    for other in rows[1:]:
        yield from ([(rows[0], other), *rest] for rest in all_matchings([row for row in rows[1:] if row != other]))


@given(st.integers(0, 10_000))
def test_a_small_matching_is_the_best_of_all(seed):
    features = np.random.default_rng(seed).standard_normal((8, 4))
    best = max(weight(features, pairs) for pairs in all_matchings(list(range(8))))
    assert weight(features, best_matching(Candidates.unconstrained(features))) == pytest.approx(best, abs=1e-3)


def test_the_matching_for_large_sets_comes_within_two_percent():
    features = np.random.default_rng(0).standard_normal((400, 32))
    quick, best = (best_matching(Candidates.unconstrained(features), limit) for limit in (0, 400))
    assert len({row for pair in quick for row in pair}) == 400
    assert weight(features, quick) > 0.98 * weight(features, best)


def test_neighbours_across_blocks_obey_the_rules():
    rng = np.random.default_rng(0)
    features, groups = rng.standard_normal((2500, 8)).astype("f"), rng.integers(0, 3, (2500, 1))
    similar = np.where((groups == groups.T) & ~np.eye(2500, dtype=bool), features @ features.T, -np.inf)
    _, values = nearest(replace(Candidates.unconstrained(features), same=groups), 3)
    assert np.allclose(values, np.sort(similar)[:, :-4:-1], atol=1e-4)


def crowd(count):
    admitted = Admitted([])
    for number in range(count):
        rng = np.random.default_rng(number)
        attributes = {
            "gender": "fm"[rng.integers(2)],
            "age": str(rng.integers(20, 60)),
            "ethnicity": "aab"[rng.integers(3)],
        }
        photos = [Photo("", role, sha256=f"{number}{role}") for role in ("enrolment", "probe")]
        admitted.subjects.append(Subject(f"{number:03d}", photos, attributes if number % 10 else {}))
        for photo in photos:
            vector = rng.standard_normal(16)
            admitted.embeddings[photo.sha256] = dict.fromkeys(("dlib", "sface"), vector / np.linalg.norm(vector))
    admitted.everyone = admitted.subjects
    return admitted


@pytest.fixture(scope="module", params=[("lookalike", 1), ("lookalike", 3), ("random", 1), ("random", 3)], ids=str)
def paired(request):
    strategy, partners = request.param
    admitted = crowd(80)
    admitted.duplicate_ids = [["001", "002"]]
    recipe = Recipe.load({"pairing": {"strategy": strategy, "partners": partners}})
    ledger = allocate(admitted, recipe, Ledger())
    couples = [frozenset(pair.subjects) for pair in ledger.pairs]
    return SimpleNamespace(admitted=admitted, settings=recipe.pairing, ledger=ledger, couples=couples)


def test_partners_share_a_split(paired):
    for pair in paired.ledger.pairs:
        assert {paired.ledger.members[name].split for name in pair.subjects} == {pair.split}


def test_partners_agree_in_what_is_known_of_them(paired):
    people = {subject.id: subject for subject in paired.admitted.subjects}
    for pair in paired.ledger.pairs:
        a, b = people[pair.a], people[pair.b]
        if a.attributes and b.attributes:
            assert abs(a.age - b.age) <= 15
            assert a.attributes["gender"] == b.attributes["gender"]
            assert a.attributes["ethnicity"] == b.attributes["ethnicity"]


def test_nearly_everyone_gets_their_partners_and_no_more(paired):
    assert len(set(paired.couples)) == len(paired.couples)
    assert len(paired.couples) > 30 * paired.settings.partners
    assert max(Counter(name for couple in paired.couples for name in couple).values()) == paired.settings.partners


def test_two_ids_of_one_person_share_a_split_and_are_no_pair(paired):
    assert {"001", "002"} not in paired.couples
    assert paired.ledger.members["001"].split == paired.ledger.members["002"].split


def test_whoever_has_no_partner_is_listed(paired):
    listed = {reject.subject for reject in paired.admitted.rejects if reject.reason == "unpaired"}
    assert listed == paired.ledger.members.keys() - set().union(*paired.couples)


def test_only_look_alikes_look_alike(paired):
    likeness = np.mean([pair.scores["sface"] for pair in paired.ledger.pairs])
    assert (likeness > 0.12) == (paired.settings.strategy == "lookalike")


def test_the_same_people_change_nothing():
    first = allocate(crowd(61), Recipe(), Ledger())
    assert allocate(crowd(61), Recipe(), first) == first


def test_newcomers_join_and_nothing_frozen_moves():
    first = allocate(crowd(61), Recipe(), Ledger())
    grown = allocate(crowd(120), Recipe(), first)
    assert grown.pairs[: len(first.pairs)] == first.pairs
    assert grown.thresholds == first.thresholds
    assert {name: grown.members[name] for name in first.members} == first.members
    assert sum(member.split == "test" for member in grown.members.values()) == pytest.approx(36, abs=2)


def crowd_with(column, values, count=60):
    admitted = crowd(count)
    for number, subject in enumerate(admitted.subjects):
        value = values[number % len(values)]
        subject.attributes = {column: value} if value else {}
    return admitted


@pytest.mark.parametrize("across_sites", [False, True])
def test_pairs_cross_sites_only_when_asked_to(across_sites):
    recipe = Recipe.load({"pairing": {"across_sites": across_sites, "partners": 2}})
    ledger = allocate(crowd_with("site", ["north", "south"]), recipe, Ledger())
    assert any((int(pair.a) - int(pair.b)) % 2 for pair in ledger.pairs) == across_sites


def test_the_tables_splits_are_honoured_and_the_rest_fill_the_shares():
    ledger = allocate(crowd_with("split", ["test", "test", "Train", "", "", ""]), Recipe(), Ledger())
    splits = {int(name): member.split for name, member in ledger.members.items()}
    assert {split for number, split in splits.items() if number % 6 < 2} == {"test"}
    assert {split for number, split in splits.items() if number % 6 == 2} == {"train"}
    assert all(splits[int(pair.a)] == splits[int(pair.b)] for pair in ledger.pairs)
    assert len(ledger.pairs) == 30
    dealt = Counter(splits.values())
    assert [dealt["train"], dealt["dev"], dealt["test"]] == pytest.approx([30, 12, 18], abs=2)


def test_one_person_whom_the_table_puts_in_two_splits_stays_in_one():
    admitted = crowd_with("split", ["train", "test"], count=8)
    admitted.duplicate_ids = [["000", "001"]]
    ledger = allocate(admitted, Recipe(), Ledger())
    assert "001" not in ledger.members
    assert ("001", "same_person_in_two_splits") in [(reject.subject, reject.reason) for reject in admitted.rejects]


def test_a_given_pair_across_the_tables_splits_is_left_out():
    admitted = crowd_with("split", ["train", "test"], count=4)
    ledger = allocate(admitted, Recipe(), Ledger(), [("000", "001"), ("000", "002")])
    assert [pair.subjects for pair in ledger.pairs] == [("000", "002")]
    assert admitted.rejects[0].reason == "pair_left_out"


def test_a_split_column_cannot_move_a_member():
    first = allocate(crowd(20), Recipe(), Ledger())
    with pytest.raises(MorphsetError, match=r"would move .* to test.*columns=.split="):
        allocate(crowd_with("split", ["test"], count=20), Recipe(), first)


def test_a_new_id_for_a_known_photo_keeps_its_split():
    first = allocate(crowd(40), Recipe(), Ledger())
    renamed = crowd(40)
    for subject in renamed.subjects:
        subject.id = f"x{999 - int(subject.id)}"
    members = allocate(renamed, Recipe(), first).members
    assert all(members[f"x{999 - int(name)}"].split == member.split for name, member in first.members.items())


def test_a_threshold_lets_through_the_asked_share_of_impostors():
    admitted = crowd(101)
    threshold = calibrate("sface", admitted, 0.001)
    enrolled = admitted.matrix("sface", [subject.photos[0] for subject in admitted.subjects])
    probes = admitted.matrix("sface", [subject.photos[1] for subject in admitted.subjects])
    impostors = (enrolled @ probes.T)[~np.eye(101, dtype=bool)]
    assert threshold.source == "calibrated"
    assert threshold.comparisons == 10_100
    assert threshold.accepts(impostors - 1e-6).sum() == 10


def test_a_small_set_gets_londons_threshold():
    threshold = calibrate("dlib", crowd(20), 0.001)
    assert (threshold.source, threshold.value) == ("london", 0.5085)


def test_a_pairs_file_links_its_people_into_one_split(tmp_path):
    admitted, path = crowd(6), tmp_path / "pairs.csv"
    path.write_text("Subject A;Subject B\n001;002\n\n002;001\n002;003\n", "utf-8")
    given, _ = read_pairs(path, admitted.subjects, Ledger())
    ledger = allocate(admitted, Recipe(), Ledger(), given)
    assert [pair.subjects for pair in ledger.pairs] == [("001", "002"), ("002", "003")]
    assert len({ledger.members[name].split for name in ("001", "002", "003")}) == 1


@pytest.mark.parametrize(("known", "hint"), [("001", "it has '001'"), ("north/1", "starts with its site: 'north/1'")])
def test_an_unknown_id_in_a_pairs_file_gets_a_hint(known, hint, tmp_path):
    (tmp_path / "pairs.csv").write_text("subject_a,subject_b\n1,2\n", "utf-8")
    with pytest.raises(MorphsetError, match=f"row 2: the subjects table has no subject '1'; .*{hint}"):
        read_pairs(tmp_path / "pairs.csv", [Subject(known)], Ledger())
