"""Real builds, really killed."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from tests.helpers import MORPHSET, build_here, public_files, run, table_of, wait_until

RECIPE = """
images.size = [413, 531]
chip = { profile = "bsi-5.2.1", format = "jpeg" }
morphing.methods = ["landmark", "opencv"]
"""
BIN = Path(sys.executable).parent
local = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """The command's first words, and the files of an undisturbed build in one process."""
    folder = tmp_path_factory.mktemp("survival")
    (folder / "r.toml").write_text(RECIPE)
    table = table_of(folder / "t.csv", range(1, 9))
    return ["build", table, "--recipe", folder / "r.toml"], public_files(
        build_here(table, folder / "out", folder / "r.toml").root
    )


@contextmanager
def started(*command, **options):
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            for own in [*process.children(recursive=True), process]:
                own.kill()
        process.wait()


def images_in(out):
    return len(list(out.glob("images/*/*/*.*g")))


def all_end(processes):
    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE or not process.is_running()
        except psutil.NoSuchProcess:
            return True

    return wait_until(lambda: all(map(ended, processes)), 30)


def listening(processes):
    return [c.laddr for process in processes for c in process.net_connections() if c.status == psutil.CONN_LISTEN]


def test_killed_then_interrupted_then_finished_with_a_worker_killed(job, tmp_path):
    (words, clean), out = job, tmp_path / "out"
    with started(*MORPHSET, *words, "-o", out, "--workers", 1) as build:
        wait_until(lambda: images_in(out) > 3)
        family = build.children(recursive=True)
        build.kill()
        assert len(family) == 2 and all_end(family)
    assert "cut short" in run("verify", out, check=False)

    with started(*MORPHSET, *words, "-o", out, "--workers", 1, start_new_session=True) as build:
        (address,) = wait_until(lambda: listening(build.children()))
        assert "already working" in run(*words, "-o", out, check=False)
        before = images_in(out)
        wait_until(lambda: images_in(out) > before)
        family = build.children(recursive=True)
        request = urllib.request.Request(
            f"http://127.0.0.1:{address.port}/api/flow_runs/filter", b"{}", {"Origin": "http://a.test"}
        )
        with pytest.raises(urllib.error.HTTPError) as refusal:
            local.open(request)
        assert address.ip == "127.0.0.1" and refusal.value.code == 401
        assert "access-control-allow-origin" not in refusal.value.headers
        os.killpg(build.pid, signal.SIGINT)
        assert build.wait(30) != 0 and all_end(family)

    before = images_in(out)
    with started(*MORPHSET, *words[:2], "-o", out, "--workers", 3) as build:
        wait_until(lambda: images_in(out) > before)
        family = build.children(recursive=True)
        for worker in family[1:3]:
            worker.kill()
        assert build.wait(200) == 0 and all_end(family)
    assert public_files(out) == clean


def in_namespace(kind, script, *arguments):
    command = ["unshare", "--map-root-user", kind, "sh", "-ec"]
    if not shutil.which("unshare") or subprocess.run([*command, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no namespaces")
    return subprocess.run([*command, script, "sh", *map(str, arguments)], capture_output=True, text=True, timeout=300)


def test_a_full_disk_with_only_loopback(job, tmp_path):
    """The build runs in a network namespace of its own, on a disk that fills up and is then made larger."""
    words, clean = job
    script = f"""
        ip link set lo up; mkdir {tmp_path}/disk; mount -t tmpfs -o size=12m none {tmp_path}/disk
        if "$@" -o {tmp_path}/disk/out; then exit 9; fi
        mount -o remount,size=200m {tmp_path}/disk
        "$@" -o {tmp_path}/disk/out; cp -r {tmp_path}/disk/out {tmp_path}/out
    """
    result = in_namespace("-mn", script, *MORPHSET, *words)
    assert result.returncode == 0 and "No space left on device" in result.stderr, result.stderr
    assert "Traceback" not in result.stderr and public_files(tmp_path / "out") == clean


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def test_a_dask_cluster_that_loses_a_worker_and_the_users_own_prefect_server(job, tmp_path):
    pytest.importorskip("prefect_dask")
    (words, clean), out, port, api_port = job, tmp_path / "out", free_port(), free_port()
    api, address = f"http://127.0.0.1:{api_port}/api", f"tcp://127.0.0.1:{port}"
    env = os.environ | {
        "PREFECT_HOME": str(tmp_path / "home"),
        "PREFECT_API_URL": api,
        "no_proxy": "127.0.0.1",
        "OMP_NUM_THREADS": "1",
    }
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    def ask(path):
        with suppress(OSError):
            return json.load(
                local.open(urllib.request.Request(api + path, b"{}", {"Content-Type": "application/json"}))
            )

    with ExitStack() as stack:

        def start(*command):
            return stack.enter_context(started(*command, env=env, cwd=tmp_path))

        start(BIN / "prefect", "server", "start", "--host", "127.0.0.1", "--port", api_port, "--no-ui")
        start(BIN / "dask", "scheduler", "--port", port, *loopback)
        workers = [start(BIN / "dask", "worker", address, "--nthreads", 1, "--no-nanny", *loopback) for _ in range(2)]
        wait_until(lambda: ask("/flows/filter") == [])
        build = start(*MORPHSET, *words, "-o", out, "--scheduler", address)
        wait_until(lambda: images_in(out) > 3 or build.poll() is not None)
        assert listening([build, *build.children(recursive=True)]) == []
        workers[0].kill()
        assert build.wait(240) == 0
        assert [flow["name"] for flow in ask("/flows/filter")] == ["morphset-build"]
        assert [flow_run["state_type"] for flow_run in ask("/flow_runs/filter")] == ["COMPLETED"]
        wait_until(lambda: any(task["name"].startswith("Making images") for task in ask("/task_runs/filter")))
    assert public_files(out) == clean
