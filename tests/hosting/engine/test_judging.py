"""Entries of every kind, well-behaved and not, in the real sandbox."""

import shutil

import numpy as np
import pytest
from onnx import TensorProto, helper

import morphset
from morphset.hosting.engine.benchmarks import add_benchmarks, open_benchmark
from morphset.hosting.engine.client import LeaseLost
from morphset.support.errors import MorphsetError
from tests.helpers import save, write_rows
from tests.hosting.helpers import OLD_HOST, held_benchmark, new_engine, outcome_of, zipped


def program(script):
    return zipped({"run": f"#!/bin/sh\n{script}\n"})


def on_sealed_images(held, script):
    """Shell code that runs `script` only on the release's images, which it knows by their sizes."""
    sizes = {file.stat().st_size for file in (held.release / "images").iterdir()}
    return f"case $(wc -c < $1) in {'|'.join(map(str, sizes))}) {script};; esac"


def test_the_log_has_both_outputs_of_the_trial_run_and_nothing_from_sealed_images(smad):
    told = []
    script = f"echo to-output; echo to-errors >&2; {on_sealed_images(smad, 'echo SMUGGLED; echo SMUGGLED >&2')}"
    outcome = outcome_of(program(f"{script}; wc -c < $1"), smad, tell=told.append)
    assert outcome.log.count("to-output") == outcome.log.count("to-errors") == 3
    assert "SMUGGLED" not in outcome.model_dump_json()
    assert {progress.log for progress in told if progress.stage == "running"} == {outcome.log}
    assert sum(outcome.totals.histogram.morph) == smad.offer.morphs


def test_failing_on_all_sealed_images_uses_quota_and_its_cause_does_not_come_back(smad):
    outcome = outcome_of(program(on_sealed_images(smad, "echo SMUGGLED >&2; exit 1") + "; echo 0"), smad)
    assert f"failed on all {smad.offer.morphs + smad.offer.bona_fide} tasks" in outcome.reason
    assert outcome.met_sealed_data
    assert "SMUGGLED" not in outcome.model_dump_json()


def test_an_entry_finds_no_secret_and_keeps_nothing(smad, small_host):
    """The same test finds a path that is there, so it does not pass merely because the script is wrong."""

    def looking_for(*paths):
        search = f"for path in {' '.join(map(str, paths))}; do [ -e $path ] && exit 1; done"
        return outcome_of(program(f"{search}; touch /tmp/mark || exit 2; touch mark 2>&1; wc -c < $1"), smad)

    assert looking_for(smad.key, smad.release, small_host, "/tmp/mark", "mark").totals.failures.total == 0
    assert "exit status 1" in looking_for(smad.key, "run").reason


REMEMBERING = """
import os, random
LOADED_AS = random.random()
seen = []

def score(image):
    print("loaded as", LOADED_AS)
    assert not seen and not os.path.exists("/tmp/mark"), "it remembers"
    seen.append(image)
    open("/tmp/mark", "w").close()
    return float(image.mean())
"""


def test_a_python_function_is_loaded_once_and_still_remembers_nothing(smad):
    outcome = outcome_of(zipped({"detector.py": REMEMBERING}), smad)
    loads = [line for line in outcome.log.splitlines() if line.startswith("loaded as")]
    assert (len(loads), len(set(loads))) == (3, 1)
    assert outcome.totals.failures.total == 0


def test_a_run_that_was_stopped_goes_on_where_it_was_and_gives_the_same_result(smad, tmp_path):
    def stop_half_way(progress):
        if progress.percent >= 50:
            raise LeaseLost

    entry = program("wc -c < $1")
    with pytest.raises(LeaseLost):
        outcome_of(entry, smad, tell=stop_half_way, resume=tmp_path / "outcomes")
    told = []
    resumed = outcome_of(entry, smad, tell=told.append, resume=tmp_path / "outcomes")
    assert min(progress.percent for progress in told if progress.stage == "running") >= 50
    assert resumed.totals.rates == outcome_of(entry, smad).totals.rates


@pytest.mark.parametrize(
    ("content", "limits", "reason"),
    [
        (program("sleep 60"), {"seconds": 0.3}, "no answer in 0.3 s"),
        (program("for n in $(seq 12); do sleep 60 & done; wait"), {}, "more than 8 processes"),
        (program("(head -c 150M /dev/zero; sleep 60) | tail"), {"memory_mb": 64}, "more than 64 MB of memory"),
        (program("head -c 70M /dev/zero > /tmp/big"), {}, "No space left"),
        (program("echo morph"), {}, "does not end in a number"),
        (program("kill -SEGV $$"), {}, "segmentation fault"),
        (zipped({"run": "#!/Users/me/miniconda3/bin/python\n"}), {}, "names /Users/me/miniconda3/bin/python, which is"),
        (zipped({"run": "#!/usr/bin/env no-such-language\n"}), {}, "names no-such-language, which is not"),
        (zipped({"run": b"MZ\x90\0"}), {}, "a program for Windows"),
        (zipped({"detector.py": "import no_such_package"}), {}, "no_such_package"),
        (zipped({"big": bytes(2 << 20)}), {}, "over the limit of 1 MB"),
        (zipped({"../run": ""}), {}, "leads out"),
        (zipped({"run": "x", "run/x": ""}), {}, "cannot be unpacked"),
        (b"PK cut short", {}, "not a zip or tar archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_entry_is_rejected_with_the_reason(smad, content, limits, reason):
    outcome = outcome_of(content, smad, **limits)
    assert reason in outcome.reason
    assert not outcome.met_sealed_data


@pytest.mark.parametrize("first_line", ["", "#!/opt/homebrew/bin/bash\n"])
def test_a_script_for_bash_is_run_by_bash(smad, first_line):
    script = f"{first_line}sizes=($(wc -c < $1)); echo ${{sizes[0]}}"
    assert outcome_of(zipped({"run.sh": script}), smad).totals.failures.total == 0


def network(opset=17, inputs=("image",), **metadata):
    images = [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, 3, 64, 64]) for name in inputs]
    score = helper.make_tensor_value_info("score", TensorProto.FLOAT, None)
    nodes = [helper.make_node("Sum", inputs, ["sum"]), helper.make_node("ReduceMean", ["sum"], ["score"])]
    graph = helper.make_graph(nodes, "mean", images, [score])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=8)
    helper.set_model_props(model, metadata)
    return model.SerializeToString()


