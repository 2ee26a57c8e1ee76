"""What tests share that is not a fixture."""

import csv
import os
import shutil
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import morphset
from morphset.faces.decode import read_image
from morphset.pipelines.build.preparation import prepare
from morphset.pipelines.build.stages import run_chain
from morphset.pipelines.demo import SAMPLE
from morphset.pipelines.execution.runner import in_process
from morphset.support.progress import silent

LONDON = Path(__file__).parents[2] / "shared/data/london"
needs_london = pytest.mark.skipif(not LONDON.is_dir(), reason="the London set is not beside the checkout")
MORPHSET = [sys.executable, "-m", "morphset"]
SMALL = {
    "images": {"size": [413, 531]},
    "chip": {"profile": "bsi-5.2.1", "format": "jpeg"},
    "morphing": {"methods": ["landmark"], "alphas": [0.5]},
    "gates": {"mode": "never"},
    "field": {"cameras": []},
}
"""A recipe that builds in seconds."""


def require(found, name):
    """A system program that a test needs. `.ci/run` installs them all, so there its lack fails the test."""
    if not found and os.environ.get("MORPHSET_TEST_ALL"):
        pytest.fail(f"{name} is not installed")
    return found or pytest.skip(f"{name} is not installed; .ci/run lists the packages")


def photo(number):
    return SAMPLE / f"enrolment/s{number:04d}.jpg"


def probe(number, which=1):
    return SAMPLE / f"probe/s{number:04d}_{which}.jpg"


@cache
def face(number):
    return morphset.Face.open(photo(number))


def pixels(number):
    return read_image(photo(number))


def save(image, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(path, **options)
    return path


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def table_of(path, numbers, more=()):
    rows = [(f"{n:03d}", file, role) for n in numbers for file, role in ((photo(n), "enrolment"), (probe(n), "probe"))]
    return write_rows(path, [("subject", "path", "role"), *rows, *more])


def run(*arguments, check=True, **options):
    result = subprocess.run([*MORPHSET, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)
    assert "Traceback" not in result.stderr, result.stderr
    assert (result.returncode == 0) == check, result.stdout + result.stderr
    return result.stdout + result.stderr


def build_here(table, out, recipe=None, pairs=None):
    """The chain of a build in this process, which spares a test the start of Prefect."""
    run_chain(prepare(table, out, recipe, pairs), in_process, silent)
    return morphset.Dataset.open(out)


def copy_of(dataset, folder):
    return morphset.Dataset.open(shutil.copytree(dataset.root, folder / "copy"))


def public_files(root):
    files = (path for path in sorted(root.rglob("*")) if path.is_file() and ".morphset" not in path.parts)
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


def wait_until(condition, seconds=120, pause=0.02):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
    return result


def difference(a, b):
    return np.abs(a.astype(float) - b).mean()
