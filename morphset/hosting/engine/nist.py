"""Entries that are NIST's MORPH test driver, `bin/validate_morph`, linked to the entrant's library."""

from pathlib import Path

from morphset.detectors.base import Attempt
from morphset.detectors.kinds.programs import Program
from morphset.detectors.runners.base import Runner
from morphset.detectors.sandbox.bubblewrap import Sandbox
from morphset.detectors.sandbox.homes import Upload
from morphset.detectors.sandbox.limits import AttemptFailed, Limits
from morphset.faces.decode import read_image
from morphset.manifests.inputs.tables import parse_number
from morphset.sets.benchmark import Benchmark

DRIVER = "bin/validate_morph"
_NOT_IMPLEMENTED = "not implemented"
# The driver exits with status 2 for an action that the library lacks, and otherwise writes <stem>.log.<process>.
_SCRIPT = f"""
mkdir /tmp/out
"$@" -c config -o /tmp/out -h attempt -i /attempt/list.txt -t 1 >&2
status=$?
if [ $status = 2 ]; then echo {_NOT_IMPLEMENTED}; exit 0; fi
if [ $status != 0 ]; then exit $status; fi
cat /tmp/out/attempt.log.0
"""


def actions_for(benchmark: Benchmark) -> list[str]:
    """The driver's action for the benchmark's medium, and then the one for an unknown medium."""
    media = {medium for task in benchmark.tasks for medium in task.attributes.get("medium", ())}
    actions = ["detectUnknownMorph"]
    if media in ({"digital"}, {"field"}):
        actions.insert(0, "detectNonScannedMorph")
    if media == {"printscan"}:
        actions.insert(0, "detectScannedMorph")
    if benchmark.differential:
        return [f"{action}WithProbeImg" for action in actions]
    return actions


class NistDriver(Program):
    def __init__(self, folder: Path, actions: list[str]) -> None:
        super().__init__(DRIVER, Upload(folder))
        self._actions = actions

    def runner(self, sandbox: Sandbox | None, limits: Limits) -> Runner:
        assert sandbox
        return NistRunner(self._actions, sandbox)


class NistRunner(Runner):
    """The driver is started for each attempt with a list of one line, so that it can keep nothing."""

    def __init__(self, actions: list[str], sandbox: Sandbox) -> None:
        self._actions = actions
        self._sandbox = sandbox

    def score(self, attempt: Attempt) -> float:
        names = ["/attempt/image.ppm", "/attempt/probe.ppm"]
        contents = {name: _as_ppm(file) for name, file in zip(names, attempt.files, strict=False)}
        contents["/attempt/list.txt"] = " ".join(contents).encode() + b"\n"
        for action in self._actions:
            driver_log = self._run(action, contents)
            if driver_log.strip() != _NOT_IMPLEMENTED:
                self._actions = [action]
                return _read_score(driver_log)
        raise AttemptFailed(f"the library does not implement {' or '.join(self._actions)}")

    def _run(self, action: str, contents: dict[str, bytes]) -> str:
        process = self._sandbox.start(["sh", "-c", _SCRIPT, "sh", DRIVER, action], contents)
        try:
            return process.read_to_end(self._sandbox.limits.seconds)
        finally:
            process.stop()
            self.log(process.take_log())


def _as_ppm(file: Path) -> bytes:
    """The only format that the driver reads."""
    image = read_image(file)
    height, width, _ = image.shape
    return f"P6\n{width} {height}\n255\n".encode() + image.tobytes()


def _read_score(driver_log: str) -> float:
    """The log has the header `image [probeImage] isMorph score returnCode`, and one line."""
    lines = [line.split() for line in driver_log.strip().splitlines()]
    row = dict(zip(lines[0], lines[1], strict=False)) if len(lines) == 2 else {}
    if "score" not in row or "returnCode" not in row:
        raise AttemptFailed("the driver's log does not hold a header and one line with score and returnCode")
    if row["returnCode"] != "0":
        raise AttemptFailed(f"the library's return code is {row['returnCode']}")
    score = parse_number(row["score"])
    if score is None:
        raise AttemptFailed(f"the score is {row['score']}")
    return score
