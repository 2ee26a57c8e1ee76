from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from morphset.manifests.ledger import Ledger
from morphset.manifests.subjects import Photo, Subject
from morphset.pipelines.build.intake import Admitted
from morphset.pipelines.build.thresholds import calibrate
from morphset.pipelines.pairing.allocation import allocate
from morphset.pipelines.pairing.lookalikes import read_pairs
from morphset.pipelines.pairing.neighbours import Candidates, nearest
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


@pytest.mark.parametrize("strategy", ["lookalike", "random"])
@pytest.mark.parametrize("partners", [1, 3])
def test_pairs_obey_the_recipe(strategy, partners):
    admitted = crowd(80)
    admitted.twins = [["001", "002"]]
    ledger = allocate(admitted, Recipe.load({"pairing": {"strategy": strategy, "partners": partners}}), Ledger())
    people = {subject.id: subject for subject in admitted.subjects}
    for pair in ledger.pairs:
        a, b = people[pair.a], people[pair.b]
        assert ledger.members[pair.a].split == ledger.members[pair.b].split == pair.split
        if a.attributes and b.attributes:
            assert abs(a.age - b.age) <= 15 and all(a.attributes[k] == b.attributes[k] for k in ("gender", "ethnicity"))
    couples = [frozenset(pair.subjects) for pair in ledger.pairs]
    assert len(set(couples)) == len(couples) > 30 * partners and {"001", "002"} not in couples
    assert max(sum(name in couple for couple in couples) for name in people) == partners
    assert ledger.members["001"].split == ledger.members["002"].split
    unpaired = {reject.subject for reject in admitted.rejects if reject.reason == "unpaired"}
    assert unpaired == people.keys() - set().union(*couples)
    assert (np.mean([pair.scores["sface"] for pair in ledger.pairs]) > 0.12) == (strategy == "lookalike")


def test_newcomers_join_and_nothing_frozen_moves():
    first = allocate(crowd(61), Recipe(), Ledger())
    assert allocate(crowd(61), Recipe(), first) == first
    grown = allocate(crowd(120), Recipe(), first)
    assert grown.pairs[: len(first.pairs)] == first.pairs and grown.thresholds == first.thresholds
    assert all(grown.members[name] == member for name, member in first.members.items())
    assert sum(member.split == "test" for member in grown.members.values()) == pytest.approx(36, abs=2)


def test_a_new_id_for_a_known_photo_keeps_its_split():
    first = allocate(crowd(40), Recipe(), Ledger())
    renamed = crowd(40)
    for subject in renamed.subjects:
        subject.id = f"x{999 - int(subject.id)}"
    members = allocate(renamed, Recipe(), first).members
    assert all(members[f"x{999 - int(name)}"].split == member.split for name, member in first.members.items())


def test_thresholds_are_calibrated_or_fall_back_to_londons():
    admitted = crowd(101)
    limit = calibrate("sface", admitted, 0.001)
    scores = np.array(
        [
            admitted.embeddings[f"{a}enrolment"]["sface"] @ admitted.embeddings[f"{b}probe"]["sface"]
            for a in range(101)
            for b in range(101)
            if a != b
        ]
    )
    assert (limit.source, limit.comparisons, limit.accepts(scores - 1e-6).sum()) == ("calibrated", 10_100, 10)
    assert (calibrate("dlib", crowd(20), 0.001).source, calibrate("dlib", crowd(20), 0.001).value) == ("london", 0.5085)


def test_a_pairs_file(tmp_path):
    admitted, path = crowd(6), tmp_path / "pairs.csv"
    path.write_text("Subject A;Subject B\n001;002\n\n002;001\n002;003\n")
    ledger = allocate(admitted, Recipe(), Ledger(), read_pairs(path, admitted.subjects, Ledger()))
    assert [pair.subjects for pair in ledger.pairs] == [("001", "002"), ("002", "003")]
    assert len({ledger.members[name].split for name in ("001", "002", "003")}) == 1
    path.write_text("subject_a,subject_b\n1,2\n")
    with pytest.raises(MorphsetError, match="row 2: the subjects table has no subject '1'; it has '001'"):
        read_pairs(path, admitted.subjects, Ledger())
