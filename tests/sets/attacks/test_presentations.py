from collections import Counter

import pytest

from morphset import MorphsetError
from morphset.sets.open import open_set
from tests.attack_tables import surf_rows
from tests.evaluation.made_up import command
from tests.helpers import read_rows, write_rows


def source_of(rows, tmp_path):
    return open_set(write_rows(tmp_path / "table.csv", rows))


@pytest.fixture(scope="module")
def surf(tmp_path_factory):
    return source_of(surf_rows(), tmp_path_factory.mktemp("surf"))


def people_in(trials):
    return {name for trial in trials for name in trial.people}


def test_a_thousand_people_give_the_splits_of_casia_surf_table_2(tmp_path):
    source = source_of(surf_rows(1000), tmp_path)
    splits = [people_in(source.trials("casia-surf-rgb", split)) for split in ("train", "dev", "test")]
    assert [len(people) for people in splits] == [300, 100, 600]
    assert len(set().union(*splits)) == 1000
    videos = Counter(person for trial in source.images() for person in trial.people)
    assert [sum(videos[person] for person in people) for people in splits] == [6300, 2100, 12600]


@pytest.mark.parametrize(("split", "attacks"), [("train", "456"), ("dev", "123"), ("test", "123")])
def test_casia_surf_tests_on_other_attacks_than_it_trains_on(surf, split, attacks):
    species = {trial.species for trial in surf.trials("casia-surf", split)}
    assert species == {"", *(f"attack {number}" for number in attacks)}


def test_a_tables_own_splits_and_unseen_species_are_kept(tmp_path):
    rows = [("path", "label", "species", "split")]
    for split, species in (("Training", "clay"), ("Testing", "wax")):
        rows += [(f"{split}/1.png", "live", "", split), (f"{split}/2.png", "spoof", species, split)]
    source = source_of(rows, tmp_path)
    assert [trial.image for trial in source.trials("casia-surf", "test")] == ["Testing/1.png", "Testing/2.png"]


def test_one_species_can_be_held_out(surf):
    name = "pad-unseen-species-attack-2"
    assert {trial.species for trial in surf.trials(name, "test")} == {"", "attack 2"}
    assert "attack 2" not in {trial.species for trial in surf.trials(name, "train")}
    assert people_in(surf.trials(name, "train")).isdisjoint(people_in(surf.trials(name, "test")))


def test_a_cross_modal_protocol_trains_on_one_modality_and_tests_on_another(surf):
    assert all("/color/" in trial.image for trial in surf.trials("casia-surf-rgb-to-ir", "train"))
    assert all("/ir/" in trial.image for trial in surf.trials("casia-surf-rgb-to-ir", "test"))
    assert all("/color/" in trial.image for trial in surf.training_pool("casia-surf-rgb-to-ir"))


def test_the_paths_say_which_images_are_one_presentation(surf):
    trials = surf.trials("pad-multimodal", "all")
    assert len(trials) == 20 * 7
    assert trials[0].paths == ["p0/0/color/1.png", "p0/0/depth/1.png", "p0/0/ir/1.png"]
    assert surf.trials("pad-depth-and-ir", "all")[0].paths == trials[0].paths[1:]


def test_a_sample_column_says_it_where_the_paths_do_not(tmp_path):
    rows = [(f"{n}.png", "live" if n < 4 else "spoof", ["rgb", "ir"][n % 2], f"s{n // 2}") for n in range(8)]
    unlinked = source_of([("path", "label", "modality"), *(row[:3] for row in rows)], tmp_path)
    assert "pad-fusion" not in unlinked.protocols
    assert "add a column sample" in " ".join(unlinked.reading)
    linked = source_of([("path", "label", "modality", "sample"), *rows], tmp_path)
    last = linked.trials("pad-multimodal", "all")[-1]
    assert (last.task, last.paths) == ("s3", ["6.png", "7.png"])


def test_an_incomplete_presentation_is_left_out_and_named(tmp_path):
    source = source_of(surf_rows(3)[:-1], tmp_path)
    assert len(source.trials("pad-multimodal", "all")) == 3 * 7 - 1
    assert "leave out 2 images" in " ".join(source.reading)


def test_the_lists_are_written_without_any_image(tmp_path):
    table = write_rows(tmp_path / "table.csv", surf_rows())
    command("protocols", table, "-o", tmp_path / "lists")
    rows = read_rows(tmp_path / "lists/casia-surf-multimodal/train.csv")
    assert list(rows[0]) == ["task", "image", "image_2", "image_3", "label", "species", "subjects"]
    assert Counter(row["label"] for row in rows) == {"bona_fide": 6, "attack": 18}


def test_splits_that_share_a_person_are_not_written(tmp_path):
    rows = [("path", "label", "subject", "split"), ("a.png", "live", "1", "train"), ("b.png", "spoof", "1", "test")]
    with pytest.raises(MorphsetError, match="in several splits: 1"):
        command("protocols", write_rows(tmp_path / "table.csv", rows), "-o", tmp_path / "lists")


def test_an_unknown_protocol_lists_the_tables(surf):
    with pytest.raises(MorphsetError, match="did you mean 'casia-surf'"):
        surf.resolve("casia-serf", "")
