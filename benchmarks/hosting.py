"""The hosting platform: how fast an engine runs an entry, what a long board costs, and how soon the demo is ready."""

import statistics
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import psutil
from PIL import Image

import morphset
from benchmarks.common import show
from morphset.evaluation.judge import judge as judge_scores
from morphset.evaluation.scores import Scores
from morphset.hosting import setup
from morphset.hosting.demo import free_port, site_process
from morphset.hosting.engine.benchmarks import add_benchmarks, open_benchmark
from morphset.hosting.engine.client import SiteClient
from morphset.hosting.engine.judging import judge
from morphset.hosting.engine.totals import rounds_of, totals_of
from morphset.hosting.folders import EngineSettings, HeldBenchmark, read_settings
from morphset.hosting.messages import Claim, Job, Scored

SLOW_TO_LOAD = "import time\ntime.sleep(5)\ndef score(image):\n    return float(image.mean())\n"
AS_A_PROGRAM = "import sys, numpy, PIL.Image\nprint(score(numpy.asarray(PIL.Image.open(sys.argv[1]))))\n"


def made_up_benchmark(root: Path, name: str, tasks: int) -> HeldBenchmark:
    """Of noise in a passport photo's size, with 30 people."""
    folder = root / name
    folder.mkdir()
    rows = ["path,label,subject,split"]
    for number in range(tasks):
        noise = np.random.default_rng([tasks, number, *name.encode()]).integers(0, 255, (53, 41, 3), np.uint8)
        Image.fromarray(noise).resize((413, 531)).save(folder / f"{number}.jpg")
        rows.append(f"{number}.jpg,{('bona fide', 'morph')[number % 2]},p{number // 2 % 30},test")
    (folder / "set.csv").write_text("\n".join(rows))
    morphset.seal(folder / "set.csv", root / f"{name}-release", root / "key", hosted=True)
    protocols = morphset.open_set(root / f"{name}-release").protocols[:1]
    add_benchmarks(root / "engine", root / f"{name}-release", root / "key", protocols, name=name)
    return read_settings(root / "engine", EngineSettings).benchmarks[-1]


def attempts_an_hour(held: HeldBenchmark, file: str, source: str) -> float:
    """From the upload to the result, so with the load and the trial run."""
    limits = {"seconds": 30, "memory_mb": 1000, "processes": 64, "disk_mb": 64, "unpacked_mb": 1}
    job = Job(lease="0" * 32, run=1, heartbeat_seconds=1, benchmark="", kind="archive", size=0, sha256="", **limits)
    with tempfile.TemporaryDirectory() as scratch:
        with zipfile.ZipFile(Path(scratch, "upload"), "w") as archive:
            archive.writestr(file, source)
        started = time.monotonic()
        outcome = judge(job, Path(scratch, "upload"), held, [held.key], lambda progress: None, None)
    assert isinstance(outcome, Scored) and outcome.totals.failures.total == 0
    if file == "run.py":  # too slow to be run on a long list, so only its attempts are counted
        return 3600 / outcome.totals.seconds
    return 3600 * (held.offer.morphs + held.offer.bona_fide) / (time.monotonic() - started)


def throughput(root: Path) -> None:
    afresh = attempts_an_hour(made_up_benchmark(root, "few", 10), "run.py", SLOW_TO_LOAD + AS_A_PROGRAM)
    once = attempts_an_hour(made_up_benchmark(root, "many", 600), "detector.py", SLOW_TO_LOAD)
    rows = [["Afresh, one at a time", f"{afresh:,.0f}", "1"], ["Once", f"{once:,.0f}", f"{once / afresh:.0f}"]]
    show("An entry that takes 5 s to load", ["Loaded", "Attempts an hour", "Ratio"], rows)


def fill_board(root: Path, held: HeldBenchmark, entries: int) -> None:
    from morphset.hosting.site import queue
    from morphset.hosting.site.models import Benchmark

    setup.tell_site(root, [held.offer])
    benchmark = Benchmark.objects.get(name=held.offer.name)
    test = open_benchmark(held)
    outcomes = []
    for seed in range(10):
        result = judge_scores(test, [Scores("entry", np.random.default_rng(seed).normal(seed / 3 * test.morph))])
        outcomes.append(Scored(log="", totals=totals_of(result, "entry", 0.1), rounds=rounds_of(result, "entry")))
    for number in range(entries):
        queue.enqueue(benchmark.entries.create(name=f"entry {number}", kind="archive", published=True))
        queue.record_outcome(queue.claim({benchmark.release: []}).lease, outcomes[number % 10])


def median_seconds(work: Callable[[], object], times: int = 30) -> float:
    seconds = []
    for _ in range(times):
        started = time.monotonic()
        work()
        seconds.append(time.monotonic() - started)
    return statistics.median(seconds)


def boards(root: Path) -> None:
    from morphset.hosting.site.ranking import update_boards

    for name, entries in (("short", 10), ("long", 500)):
        fill_board(root, made_up_benchmark(root, name, 200), entries)
    started = time.process_time()
    update_boards()
    ranking = time.process_time() - started
    port = free_port(0)
    url = f"http://127.0.0.1:{port}"
    with site_process(root, port), httpx.Client(base_url=f"{url}/benchmarks/", trust_env=False, timeout=600) as visitor:
        rows = []
        for page in ("", "board.csv", "board.json"):
            short, long = (
                median_seconds(lambda path=f"{name}/{page}": visitor.get(path).raise_for_status())
                for name in ("short", "long")
            )
            rows.append([page or "The page", f"{1000 * short:.0f} ms", f"{1000 * long:.0f} ms", f"{long / short:.1f}"])
        show("Reading a board", ["Form", "10 entries", "500 entries", "Ratio"], rows)
        engine = SiteClient(url, read_settings(root / "engine", EngineSettings).token)
        over = threading.Event()

        def keep_reading() -> None:
            while not over.is_set():
                visitor.get("long/")

        with ThreadPoolExecutor(30) as visitors:
            for _ in range(30):
                visitors.submit(keep_reading)
            waited = median_seconds(lambda: engine.claim(Claim(offers=[])), times=9)
            over.set()
    rows = [
        ["Ranking in all four orders", f"{ranking:.1f} s"],
        ["An engine's call among 30 visitors", f"{waited:.2f} s"],
    ]
    show("A board of 500", ["Work", "Time"], rows)


def demo() -> None:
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
    show("The demo", ["Command", "Time", "CPU time"], [["host demo", f"{seconds:.0f} s", f"{cpu_seconds:.0f} s"]])


def main() -> None:
    """The arguments may name some of the parts: throughput, boards and demo."""
    parts = sys.argv[1:] or ["throughput", "boards", "demo"]
    with tempfile.TemporaryDirectory() as root:
        setup.init(Path(root), "http://127.0.0.1:8000")
        if "throughput" in parts:
            throughput(Path(root))
        if "boards" in parts:
            boards(Path(root))
    if "demo" in parts:
        demo()


if __name__ == "__main__":
    main()
