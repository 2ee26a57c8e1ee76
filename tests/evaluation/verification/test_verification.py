from collections import Counter

import numpy as np
import pytest

from morphset import MorphsetError
from morphset.evaluation.verification.rates import Comparisons
from morphset.evaluation.verification.systems import System
from morphset.manifests.protocols.mask_matrix import GENUINE, IMPOSTOR, LOOKALIKE, MaskMatrix
from morphset.sets.attacks.disguises import mask_matrix
from morphset.sets.readers.disguises import DisguiseSet
from morphset.sets.trial import Trial
from tests.attack_tables import dfw_rows, evaluated
from tests.evaluation.made_up import command
from tests.helpers import read_rows, write_rows


@pytest.fixture
def table(tmp_path):
    return write_rows(tmp_path / "dfw.csv", dfw_rows())


def similarities(table, seed=0):
    """Symmetric. Genuine pairs score higher, and impersonators nearly as high."""
    codes = mask_matrix(DisguiseSet(table).images(), "overall").codes
    values = np.triu(np.random.default_rng(seed).normal(size=codes.shape) + np.array([0, 3, 0, 1.5])[codes], 1)
    return (values + values.T).round(4)


def pair_counts(matrix):
    return Counter(matrix.codes[matrix.pairs()].tolist())


@pytest.mark.parametrize(
    ("protocol", "genuine", "lookalikes", "impostors"),
    [("impersonation", 12, 96, 0), ("obfuscation", 60, 0, 1056), ("overall", 72, 96, 1056)],
)
def test_each_protocol_has_the_pairs_of_its_definition(table, protocol, genuine, lookalikes, impostors):
    counts = pair_counts(mask_matrix(DisguiseSet(table).images(), protocol))
    assert (counts[GENUINE], counts[LOOKALIKE], counts[IMPOSTOR]) == (genuine, lookalikes, impostors)


def test_the_images_of_dfw_table_3_give_the_pairs_of_table_8():
    """The paper does not say how its test images spread over the subjects. This spread is one that fits."""
    spread = [(5, 0, 5, 0), (37, 1, 1, 3), (50, 1, 1, 4), (2, 1, 4, 20), (49, 1, 4, 21), (147, 1, 6, 4), (310, 1, 6, 5)]
    images = []
    for count, validations, disguises, impersonators in spread:
        for _ in range(count):
            roles = ["normal"] + ["validation"] * validations + ["disguise"] * disguises
            subject = (str(len(images)),)
            images += [Trial("", "", species=role, people=subject) for role in roles + ["impersonator"] * impersonators]
    roles = Counter(image.species for image in images)
    assert roles == {"normal": 600, "validation": 595, "disguise": 3058, "impersonator": 3518}
    counts = pair_counts(mask_matrix(images, "overall"))
    assert counts[GENUINE] == 11_544 + 789 + 1_564
    assert counts[IMPOSTOR] + counts[LOOKALIKE] == 8_878_599 + 106_398 + 67_435


def test_roles_are_read_from_dfws_file_names(table, tmp_path):
    names_only = write_rows(tmp_path / "names.csv", [row[:1] for row in dfw_rows()])
    assert DisguiseSet(names_only).images() == DisguiseSet(table).images()


def test_roles_are_read_from_labels_and_species(table, tmp_path):
    labels = {"normal": ("bona fide", ""), "validation": ("bona fide", "")}
    rows = [(path, subject, *labels.get(role, ("attack", role))) for path, subject, role in dfw_rows()[1:]]
    attacks = write_rows(tmp_path / "attacks.csv", [("path", "subject", "label", "species"), *rows])
    expected = mask_matrix(DisguiseSet(table).images(), "overall").codes
    assert np.array_equal(mask_matrix(DisguiseSet(attacks).images(), "overall").codes, expected)


def test_gar_agrees_with_scikit_learn(table, tmp_path):
    from sklearn.metrics import roc_curve

    scores = similarities(table)
    np.save(tmp_path / "s.npy", scores)
    rates = evaluated(table, "--scores", tmp_path / "s.npy", "--protocol", "overall")["detectors"][0]["rates"]
    codes = np.triu(mask_matrix(DisguiseSet(table).images(), "overall").codes)
    far, gar, _ = roc_curve(codes[codes > 0] == GENUINE, scores[codes > 0], drop_intermediate=False)
    assert rates["gar_at_far_1"]["value"] == pytest.approx(gar[far <= 0.01].max())
    assert rates["gar_at_far_0.1"]["value"] == pytest.approx(gar[far <= 0.001].max())


