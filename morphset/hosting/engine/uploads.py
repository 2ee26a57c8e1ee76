"""From an uploaded ONNX file or archive to a detector."""

from pathlib import Path

from morphset.detectors.base import Detector
from morphset.detectors.kinds.programs import ModelFile
from morphset.detectors.load import load_entry
from morphset.hosting.engine import nist
from morphset.hosting.engine.archives import entry_folder
from morphset.hosting.engine.programs import STARTS, start_of
from morphset.hosting.engine.trial_run import TrialLog
from morphset.hosting.messages import Job
from morphset.sets.benchmark import Benchmark


def detector_of(job: Job, upload: Path, benchmark: Benchmark, log: TrialLog) -> Detector:
    if job.kind == "onnx":
        # Not by `load_detector`, which reads the file. A stranger's is parsed in the sandbox alone.
        return ModelFile(upload.rename(upload.with_name("model.onnx")), "model.onnx")
    folder = entry_folder(upload, job.unpacked_mb)
    for name in STARTS:
        if (folder / name).is_file():
            log.write(f"Found {name!r}.")
            return load_entry(folder, start_of(folder / name))
    log.write("Found a submission for NIST's MORPH interface.")
    return nist.Submission(folder, benchmark)
