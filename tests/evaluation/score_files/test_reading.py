from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from morphset.evaluation.score_files.matching import GivenFile, match_files
from morphset.evaluation.score_files.reading import read_scores
from morphset.manifests.inputs.columns import Columns
from morphset.sets.benchmark import Benchmark
from morphset.sets.trial import Trial
from morphset.support.errors import MorphsetError
from tests.evaluation.made_up import made_up, noisy, write_scores
from tests.helpers import write_rows

SMAD, DMAD = made_up(people=8), made_up(people=8, probes=2)


def clean(benchmark):
    return noisy(benchmark, 1).values.round(3)


def written(folder, header, line, benchmark=SMAD):
    lines = []
    for number, (task, score) in enumerate(zip(benchmark.tasks, clean(benchmark), strict=True)):
        cells = {
            "n": number,
            "t": task,
            "windows": "C:\\data\\" + Path(task.image).name.upper(),
            "score": score,
            "comma": str(score).replace(".", ","),
            "low": round(1 - score, 3),
            "truth": int(task.is_attack),
            "called": int(score >= 0.3),
            "odd": number % 2,
        }
        lines.append(line.format(**cells))
    (folder / "s.txt").write_text("\n".join([header, *lines[::-1]]).lstrip() + "\n", encoding="utf-8")
    return folder / "s.txt"


FORMS = {
    "csv": ("task,score", "{t.task},{score}"),
    "european": ("Results\n\nImage;Score", "{t.image};{comma}"),
    "european without header": ("", "{t.image};{comma}"),
    "no header": ("", "{t.task},{score}"),
    "spaces": ("", "{t.task}   {score} "),
    "windows paths": ("file\tmorph_score", "{windows}\t{score}"),
    "numbered rows": ("id,image,score", "{n},{t.image},{score}"),
    "with the truth": ("image,is_morph,score", "{t.image},{truth},{score}"),
    "with labels": ("image,label,score", "{t.image},{t.label},{score}"),
    "a log with the truth": ("image isMorph score returnCode", "{t.image} {truth} {score} 0"),
    "bob, four columns": ("# from bob", "7 {truth} {t.image} {score}"),
    "bob, five columns": ("", "7 model {t.label} {t.image} {score}"),
    "bob, csv": ("claimed_id,test_label,is_bonafide,score", "7,{t.image},True,{score}"),
}


@pytest.mark.parametrize(("header", "line"), FORMS.values(), ids=FORMS)
def test_each_form_gives_the_clean_scores_and_no_decisions(header, line, tmp_path):
    scores = read_scores(written(tmp_path, header, line), SMAD)
    assert np.array_equal(scores.values, clean(SMAD))
    assert scores.decisions is None


@pytest.mark.parametrize(
    ("header", "line", "benchmark"),
    [
        ("image isMorph score returnCode", "/data/{t.image} {called} {score} 0", SMAD),
        ("", "/data/{t.image} {called} {score} 0", SMAD),
        ("image,is_morph,score", "{t.image},{called},{score}", SMAD),
        ("image probeImage isMorph score returnCode", "{t.image} {t.probe} {called} {score} 0", DMAD),
        ("", "{t.image} {t.probe} {called} {score} 0", DMAD),
    ],
)
def test_a_detectors_own_decisions_are_kept(header, line, benchmark, tmp_path):
    scores = read_scores(written(tmp_path, header, line, benchmark), benchmark)
    assert np.array_equal(scores.values, clean(benchmark))
    assert np.array_equal(scores.decisions, clean(benchmark) >= 0.3)


def test_a_return_code_marks_a_failure(tmp_path):
    scores = read_scores(written(tmp_path, "task,score,return_code", "{t.task},{score},{odd}"), SMAD)
    assert np.isnan(scores.values).tolist() == [number % 2 == 1 for number in range(len(SMAD.tasks))]


