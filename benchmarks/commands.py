"""Commands that must answer at once, from start to exit."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import show
from morphset.manifests.inputs.tables import to_csv


def seconds(*words: object) -> str:
    start = time.monotonic()
    subprocess.run([sys.executable, "-m", "morphset", *map(str, words)], check=True, capture_output=True)
    return f"{time.monotonic() - start:.1f} s"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        table, demo = Path(scratch, "people.csv"), Path(scratch, "demo")
        people = ((f"p{n}", f"{n}.jpg", "FM"[n % 2], 18 + n % 61, f"group {n % 7}") for n in range(100_000))
        table.write_text(to_csv([("subject", "path", "gender", "age", "ethnicity"), *people]))
        rows = [
            ["--help", seconds("--help")],
            ["audit, of a table of 100,000 people", seconds("audit", table, "-o", table.with_suffix(".html"))],
            ["demo", seconds("demo", "-o", demo)],
            ["demo again, with nothing to do", seconds("demo", "-o", demo)],
        ]
    show("Commands", ["Command", "Time"], rows)


if __name__ == "__main__":
    main()
