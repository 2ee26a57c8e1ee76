"""Submissions for NIST's MORPH interface, in the real sandbox."""

import io
import shutil
import subprocess
import tarfile
from dataclasses import replace
from pathlib import Path

import pytest

from morphset.detectors.score import score
from morphset.faces.decode import read_image
from morphset.hosting.engine import nist
from morphset.hosting.engine.archives import entry_folder
from morphset.hosting.engine.benchmarks import open_benchmark
from tests.helpers import require
from tests.hosting.helpers import outcome_of, zipped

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


@pytest.fixture
def package(tmp_path):
    """As NIST's script packs it: ./config, ./lib, ./validation and ./doc, and no ./bin."""

    def packed(*options, version=2, offset="0.5"):
        folder = tmp_path / "package"
        for name in ("config", "lib", "validation", "doc"):
            (folder / name).mkdir(parents=True)
        (folder / "config/offset").write_text(offset)
        source = Path(__file__).with_name("morph_library.cpp")
        compiler = [require(shutil.which("g++"), "g++"), "-shared", "-fPIC", f"-DVERSION={version}", *options]
        subprocess.run([*compiler, source, "-o", folder / "lib/libfrvt_morph_test_000.so"], check=True)
        content = io.BytesIO()
        with tarfile.open(fileobj=content, mode="w:gz") as archive:
            for path in folder.iterdir():
                archive.add(path, f"./{path.name}")
        return content.getvalue()

    return packed


def test_on_mixed_media_a_library_without_the_unknown_medium_is_told_each_images_own(package, dmad, tmp_path):
    tasks = list({task.image: task for task in open_benchmark(dmad).tasks}.values())[:6]  # an image has one medium
    media = ["digital", "printscan", "field"] * 2
    both = open_benchmark(dmad).with_tasks(
        replace(task, attributes={"medium": (medium,)}) for task, medium in zip(tasks, media, strict=True)
    )
    (tmp_path / "upload").write_bytes(package())
    scores = score(nist.Submission(entry_folder(tmp_path / "upload", 1), both), both)
    last_pixels = [int(read_image(both.file(task.probe))[-1, -1, -1]) for task in tasks]
    expected = [0.5 + pixel + 1000 * (medium == "printscan") for pixel, medium in zip(last_pixels, media, strict=True)]
    assert scores.values.tolist() == expected


def test_a_library_with_gccs_older_strings_runs_on_single_images(package, smad):
    outcome = outcome_of(package("-D_GLIBCXX_USE_CXX11_ABI=0"), smad)
    assert outcome.totals.failures.total == 0


@pytest.mark.parametrize(
    ("changes", "reason"), [({"version": 5}, "as bin/validate_morph"), ({"offset": ""}, "has the return code 2")]
)
def test_a_library_that_cannot_be_used_is_rejected_with_the_reason(package, smad, changes, reason):
    assert reason in outcome_of(package(**changes), smad).reason


def test_nists_driver_is_given_its_list_and_its_log_is_read(dmad):
    outcome = outcome_of(zipped({"bin/validate_morph": STAND_IN_DRIVER, "lib/code": "0"}), dmad)
    assert "Score 0.25" in outcome.log
    assert outcome.totals.failures.total == 0


def test_a_return_code_in_nists_log_is_a_failure(dmad):
    outcome = outcome_of(zipped({"bin/validate_morph": STAND_IN_DRIVER, "lib/code": "8"}), dmad)
    assert "return code is 8" in outcome.reason


def test_a_driver_that_implements_nothing_is_rejected(smad):
    reason = outcome_of(zipped({"bin/validate_morph": "#!/bin/sh\nexit 2"}), smad).reason
    assert "does not implement detectNonScannedMorph or detectUnknownMorph" in reason
