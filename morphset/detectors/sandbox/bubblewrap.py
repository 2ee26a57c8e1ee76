"""Starting a program in a new bubblewrap sandbox."""

import os
import platform
import re
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from morphset.detectors.sandbox.limits import MAX_THREADS, MB, AttemptFailed, Limits, check_usage
from morphset.detectors.sandbox.process import Process
from morphset.detectors.sandbox.seccomp import seccomp_filter
from morphset.detectors.sandbox.view import View
from morphset.support.errors import MorphsetError
from morphset.support.privacy import TELEMETRY_OFF

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
_OLDEST_VERSION = (0, 8)
_HOW_TO_GET_IT = (
    "Install version 0.8 or later with `apt install bubblewrap`, `dnf install bubblewrap` or "
    "`conda install -c conda-forge bubblewrap`. It needs Linux; on Windows use WSL 2. "
    "A detector that you trust runs without it, with `trust=True`."
)
_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--die-with-parent", "--new-session"),
    *("--cap-drop", "ALL", "--uid", "1000", "--gid", "1000", "--hostname", "sandbox"),
)
_MADE_UP_FILES = {
    "/etc/passwd": b"detector:x:1000:1000::/tmp/home:/bin/sh\n",
    "/etc/group": b"detector:x:1000:\n",
    "/etc/hosts": b"127.0.0.1 localhost sandbox\n",
}


class SandboxError(MorphsetError):
    """The sandbox itself does not work, which is never the detector's failure."""


class Sandbox:
    """Every `start` makes a new one, so nothing that a program writes is there for the next.

    `mounts` maps further paths in the sandbox to files or folders of the host, which are shown whole.
    """

    def __init__(
        self,
        view: View,
        limits: Limits,
        folder: Path = Path("/tmp"),
        environment: Mapping[str, str] | None = None,
        mounts: Mapping[str, Path] | None = None,
    ) -> None:
        self.limits = limits
        self._bubblewrap = find_bubblewrap()
        # A setuid bubblewrap refuses --size and --disable-userns. `_check_running` and seccomp do their work too.
        is_setuid = Path(self._bubblewrap).stat().st_mode & stat.S_ISUID
        size = () if is_setuid else ("--size", str(limits.disk_mb * MB))
        self._options = [
            *_ISOLATION,
            *(() if is_setuid else ("--disable-userns",)),
            *(*size, "--tmpfs", "/", "--dir", "/tmp/home", "--proc", "/proc", "--remount-ro", "/proc"),
            *("--dev", "/dev", *size, "--tmpfs", "/dev/shm", "--remount-ro", "/dev/pts", "--remount-ro", "/dev"),
            *view.bubblewrap_options(),
            *_mount_options(mounts),
            *("--dir", str(folder), "--chdir", str(folder)),
        ]
        for name, value in (_base_environment() | dict(environment or {})).items():
            self._options += ["--setenv", name, value]
        try:
            with self.start(["true"]) as process:
                process.read_to_end(seconds=60)
        except AttemptFailed as error:
            raise SandboxError(f"The sandbox cannot run any program here: {error}") from error

    def start(
        self,
        words: Sequence[str],
        files: Mapping[str, bytes] | None = None,
        mounts: Mapping[str, Path] | None = None,
        takes_input: bool = True,
    ) -> Process:
        """`files` maps paths in the sandbox to their contents. Nothing in there tells where they came from."""
        with ExitStack() as stack:
            descriptors = []

            def descriptor_of(data: bytes) -> str:
                file = stack.enter_context(tempfile.TemporaryFile(buffering=0))
                file.write(data)
                file.seek(0)
                descriptors.append(file.fileno())
                return str(file.fileno())

            status = tempfile.TemporaryFile()  # noqa: SIM115 (the process closes it)
            options = [*self._options, *_mount_options(mounts), "--seccomp", descriptor_of(seccomp_filter())]
            options += ["--json-status-fd", str(status.fileno())]
            for path, data in (_MADE_UP_FILES | dict(files or {})).items():
                options += ["--file", descriptor_of(data), path]
            # The detector can read bubblewrap's command line and environment, so the options go through a file.
            packed = descriptor_of(b"".join(os.fsencode(option) + b"\0" for option in options))
            command = [self._bubblewrap, "--args", packed, "--", *_kernel_limits(self.limits), *words]
            return _SandboxedProcess(command, [*descriptors, status.fileno()], status, self.limits, takes_input)


class _SandboxedProcess(Process):
    def __init__(
        self, words: list[str], descriptors: list[int], status: IO[bytes], limits: Limits, takes_input: bool
    ) -> None:
        self._status, self._limits = status, limits
        super().__init__(words, takes_input, pass_fds=descriptors, env={}, cwd="/")

    def stop(self) -> None:
        super().stop()
        self._status.close()

    def _check_running(self) -> None:
        # The first descendant is bubblewrap's own init process.
        check_usage(self.descendants()[1:], self._limits)

    def _finish(self) -> None:
        # Bubblewrap reports an exit code only if it got as far as starting the program.
        self._status.seek(0)
        started = b'"exit-code"' in self._status.read()
        self.stop()
        if not started:
            raise SandboxError(
                f"The sandbox could not be set up ({self._exit_cause()}). It needs prlimit from util-linux, and user "
                "namespaces, which containers and AppArmor may forbid; see docs/sandbox.md."
            )


def find_bubblewrap() -> str:
    program = shutil.which("bwrap")
    if program is None:
        raise SandboxError(f"On a release, detectors run in a sandbox, which needs bubblewrap. {_HOW_TO_GET_IT}")
    version = subprocess.run([program, "--version"], capture_output=True, text=True).stdout.strip()
    if _version(version) < _OLDEST_VERSION:
        raise SandboxError(f"{version or program} is too old a bubblewrap for the sandbox. {_HOW_TO_GET_IT}")
    return program


def _mount_options(mounts: Mapping[str, Path] | None) -> list[str]:
    pairs = (mounts or {}).items()
    return [word for inside, outside in pairs for word in ("--ro-bind", str(outside.absolute()), inside)]


def _base_environment() -> dict[str, str]:
    return {
        **TELEMETRY_OFF,
        "PATH": SYSTEM_PATH,
        "HOME": "/tmp/home",
        "USER": "detector",
        "LANG": "C.UTF-8",
        # Attempts run side by side, and OpenMP's threads do not survive a fork.
        "OMP_NUM_THREADS": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
    }


def _kernel_limits(limits: Limits) -> list[str]:
    """A backstop behind `check_usage`. Programs reserve more memory than they use, so it is wider."""
    words = ["/usr/bin/prlimit", "--core=0", f"--data={(2 * limits.memory_mb + 1024) * MB}"]
    if _version(platform.release()) >= (5, 14):  # older kernels count all of the user's threads against it
        words.append(f"--nproc={MAX_THREADS + 1}")
    return [*words, "--"]


def _version(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", text)[:2]))
