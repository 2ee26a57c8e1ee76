"""How the program in an entry's folder is started, and plain words for why one does not run."""

import codecs
import re
import shutil
import signal
import sys
from pathlib import Path, PurePosixPath

from morphset.hosting.engine.trial_run import EntryRejected

STARTS = ("run", "run.py", "run.sh", "detector.py")
"""The first of these that an entry has is the one that counts."""
_SYSTEM_FOLDERS = "/usr/local/bin:/usr/bin:/bin"
_OTHER_SYSTEMS = {b"MZ": "Windows", b"\xcf\xfa\xed\xfe": "macOS", b"\xca\xfe\xba\xbe": "macOS"}
_LARGEST_SCRIPT = 1 << 20
_EXIT_STATUS = re.compile(r"exit status (\d+)")
_MEANINGS = {
    126: "a program could not be started, as when it is built for another kind of processor",
    127: "a program or a shared library was not found",
    128 + signal.SIGILL: "it crashed on an instruction that this processor lacks",
    128 + signal.SIGABRT: "it aborted, as on a failed assertion or an uncaught C++ exception",
    128 + signal.SIGFPE: "it crashed on an arithmetic error, such as a division by zero",
    128 + signal.SIGKILL: "it was killed, most often for want of memory",
    128 + signal.SIGSEGV: "it crashed with a segmentation fault, by using memory that is not its own",
}


def start_of(program: Path) -> str | list[str]:
    """The function to load once, or the words that start the program for each attempt."""
    if program.name == "detector.py":
        return "detector.py:score"
    if program.name == "run.py":
        return [sys.executable, "run.py"]
    first_line = _mended_first_line(program)
    interpreter = _interpreter_in(first_line)
    if program.name == "run.sh":
        return ["./run.sh"] if interpreter and _is_installed(interpreter, program) else ["bash", "run.sh"]
    for magic, system in _OTHER_SYSTEMS.items():
        if first_line.startswith(magic):
            raise EntryRejected(f"'run' is a program for {system}. Entries run on Linux, so build it there.")
    if interpreter and not _is_installed(interpreter, program):
        raise EntryRejected(
            f"The first line of 'run' names {interpreter}, which is not on the engine's machine. "
            "Use '#!/usr/bin/env python3' for Python, or '#!/bin/bash' for a shell script."
        )
    return ["./run"]


def in_plain_words(reason: str) -> str:
    found = _EXIT_STATUS.search(reason)
    meaning = _MEANINGS.get(int(found[1])) if found else None
    return f"{reason.rstrip('.')}. That exit status means that {meaning}." if meaning else reason


def _mended_first_line(program: Path) -> bytes:
    """Linux cannot start a script that was saved with Windows line ends, or with a byte-order mark."""
    with program.open("rb") as file:
        first_line = file.readline(500).removeprefix(codecs.BOM_UTF8)
    if (first_line.startswith(b"#!") or program.suffix == ".sh") and program.stat().st_size < _LARGEST_SCRIPT:
        script = program.read_bytes().removeprefix(codecs.BOM_UTF8)
        program.write_bytes(script.replace(b"\r\n", b"\n") if first_line.endswith(b"\r\n") else script)
    return first_line


def _interpreter_in(first_line: bytes) -> str | None:
    words = first_line[2:].decode(errors="replace").split() if first_line.startswith(b"#!") else []
    if words[:1] == ["/usr/bin/env"]:
        words = [word for word in words[1:] if not word.startswith("-") and "=" not in word]
    return words[0].replace("\0", "") if words else None


def _is_installed(interpreter: str, program: Path) -> bool:
    """Only among what the sandbox shows, so that no answer tells what else is on this machine."""
    path = PurePosixPath(interpreter)
    folders = f"{Path(sys.executable).parent}:{_SYSTEM_FOLDERS}"
    if "/" not in interpreter or str(path.parent) in folders.split(":"):
        return bool(shutil.which(interpreter, path=folders))
    own = path.relative_to("/entry") if path.is_relative_to("/entry") else path
    return not own.is_absolute() and ".." not in own.parts and (program.parent / own).is_file()
