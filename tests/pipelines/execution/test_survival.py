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
from types import SimpleNamespace

import psutil
import pytest

from tests.helpers import MORPHSET, build_here, public_files, run, table_of, wait_until

RECIPE = """
images.size = [413, 531]
chip = { profile = "bsi-5.2.1", format = "jpeg" }
morphing.methods = ["landmark"]
field.cameras = []
gates.captures = 1
"""
BIN = Path(sys.executable).parent
local = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """The command's first `words`, and the `files` of an undisturbed build in one process."""
    folder = tmp_path_factory.mktemp("survival")
    (folder / "r.toml").write_text(RECIPE)
    table = table_of(folder / "t.csv", range(1, 9))
    undisturbed = build_here(table, folder / "out", folder / "r.toml")
    return SimpleNamespace(words=["build", table, "--recipe", folder / "r.toml"], files=public_files(undisturbed.root))


@contextmanager
def started(*command, **options):
    # A shell starts a background job, such as this test run, with Ctrl-C ignored, and children inherit that.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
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

    with suppress(AssertionError):
        wait_until(lambda: all(map(ended, processes)), 30)
    return all(map(ended, processes))


def wait_for_more_images(build, out, more=1):
    wanted = images_in(out) + more
    wait_until(lambda: images_in(out) >= wanted or build.poll() is not None)
    assert build.poll() is None, "the build ended too soon"


def listening(processes):
    return [c.laddr for process in processes for c in process.net_connections() if c.status == psutil.CONN_LISTEN]


# One folder goes through three runs: the first is killed, the second interrupted, and the third loses two workers.
# Each fixture notes what it saw, for the tests below it.


@pytest.fixture(scope="module")
def killed(job, tmp_path_factory):
    out = tmp_path_factory.mktemp("disturbed") / "out"
    with started(*MORPHSET, *job.words, "-o", out, "--workers", 1) as build:
        wait_for_more_images(build, out, 4)
        family = build.children(recursive=True)
        build.kill()
        all_ended = all_end(family)
    return SimpleNamespace(out=out, family=family, all_ended=all_ended, verify=run("verify", out, check=False))


def test_a_killed_build_leaves_no_process(killed):
    assert len(killed.family) == 2  # the flow and its one worker
    assert killed.all_ended


def test_verify_says_that_a_killed_build_is_unfinished(killed):
    assert "cut short" in killed.verify


@pytest.fixture(scope="module")
def interrupted(job, killed):
    seen = SimpleNamespace(out=killed.out)
    with started(*MORPHSET, *job.words, "-o", seen.out, "--workers", 1, start_new_session=True) as build:
        (seen.address,) = wait_until(lambda: listening(build.children()))
        seen.second_command = run(*job.words, "-o", seen.out, check=False)
        wait_for_more_images(build, seen.out)
        family = build.children(recursive=True)
        url = f"http://127.0.0.1:{seen.address.port}/api/flow_runs/filter"
        with pytest.raises(urllib.error.HTTPError) as refusal:
            local.open(urllib.request.Request(url, b"{}", {"Origin": "http://a.test"}))
        seen.refusal = refusal.value
        os.killpg(build.pid, signal.SIGINT)
        seen.status = build.wait(30)
        seen.all_ended = all_end(family)
    return seen


def test_a_second_build_in_the_same_folder_is_refused(interrupted):
    assert "already working" in interrupted.second_command


def test_the_private_server_listens_on_loopback_only(interrupted):
    assert interrupted.address.ip == "127.0.0.1"


def test_the_private_server_refuses_a_web_page_without_its_password(interrupted):
    assert interrupted.refusal.code == 401
    assert "access-control-allow-origin" not in interrupted.refusal.headers


def test_ctrl_c_ends_the_build_and_all_its_processes(interrupted):
    assert interrupted.status != 0
    assert interrupted.all_ended


def test_a_build_that_continues_and_loses_workers_ends_with_the_same_files(job, interrupted):
    out = interrupted.out
    with started(*MORPHSET, *job.words[:2], "-o", out, "--workers", 3) as build:
        wait_for_more_images(build, out)
        flow, *workers = build.children(recursive=True)
        for worker in workers[:2]:
            worker.kill()
        assert build.wait(200) == 0
        assert all_end([flow, *workers])
    assert public_files(out) == job.files


@pytest.fixture(scope="module")
def desktop(tmp_path_factory):
    """Options for a build on someone's desk: no process groups, as on Windows, a user's name that is not ASCII
    in the temporary folder's path, and another project's Prefect settings in the current folder."""
    folder = tmp_path_factory.mktemp("desktop") / "Jos\u00e9 \u5c71\u7530"
    (folder / "temp").mkdir(parents=True)
    (folder / "sitecustomize.py").write_text("import os\ndel os.killpg, os.sched_getaffinity\n")
    (folder / "prefect.toml").write_text('api.key = "secret"\nserver.api.base_path = "/elsewhere"\n')
    (folder / "pyproject.toml").write_text("[tool.prefect]\nnot even TOML\n")
    (folder / ".env").write_text("PREFECT_SERVER_API_PORT=many\n")
    search_path = os.pathsep.join([str(folder), str(Path(__file__).parents[3])])
    return {"cwd": folder, "env": os.environ | {"PYTHONPATH": search_path, "TMPDIR": str(folder / "temp")}}


