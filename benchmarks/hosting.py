"""How long `host demo` takes from an empty folder to a site with baselines on its boards."""

import subprocess
import sys
import tempfile
import time

import psutil

from benchmarks.common import show


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        started = time.monotonic()
        command = [sys.executable, "-m", "morphset", "host", "demo", folder, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
            if not any("Ctrl-C" in line for line in demo.stdout):
                raise SystemExit("The demo did not start.")
            seconds = time.monotonic() - started
            processes = [psutil.Process(demo.pid), *psutil.Process(demo.pid).children(recursive=True)]
            times = [process.cpu_times() for process in processes]
            demo.terminate()
            demo.communicate()
    cpu_seconds = sum(one.user + one.system + one.children_user + one.children_system for one in times)
    show("Hosting", ["Command", "Time", "CPU time"], [["host demo", f"{seconds:.0f} s", f"{cpu_seconds:.0f} s"]])


if __name__ == "__main__":
    main()
