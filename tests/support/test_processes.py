import os
import subprocess
import sys

import psutil
import pytest

from morphset.support.processes import kill_tree, own_group
from tests.helpers import wait_until

PARENT_OF_A_SLEEPER = """
import subprocess, sys, time
print(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"]).pid, flush=True)
time.sleep(60)
"""


@pytest.fixture(autouse=True, params=["as it is", "without process groups, as on Windows"])
def system(request, monkeypatch):
    if request.param != "as it is":
        monkeypatch.delattr(os, "killpg", raising=False)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_process_ends_with_its_descendants():
    with subprocess.Popen([sys.executable, "-c", PARENT_OF_A_SLEEPER], stdout=subprocess.PIPE, **own_group()) as parent:
        sleeper = psutil.Process(int(parent.stdout.readline()))
        kill_tree(parent.pid)
        assert parent.wait(20) != 0
    assert wait_until(lambda: has_ended(sleeper), 20)


def test_a_process_that_has_ended_is_no_error():
    process = subprocess.Popen([sys.executable, "-c", "pass"], **own_group())
    process.wait()
    kill_tree(process.pid)
    assert process.returncode == 0
