"""Entries of every kind, well-behaved and not, in the real sandbox."""

import shutil

import pytest
from onnx import TensorProto, helper

from morphset.hosting.engine.benchmarks import add_benchmarks, open_benchmark
from morphset.hosting.engine.judging import judge
from morphset.hosting.folders import EngineSettings, read_settings, write_settings
from morphset.hosting.messages import Job
from morphset.support.errors import MorphsetError
from tests.hosting.helpers import zipped

# It takes the options, and reads and writes the files, as NIST's validate_morph does.
STAND_IN_DRIVER = """#!/bin/sh
[ "$1" = detectUnknownMorphWithProbeImg ] || exit 2
shift
while getopts c:o:h:i:t: option; do eval "option_$option=$OPTARG"; done
read image probe < "$option_i"
[ -d "$option_c" ] && [ "$(head -c 2 $image)$(head -c 2 $probe)" = P6P6 ] || exit 1
echo "image probeImage isMorph score returnCode" > "$option_o/$option_h.log.0"
echo "$image $probe 0 0.25 $(cat lib/code)" >> "$option_o/$option_h.log.0"
"""


@pytest.fixture(scope="module")
def engine(sealed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("host") / "engine"
    write_settings(folder, EngineSettings(site="http://127.0.0.1:1", token="token"))
    add_benchmarks(folder, sealed.release, sealed.key, ["smad-digital", "dmad-digital"])
    return folder


@pytest.fixture(scope="module")
def smad(engine):
    return read_settings(engine, EngineSettings).benchmarks[0]


@pytest.fixture(scope="module")
def public(smad):
    return smad.model_copy(update={"offer": smad.offer.model_copy(update={"hosted": False})})


@pytest.fixture
def outcome_of(smad, tmp_path):
    def run(content, kind="archive", held=smad, tell=lambda progress: None, **changes):
        fields = {"seconds": 60, "memory_mb": 2000, "processes": 8, "disk_mb": 64, "unpacked_mb": 1} | changes
        job = Job(lease="0" * 32, heartbeat_seconds=1, benchmark="", kind=kind, size=0, sha256="", **fields)
        (tmp_path / "upload").write_bytes(content)
        return judge(job, tmp_path / "upload", held, [held.release, held.key], tell)

    return run


def program(script):
    return zipped({"run": f"#!/bin/sh\n{script}\n"})


def test_nothing_that_an_entry_prints_on_sealed_images_comes_back(outcome_of, smad):
    told = []
    outcome = outcome_of(program('echo "saw $(md5sum < $1)" >&2; wc -c < $1'), tell=told.append)
    assert outcome.log.count("saw ") == 3
    assert {progress.log for progress in told} == {outcome.log}
    assert sum(outcome.totals.histogram.morph) == smad.offer.morphs


def test_why_an_entry_fails_on_sealed_images_does_not_come_back(outcome_of, smad):
    sizes = {file.stat().st_size for file in (smad.release / "images").iterdir()}
    script = f"case $(wc -c < $1) in {'|'.join(map(str, sizes))}) echo SMUGGLED >&2; exit 1;; esac; echo 0"
    outcome = outcome_of(program(script))
    assert f"failed on all {smad.offer.morphs + smad.offer.bona_fide} tasks" in outcome.reason
    assert "SMUGGLED" not in outcome.model_dump_json()


def test_an_entry_finds_no_secret_and_keeps_nothing(outcome_of, sealed, engine):
    paths = f"{sealed.key} {sealed.release} {sealed.dataset} {engine} /tmp/mark"
    script = f"for path in {paths}; do [ -e $path ] && exit 1; done; touch /tmp/mark; touch mark || echo 1"
    assert outcome_of(program(script)).totals.failures.total == 0


def test_a_folder_packed_on_windows_runs(outcome_of):
    assert outcome_of(zipped({"my entry/run": "#!/bin/sh\r\necho 0.5\r\n"})).totals.failures.total == 0


@pytest.mark.parametrize(
    ("content", "limits", "reason"),
    [
        (program("sleep 60"), {"seconds": 0.3}, "no answer in 0.3 s"),
        (program("for n in $(seq 12); do sleep 60 & done; wait"), {}, "more than 8 processes"),
        (program("(head -c 150M /dev/zero; sleep 60) | tail"), {"memory_mb": 64}, "more than 64 MB of memory"),
        (program("head -c 70M /dev/zero > /tmp/big"), {}, "No space left"),
        (program("echo morph"), {}, "does not end in a number"),
        (zipped({"big": bytes(2 << 20)}), {}, "over the limit of 1 MB"),
        (zipped({"../run": ""}), {}, "leads out"),
        (zipped({"main.py": ""}), {}, "needs one of these at its top: run"),
        (zipped({"run": "x", "run/x": ""}), {}, "cannot be unpacked"),
        (b"PK cut short", {}, "not a zip or tar archive"),
        (zipped({"bin/validate_morph": "#!/bin/sh\nexit 2"}), {}, "does not implement detectNonScannedMorph or"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_entry_is_rejected_with_the_reason(outcome_of, content, limits, reason):
    assert reason in outcome_of(content, **limits).reason


@pytest.fixture
def dmad(engine):
    return read_settings(engine, EngineSettings).benchmarks[1]


def test_nists_driver_is_given_its_list_and_its_log_is_read(outcome_of, dmad):
    outcome = outcome_of(zipped({"bin/validate_morph": STAND_IN_DRIVER, "lib/code": "0"}), held=dmad)
    assert "Score 0.25" in outcome.log
    assert outcome.totals.failures.total == 0


def test_a_return_code_in_nists_log_is_a_failure(outcome_of, dmad):
    outcome = outcome_of(zipped({"bin/validate_morph": STAND_IN_DRIVER, "lib/code": "8"}), held=dmad)
    assert "return code is 8" in outcome.reason


def test_an_onnx_file_that_asks_for_the_face_is_scored(outcome_of):
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, 64, 64])
    score = helper.make_tensor_value_info("score", TensorProto.FLOAT, None)
    graph = helper.make_graph([helper.make_node("ReduceMean", ["image"], ["score"])], "mean", [image], [score])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, {"morphset": '{"crop": "face"}'})
    totals = outcome_of(model.SerializeToString(), "onnx").totals
    assert totals.failures.total == 0
    assert len(totals.histogram.morph) > 1


def score_file(held, header, morph, bona_fide):
    rows = [f"{task.task},{morph if task.is_attack else bona_fide}" for task in open_benchmark(held).tasks]
    return "\n".join([header, *rows]).encode()


def test_a_score_file_is_scored_on_a_public_release(outcome_of, public):
    assert outcome_of(score_file(public, "task,score", 0.9, 0.1), "scores", public).totals.rates["eer"].value == 0


def test_a_score_file_is_never_rejected_for_what_the_labels_say(outcome_of, public):
    outcome = outcome_of(score_file(public, "task,morph_score", 0.1, 0.9), "scores", public)
    assert outcome.outcome == "scored"


def test_an_incomplete_score_file_is_rejected_without_paths_or_options(outcome_of, public, tmp_path):
    reason = outcome_of(score_file(public, "task,score", 0.9, 0.1).rpartition(b"\n")[0], "scores", public).reason
    assert "1 missing scores" in reason
    assert str(tmp_path) not in reason
    assert "--" not in reason


def test_a_hosted_release_takes_no_score_file(outcome_of):
    assert "not public" in outcome_of(b"task,score\nx,1", "scores").reason


def test_the_site_cannot_name_a_baseline_of_its_own(outcome_of):
    with pytest.raises(MorphsetError, match="was not added here"):
        outcome_of(b"", "baseline", baseline="/some/file")


def test_a_damaged_release_is_not_the_entrys_failure(outcome_of, smad, tmp_path):
    release = shutil.copytree(smad.release, tmp_path / "release")
    next((release / "images").iterdir()).write_bytes(b"")
    with pytest.raises(MorphsetError, match="does not verify"):
        outcome_of(program("echo 0"), held=smad.model_copy(update={"release": release}))


def test_a_benchmark_is_not_replaced_by_accident(engine, sealed):
    with pytest.raises(MorphsetError, match="--replace"):
        add_benchmarks(engine, sealed.release, sealed.key, ["smad-printscan"], name="smad-digital")


def test_a_key_may_not_lie_in_the_sites_folder(engine, sealed):
    (engine.parent / "site").mkdir()
    key = engine.parent / "site/release.key"
    shutil.copy(sealed.key, key)
    with pytest.raises(MorphsetError, match="must hold no key"):
        add_benchmarks(engine, sealed.release, key)
