"""Detectors that are programs."""

import os
import re
import secrets
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from morphset.detectors.base import Attempt
from morphset.detectors.runners.base import Runner
from morphset.detectors.sandbox.bubblewrap import Sandbox
from morphset.detectors.sandbox.limits import AttemptFailed, Limits
from morphset.detectors.sandbox.process import Process
from morphset.manifests.inputs.tables import parse_number
from morphset.support.errors import MorphsetError

PLACEHOLDER = re.compile(r"\{(image|probe)?\}")


def split_command(command: str, windows: bool = os.name == "nt") -> list[str]:
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if windows:  # backslashes separate folders, and an apostrophe is an ordinary character
        lexer.escape = ""
        lexer.quotes = '"'
    try:
        return list(lexer)
    except ValueError as error:
        raise MorphsetError(f"The detector command cannot be read: {error}") from error


def last_number(output: str) -> float:
    words = output.split()
    score = parse_number(words[-1]) if words else None
    if score is None:
        raise AttemptFailed("the output does not end in a number")
    return score


def random_name(file: Path) -> str:
    return secrets.token_hex(8) + file.suffix


class CommandRunner(Runner):
    """A new process for each attempt. It is shown copies under random names, and prints its score last."""

    def __init__(self, words: list[str], limits: Limits, sandbox: Sandbox | None) -> None:
        self._words = words
        self._limits = limits
        self._sandbox = sandbox
        self._process: Process | None = None

    def score(self, attempt: Attempt) -> float:
        if self._sandbox:
            contents = {f"/attempt/{random_name(file)}": file.read_bytes() for file in attempt.files}
            return self._answer(self._sandbox.start(self._arguments(list(contents)), contents))
        with _copies(attempt.files) as copies:
            return self._answer(Process(self._arguments(copies)))

    def _arguments(self, paths: list[str]) -> list[str]:
        if not any(map(PLACEHOLDER.search, self._words)):
            return [*self._words, *paths]

        def path_for(placeholder: re.Match[str]) -> str:
            return paths[-1] if placeholder[1] == "probe" else paths[0]

        return [PLACEHOLDER.sub(path_for, word) for word in self._words]

    def close(self) -> None:
        if self._process:
            self._process.stop()

    def _answer(self, process: Process) -> float:
        self._process = process
        try:
            return last_number(process.read_to_end(self._limits.seconds))
        finally:
            process.stop()
            self.log(process.take_log())
            self.output_log(process.take_output())


class KeptCommandRunner(Runner):
    """One process for all attempts. It reads a line of tab-separated paths, and answers with a line."""

    def __init__(self, words: list[str], limits: Limits) -> None:
        if any(map(PLACEHOLDER.search, words)):
            raise MorphsetError(
                "With `keep_alive=True` the paths arrive on standard input; leave out {image} and {probe}."
            )
        self._words = words
        self._limits = limits
        self._process: Process | None = None
        self._has_answered = False

    def score(self, attempt: Attempt) -> float:
        seconds = self._limits.seconds
        if self._process is None:
            self._process = Process(self._words, env=os.environ | {"PYTHONUNBUFFERED": "1"})
            seconds = self._limits.loading_seconds
        process = self._process
        with _copies(attempt.files) as copies:
            process.send(os.fsencode("\t".join(copies)) + b"\n")
            try:
                answer = process.read_line(seconds)
            except AttemptFailed as failure:
                self.close()
                if self._has_answered:
                    raise
                raise MorphsetError(
                    f"The detector failed on its first attempt: {failure}. With `keep_alive=True` it must read a "
                    "line of paths from standard input, print a line with the score, and flush its output."
                ) from failure
            finally:
                self.log(process.take_log())
        self._has_answered = True
        # A stray line would shift every later score to the wrong task, so only a score or "failed" is accepted.
        if (score := parse_number(answer.strip())) is not None:
            return score
        if answer.strip().lower() in ("failed", "nan"):
            raise AttemptFailed('the answer "failed"')
        raise MorphsetError(
            f'With `keep_alive=True` each line of output must be a score or "failed", not {answer[:80]!r}. '
            "Print anything else to standard error."
        )

    def close(self) -> None:
        if self._process:
            self._process.stop()
            self._process = None


@contextmanager
def _copies(files: Sequence[Path]) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        yield [str(shutil.copyfile(file, Path(scratch, random_name(file)))) for file in files]