def test_every_form_of_scores_gives_one_result_without_an_option(table, tmp_path):
    scores = similarities(table)
    paths = [row[0] for row in dfw_rows()[1:]]
    np.save(tmp_path / "array.npy", scores)
    np.savetxt(tmp_path / "bare.txt", scores)
    named = [(path, *row[::-1]) for path, row in zip(paths, scores.tolist(), strict=True)]
    write_rows(tmp_path / "named.csv", [("", *paths[::-1]), *named])
    pairs = [(paths[b], paths[a], -scores[a, b]) for a, b in zip(*np.triu_indices(len(paths), 1), strict=True)]
    write_rows(tmp_path / "pairs.csv", [("image_a", "image_b", "distance"), *pairs])
    files = ("array.npy", "bare.txt", "named.csv", "pairs.csv")
    results = evaluated(table, *(word for name in files for word in ("--scores", tmp_path / name)))["protocols"]
    assert [result["protocol"] for result in results] == ["impersonation", "obfuscation", "overall"]
    for result in results:
        assert [system["rates"] for system in result["detectors"]] == [result["detectors"][0]["rates"]] * len(files)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda scores: -scores, "high_is_bona_fide=False` if its scores are distances"),
        (lambda scores: scores[1:], "holds 71 x 72 numbers"),
        (lambda scores: np.where(scores > 3, np.nan, scores), "has no score for"),
    ],
)
def test_scores_that_do_not_fit_are_refused(table, spoil, cause, tmp_path):
    np.save(tmp_path / "s.npy", spoil(similarities(table)))
    with pytest.raises(MorphsetError, match=cause):
        evaluated(table, "--scores", tmp_path / "s.npy")


@pytest.mark.parametrize("in_order", [lambda paths: np.random.default_rng(0).permutation(len(paths)), np.argsort])
def test_a_bare_matrix_in_another_order_needs_its_list(in_order, tmp_path):
    header, *rows = dfw_rows()
    table = write_rows(tmp_path / "set.csv", [header, *rows[::-1]])
    paths = np.array([row[0] for row in rows[::-1]])
    order = in_order(paths)
    images = DisguiseSet(table).images()
    np.save(tmp_path / "s.npy", (mask_matrix(images, "overall").codes == GENUINE)[np.ix_(order, order)] + 0.0)
    (tmp_path / "order.txt").write_text("\r\n".join(paths[order]), encoding="utf-8-sig")
    arguments = (table, "--protocol", "overall", "--scores", tmp_path / "s.npy")
    with pytest.raises(MorphsetError, match="`order=`"):
        evaluated(*arguments)
    rates = evaluated(*arguments, "--order", tmp_path / "order.txt")["detectors"][0]["rates"]
    assert rates["gar_at_far_1"]["value"] == 1


@pytest.mark.parametrize("ending", ["_h_001\ufeff", "_H_001 ", "_h_001.jpg", "_h_001 (1)", "_h_001\u200e", "-h-one"])
def test_a_disguise_is_never_counted_as_normal(ending, tmp_path):
    for name in ("A/A", "B/B", "C/C", f"A/A{ending}", "B/B_I_001"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.jpg").touch()
    if ending == "-h-one":
        with pytest.raises(MorphsetError, match="all one person's normal image"):
            DisguiseSet(tmp_path)
    else:
        assert "3 normal, 0 validation, 1 disguise, 1 impersonator" in DisguiseSet(tmp_path).reading[-1]


def test_the_three_best_systems_sort_the_pairs_into_tiers():
    codes = np.array([[GENUINE] * 4 + [IMPOSTOR] * 50], np.uint8)
    comparisons = Comparisons("overall", MaskMatrix(["a"], [str(n) for n in range(54)], codes, [("a",)]))
    for name, right in {"worst": 0, "third": 1, "best": 3, "second": 2}.items():
        scores = np.zeros(codes.shape)
        scores[0, :right] = 1
        comparisons.add(System(name, scores, is_similarity=True))
    tiers = comparisons.result("test").tiers[0]
    assert tiers.systems == ["best", "second", "third"]
    assert tiers.genuine == {"easy": 1, "medium": 1, "hard": 2}
    assert tiers.impostor == {"easy": 50, "medium": 0, "hard": 0}
    assert comparisons.tier_matrix(0.01).codes[0, :5].tolist() == [1, 2, 3, 3, 1]


def test_the_mask_matrices_are_written(table, tmp_path):
    command("protocols", table, "-o", tmp_path / "lists")
    first = read_rows(tmp_path / "lists/impersonation/all.csv")[0]
    assert list(first.values())[:8] == ["First_Last0/First_Last0.png", "0", "1", "0", "0", "3", "3", "0"]


def test_a_datasets_verification_protocol_is_scored_by_its_matchers(dataset, tmp_path):
    command("evaluate", dataset.root, "--protocol", "verification", "--tables", tmp_path / "tables")
    assert list(read_rows(tmp_path / "tables/verification-rates.csv")[0])[1::3] == ["dlib", "sface"]
    tiers = read_rows(tmp_path / "tables/verification-tiers-at-far-1.csv")
    stored = read_rows(dataset.root / "protocols/verification/test.csv")
    assert [[cell == "0" for cell in row.values()] for row in tiers] == [
        [cell == "0" for cell in row.values()] for row in stored
    ]


def test_a_datasets_own_mask_takes_a_list_of_pairs(dataset, tmp_path):
    rows = [("image", "probe", "score")]
    for row in read_rows(dataset.root / "protocols/verification/test.csv"):
        image = row.pop("image")
        rows += [(image, probe, int(code in "14")) for probe, code in row.items() if code != "0"]
    (tmp_path / "out").symlink_to(dataset.root)
    result = evaluated(tmp_path / "out", "--protocol", "verification", "--scores", write_rows(tmp_path / "s.csv", rows))
    rates = result["detectors"][0]["rates"]
    assert [rates[f"{name}_at_far_1"]["value"] for name in ("gar", "lookalikes", "morphs")] == [1, 0, 1]