STOPS = {
    "smdd": ("image_path,label,prediction_score", "{t.image},{t.label},{low}", "high_is_bona_fide=True"),
    "bob, reversed": ("", "7 7 {t.image} {low}", "bob's four-column.*high_is_bona_fide=True"),
    "bob, two columns": ("", "-1 {score}", "bob's two-column"),
    "two values": ("image,prediction,confidence", "{t.image},{called},{score}", "two values.*score=confidence"),
    "only decisions": ("image,prediction", "{t.image},{called}", "two values.*columns=.score=prediction"),
    "only labels": ("", "{t.image} {truth}", "two values.*columns=.task=1,score=2"),
    "two scores": ("image,morph_score,live_score", "{t.image},{score},{low}", "columns=.score=morph_score"),
    "unclear column": ("image,is_morph,score", "{t.image},{odd},{score}", "columns=.decision=is_morph"),
    "other headers": ("picture,p", "{t.image},{score}", "Found: picture, p.*columns"),
    "unclosed quote": ("task,score", '"{t.task},{score}', "quotation mark"),
    "unclosed quote, no header": ("b0,0.5", '"{t.task},{score}', "quotation mark|header"),
}


@pytest.mark.parametrize(("header", "line", "message"), STOPS.values(), ids=STOPS)
def test_a_doubtful_file_stops_and_names_the_way_out(header, line, message, tmp_path):
    with pytest.raises(MorphsetError, match=message):
        read_scores(written(tmp_path, header, line), SMAD, lenient=True)


@pytest.mark.parametrize(
    ("header", "options"),
    [("image,prediction_score", {"high_means": "bona_fide"}), ("image,bona_fide_score", {})],
)
def test_the_direction_comes_from_the_option_or_the_header(header, options, tmp_path):
    scores = read_scores(written(tmp_path, header, "{t.image},{low}"), SMAD, **options)
    assert np.allclose(1 + scores.values, clean(SMAD))


def test_saved_scores_keep_their_direction(tmp_path):
    scores = noisy(SMAD, -1).meaning("bona_fide")
    (tmp_path / "s.csv").write_text(scores.as_csv(SMAD), encoding="utf-8")
    assert np.array_equal(read_scores(tmp_path / "s.csv", SMAD).values, scores.values)


@pytest.mark.parametrize(("header", "columns"), [("picture,x,p", "task=picture,score=p"), ("", "task=1,score=3")])
def test_columns_can_be_named(header, columns, tmp_path):
    path = written(tmp_path, header, "{t.image},{truth},{score}")
    assert np.array_equal(read_scores(path, SMAD, columns=columns).values, clean(SMAD))


@pytest.fixture
def faulty(tmp_path):
    rest = "".join(f"{task.task},0.5\n" for task in SMAD.tasks[2:])
    (tmp_path / "s.csv").write_text(f"task,score\n{SMAD.tasks[1].task},nan\nstranger,1\n{rest}", encoding="utf-8")
    return tmp_path / "s.csv"


def test_bad_scores_are_named(faulty):
    with pytest.raises(MorphsetError, match=r"unknown scores: stranger \(row 3\).*NaN.*m0landmark3.*missing.*: b0"):
        read_scores(faulty, SMAD)


def test_lenient_counts_bad_scores_as_failures(faulty):
    scores = read_scores(faulty, SMAD, lenient=True)
    assert np.isnan(scores.values).sum() == 2
    assert len(scores.remarks) == 3


def test_lenient_does_not_excuse_a_duplicate(faulty):
    faulty.write_text(faulty.read_text(encoding="utf-8") + "b2,0.7\n", encoding="utf-8")
    with pytest.raises(MorphsetError, match="duplicate scores: b2"):
        read_scores(faulty, SMAD, lenient=True)


def foreign(*paths):
    trials = [Trial(path, path, label="morph" if "morph" in path else "bona_fide") for path in paths]
    return Benchmark(Path("/nowhere"), "smad", "all", trials)


def test_folders_tell_files_of_one_name_apart(tmp_path):
    benchmark = foreign("set/morph_a/1.png", "set/morph_b/1.png", "set/real/1.png")
    (tmp_path / "s.csv").write_text("image,score\n/x/set/real/1.png,1\nmorph_b\\1.png,2\n./set/morph_a/1.png,3\n")
    assert read_scores(tmp_path / "s.csv", benchmark).values.tolist() == [3, 2, 1]


def test_a_name_that_fits_several_files_is_refused(tmp_path):
    (tmp_path / "s.csv").write_text("image,score\n1.png,0.5\n")
    with pytest.raises(MorphsetError, match="ambiguous"):
        read_scores(tmp_path / "s.csv", foreign("morph/1.png", "real/1.png"), lenient=True)


