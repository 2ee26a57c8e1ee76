"""From an uploaded ONNX file or archive to a detector."""

from pathlib import Path

from morphset.detectors.base import Detector
from morphset.detectors.load import load_detector, load_entry
from morphset.hosting.engine import nist
from morphset.hosting.engine.archives import entry_folder
from morphset.hosting.engine.programs import STARTS, start_of
from morphset.hosting.engine.trial_run import EntryRejected, TrialLog
from morphset.hosting.messages import Job
from morphset.sets.benchmark import Benchmark
from morphset.support.errors import MorphsetError


def detector_of(job: Job, upload: Path, benchmark: Benchmark, log: TrialLog) -> Detector:
    if job.kind == "onnx":
        return _network(upload, benchmark)
    folder = entry_folder(upload, job.unpacked_mb)
    for name in STARTS:
        if (folder / name).is_file():
            log.write(f"Found {name!r}.")
            return load_entry(folder, start_of(folder / name))
    log.write("Found a submission for NIST's MORPH interface.")
    return nist.Submission(folder, benchmark)


def _network(upload: Path, benchmark: Benchmark) -> Detector:
    file = upload.rename(upload.with_name("model.onnx"))
    try:
        network = load_detector(file)
    except MorphsetError as error:
        raise EntryRejected(str(error).replace(str(file), "The file")) from error
    if network.needs_probe and not benchmark.differential:
        raise EntryRejected("The network takes a probe as its second input, and this benchmark has single images.")
    return network