def test_a_desktop_build_that_is_killed_cleans_up_and_continues(job, desktop):
    out = desktop["cwd"] / "out"
    with started(*MORPHSET, *job.words, "-o", "out", "--workers", 1, **desktop) as build:
        wait_for_more_images(build, out)
        family = build.children(recursive=True)
        build.kill()
        assert all_end(family)
    run(*job.words, "-o", "out", "--workers", 1, **desktop)
    assert public_files(out) == job.files
    assert list(desktop["cwd"].glob("temp/morphset-*")) == []


def in_namespace(kind, script, *arguments):
    command = ["unshare", "--map-root-user", kind, "sh", "-ec"]
    if not shutil.which("unshare") or subprocess.run([*command, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no namespaces")
    return subprocess.run([*command, script, "sh", *map(str, arguments)], capture_output=True, text=True, timeout=300)


def test_a_full_disk_with_only_loopback(job, tmp_path):
    """The build runs in a network namespace of its own, on a disk that fills up and is then made larger."""
    script = f"""
        ip link set lo up; mkdir {tmp_path}/disk; mount -t tmpfs -o size=12m none {tmp_path}/disk
        if "$@" -o {tmp_path}/disk/out; then exit 9; fi
        mount -o remount,size=200m {tmp_path}/disk
        "$@" -o {tmp_path}/disk/out; cp -r {tmp_path}/disk/out {tmp_path}/out
    """
    result = in_namespace("-mn", script, *MORPHSET, *job.words, "--workers", 1)
    assert result.returncode == 0, result.stderr
    assert "No space left on device" in result.stderr
    assert "Traceback" not in result.stderr
    assert public_files(tmp_path / "out") == job.files


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def ask_prefect(api, kind):
    """All flows, flow runs or task runs that a server knows, or None while it does not answer."""
    request = urllib.request.Request(f"{api}/{kind}/filter", b"{}", {"Content-Type": "application/json"})
    with suppress(OSError):
        return json.load(local.open(request))


@pytest.fixture(scope="module")
def on_a_cluster(job, tmp_path_factory):
    """A build that reports to the user's own Prefect server, on a Dask cluster that loses one of two workers."""
    distributed = pytest.importorskip("distributed")
    folder = tmp_path_factory.mktemp("cluster")
    dask_port, api_port = free_port(), free_port()
    address = f"tcp://127.0.0.1:{dask_port}"
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    seen = SimpleNamespace(out=folder / "out", api=f"http://127.0.0.1:{api_port}/api")
    environment = os.environ | {"PREFECT_HOME": str(folder / "home"), "no_proxy": "127.0.0.1", "OMP_NUM_THREADS": "1"}

    with ExitStack() as stack:

        def start(*command, **variables):
            return stack.enter_context(started(*command, env=environment | variables, cwd=folder))

        start(BIN / "prefect", "server", "start", "--host", "127.0.0.1", "--port", api_port, "--no-ui")
        start(BIN / "dask", "scheduler", "--port", dask_port, *loopback)
        workers = [start(BIN / "dask", "worker", address, "--nthreads", 1, "--no-nanny", *loopback) for _ in range(2)]
        wait_until(lambda: ask_prefect(seen.api, "flows") == [])
        build = start(*MORPHSET, *job.words, "-o", seen.out, "--scheduler", address, PREFECT_API_URL=seen.api)
        wait_for_more_images(build, seen.out, 4)
        seen.listening = listening([build, *build.children(recursive=True)])
        workers[0].kill()
        seen.status = build.wait(240)
        with distributed.Client(address, set_as_default=False) as client:
            (seen.worker_modules,) = client.run(eval, "list(__import__('sys').modules)").values()
        yield seen


def test_a_cluster_that_loses_a_worker_makes_the_same_files(job, on_a_cluster):
    assert on_a_cluster.status == 0
    assert public_files(on_a_cluster.out) == job.files


def test_dask_workers_never_see_prefect(on_a_cluster):
    assert "morphset" in on_a_cluster.worker_modules
    assert "prefect" not in on_a_cluster.worker_modules


def test_no_private_server_starts_beside_the_users_own(on_a_cluster):
    assert on_a_cluster.listening == []


def test_the_users_own_server_shows_the_run(on_a_cluster):
    api = on_a_cluster.api
    assert [flow["name"] for flow in ask_prefect(api, "flows")] == ["morphset-build"]
    assert [flow_run["state_type"] for flow_run in ask_prefect(api, "flow_runs")] == ["COMPLETED"]
    assert wait_until(lambda: any(task["name"].startswith("Making images") for task in ask_prefect(api, "task_runs")))