def names_by_protocol(paths, benchmarks):
    matched = match_files([GivenFile(path) for path in paths], benchmarks, Columns())
    return [[scores.detector for scores in found] for found in matched.scores], matched.refused


def test_files_of_one_name_get_their_folders(tmp_path):
    paths = [write_scores(tmp_path / folder / "scores.csv", SMAD, clean(SMAD)) for folder in ("ours", "theirs")]
    assert names_by_protocol(paths, [SMAD]) == ([["ours/scores", "theirs/scores"]], {})


def test_each_file_goes_to_the_protocols_that_it_holds(tmp_path):
    """The second protocol shares the bona fide tasks of the first."""
    other = SMAD.with_tasks(
        replace(t, task=f"raw{t.task}", image=f"raw{t.task}.png") if t.is_attack else t for t in SMAD.tasks
    )
    both = SMAD.with_tasks(SMAD.tasks + DMAD.tasks)
    paths = [write_scores(tmp_path / f"{name}.csv", own, clean(own)) for name, own in (("one", SMAD), ("two", both))]
    assert names_by_protocol(paths, [SMAD, other, DMAD]) == ([["one", "two"], [], ["two"]], {})


def test_a_protocol_with_a_row_missing_is_not_passed_over(tmp_path):
    short = SMAD.with_tasks(SMAD.tasks + DMAD.tasks[1:])
    _, refused = names_by_protocol([write_scores(tmp_path / "s.csv", short, clean(short))], [SMAD, DMAD])
    assert "1 missing scores" in str(refused[str(tmp_path / "s.csv")])


def presentations(modalities):
    """Six tasks with an image in each modality."""
    images = [[f"val/{number}-{modality}.jpg" for modality in modalities] for number in range(6)]
    trials = [
        Trial(str(number), first, label=("bona_fide", "attack")[number % 2], more_images=tuple(more))
        for number, (first, *more) in enumerate(images)
    ]
    return Benchmark(Path("/nowhere"), "pad-multimodal", "all", trials), images


@pytest.mark.parametrize("modalities", ["cd", "cdi", "cdit", "cdits"])
@pytest.mark.parametrize("has_header", [False, True])
@pytest.mark.parametrize("step", [1, -1])
def test_a_row_may_name_every_image_of_its_task(modalities, has_header, step, tmp_path):
    benchmark, images = presentations(modalities)
    rows = [[*paths[::step], number / 10] for number, paths in enumerate(images)]
    path = write_rows(tmp_path / "s.csv", [[*modalities, "score"]] * has_header + rows)
    assert read_scores(path, benchmark).values.tolist() == [0, 0.1, 0.2, 0.3, 0.4, 0.5]


@pytest.mark.parametrize("modalities", ["cd", "cdi"])
def test_a_row_with_the_images_of_two_tasks_is_refused(modalities, tmp_path):
    benchmark, images = presentations(modalities)
    images[0][-1], images[1][-1] = images[1][-1], images[0][-1]
    path = write_rows(tmp_path / "s.csv", [[*paths, number / 10] for number, paths in enumerate(images)])
    with pytest.raises(MorphsetError, match="2 contradictory scores: row 1 names val/0-c"):
        read_scores(path, benchmark, lenient=True)


@pytest.mark.parametrize("column", ["image", "probe"])
def test_a_task_must_agree_with_its_image_and_its_probe(column, tmp_path):
    rows = [
        (task.task, getattr(DMAD.tasks[0], column), score) for task, score in zip(DMAD.tasks, clean(DMAD), strict=True)
    ]
    with pytest.raises(MorphsetError, match="contradictory"):
        read_scores(write_rows(tmp_path / "s.csv", [("task", column, "score"), *rows]), DMAD)


@pytest.mark.parametrize("line", ["{t.image},{truth},{low}", "{t.image},{odd},{score}"])
def test_a_file_for_a_sealed_release_is_read_without_its_answers(line, tmp_path):
    sealed = replace(SMAD, sealed="public")
    scores = read_scores(written(tmp_path, "image,is_morph,prediction_score", line), sealed)
    assert (scores.decisions, scores.remarks) == (None, [])
