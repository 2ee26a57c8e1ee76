"""From an uploaded ONNX file or archive to a detector."""

import os
import subprocess
import sys
from pathlib import Path

from morphset.detectors.base import Detector
from morphset.detectors.load import load_detector, load_entry
from morphset.hosting.engine import nist, unpack
from morphset.hosting.engine.trial_run import EntryRejected, TrialLog
from morphset.hosting.messages import Job
from morphset.sets.benchmark import Benchmark
from morphset.support.errors import MorphsetError

_STARTS = {"run": ["./run"], "run.py": [sys.executable, "run.py"], "run.sh": ["sh", "run.sh"]}


def detector_of(job: Job, upload: Path, benchmark: Benchmark, log: TrialLog) -> Detector:
    if job.kind == "onnx":
        model = upload.rename(upload.with_name("model.onnx"))
        try:
            return load_detector(model)
        except MorphsetError as error:
            raise EntryRejected(str(error).replace(str(model), "The file")) from error
    folder = _top_folder(_unpacked(upload, job.unpacked_mb))
    for name, words in _STARTS.items():
        if (folder / name).is_file():
            _mend_line_ends(folder / name)
            log.write(f"Found the program {name!r}.")
            return load_entry(folder, words)
    if (folder / nist.DRIVER).is_file():
        log.write(f"Found NIST's test driver, {nist.DRIVER}.")
        if not os.path.lexists(folder / "config"):  # archives often lose an empty folder
            (folder / "config").mkdir()
        return nist.NistDriver(folder, nist.actions_for(benchmark))
    raise EntryRejected(f"The archive needs one of these at its top: {', '.join([*_STARTS, nist.DRIVER])}.")


def _unpacked(archive: Path, most_mb: int) -> Path:
    folder = archive.with_name("unpacked")
    command = [sys.executable, "-I", "-X", "utf8", unpack.__file__, str(archive), str(folder), str(most_mb)]
    result = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL)
    if result.returncode == unpack.REFUSED:
        raise EntryRejected(result.stdout.decode(errors="replace").strip()[:500])
    if result.returncode:
        raise MorphsetError(f"Unpacking ended with status {result.returncode}: {result.stderr[-300:]!r}")
    return folder


def _top_folder(folder: Path) -> Path:
    """Packing a folder, and not its contents, puts everything one level down."""
    entries = [entry for entry in folder.iterdir() if not entry.name.startswith((".", "__MACOSX"))]
    if len(entries) == 1 and entries[0].is_dir() and entries[0].name != "bin":
        return entries[0]
    return folder


def _mend_line_ends(program: Path) -> None:
    """Linux cannot start a script that was saved with Windows line ends."""
    with program.open("rb") as file:
        first_line = file.readline(500)
    is_script = first_line.startswith(b"#!") or program.suffix == ".sh"
    if is_script and first_line.endswith(b"\r\n") and program.stat().st_size < 1 << 20:
        program.write_bytes(program.read_bytes().replace(b"\r\n", b"\n"))