def test_an_onnx_file_that_asks_for_the_face_is_given_it(smad):
    """The whole image has its light background, so the mean of its pixels is another."""
    logs = [outcome_of(network(morphset=f'{{"crop": "{crop}"}}'), smad, "onnx").log for crop in ("face", "whole")]
    face, whole = ([line.split(",")[0] for line in log.splitlines() if line.startswith("Score")] for log in logs)
    assert len(face) == 3
    assert set(face).isdisjoint(whole)


@pytest.mark.parametrize(
    ("content", "reason"),
    [(network(opset=99), "opset 99"), (network(inputs=("image", "probe")), "probe"), (b"text", "not an ONNX model")],
    ids=["opset", "probe", "text"],
)
def test_a_faulty_onnx_file_is_rejected_without_the_engine_parsing_it(smad, content, reason, monkeypatch):
    monkeypatch.delattr("morphset.detectors.kinds.programs.read_model")
    outcome = outcome_of(content, smad, "onnx")
    assert reason in outcome.reason
    assert "/tmp" not in outcome.reason


@pytest.fixture
def public(tmp_path):
    release = shutil.copytree(OLD_HOST / "release", tmp_path / "release")
    description = release / "release.json"
    description.write_text(description.read_text().replace('"hosted": true', '"hosted": false'))
    add_benchmarks(new_engine(tmp_path), release, OLD_HOST / "release.key", ["smad-digital"])
    return held_benchmark(tmp_path, "smad-digital")


def score_file(held, header, morph, bona_fide):
    rows = [f"{task.task},{morph if task.is_attack else bona_fide}" for task in open_benchmark(held).tasks]
    return "\n".join([header, *rows]).encode()


@pytest.mark.parametrize(("morph", "eer"), [(0.9, 0), (0.1, 1)])
def test_a_score_file_is_scored_as_it_is_whatever_the_labels_say(public, morph, eer):
    outcome = outcome_of(score_file(public, "task,morph_score", morph, 1 - morph), public, "scores")
    assert outcome.totals.rates["eer"].value == eer


def test_an_incomplete_score_file_is_rejected_without_paths_or_options(public):
    reason = outcome_of(score_file(public, "task,score", 0.9, 0.1).rpartition(b"\n")[0], public, "scores").reason
    assert "1 missing score" in reason
    assert [text for text in ("/tmp", "--", "=") if text in reason] == []


def test_scores_on_livdets_scale_get_the_rates_that_evaluate_gives(tmp_path):
    rows = [("path", "label", "subject", "species", "split")]
    for number in range(24):
        save(np.random.default_rng(number).integers(0, 255, (64, 64, 3), np.uint8), tmp_path / f"{number}.png")
        rows.append((f"{number}.png", ("live", "spoof")[number % 2], f"p{number}", ("", "latex")[number % 2], "test"))
    morphset.seal(write_rows(tmp_path / "set.csv", rows), tmp_path / "release", tmp_path / "key", protocols="livdet")
    add_benchmarks(new_engine(tmp_path), tmp_path / "release", tmp_path / "key", ["livdet"])
    held = held_benchmark(tmp_path, "livdet")
    scores = tmp_path / "scores.csv"
    scores.write_bytes(score_file(held, "task,score", 10, 90))
    (expected,) = morphset.evaluate(held.release, key=held.key, scores=[scores])["livdet"].detectors
    assert outcome_of(scores.read_bytes(), held, "scores").totals.rates["eer"].value == expected.rates["eer"].value == 0


def test_a_hosted_release_takes_no_score_file(smad):
    assert "not public" in outcome_of(score_file(smad, "task,score", 0.9, 0.1), smad, "scores").reason


def test_the_site_cannot_name_a_baseline_of_its_own(smad):
    with pytest.raises(MorphsetError, match="was not added here"):
        outcome_of(b"", smad, "baseline", baseline="prnu")


def test_a_baseline_does_not_learn_from_the_people_of_the_test(sealed, tmp_path):
    """This table calls the test's own images its training split."""
    test = morphset.open_set(sealed.dataset)
    rows = [(test.file(one.image), one.label, "train") for one in test.trials("smad-digital", "test")]
    table = write_rows(tmp_path / "train.csv", [("path", "label", "split"), *rows])
    with pytest.raises(MorphsetError, match=r"shares .* with the test"):
        add_benchmarks(
            new_engine(tmp_path), sealed.release, sealed.key, ["smad-digital"], baselines=["prnu"], train=table
        )


def test_a_damaged_release_is_not_the_entrys_failure(smad, tmp_path):
    release = shutil.copytree(smad.release, tmp_path / "release")
    next((release / "images").iterdir()).write_bytes(b"")
    with pytest.raises(MorphsetError, match="does not verify"):
        outcome_of(program("echo 0"), smad.model_copy(update={"release": release}))
