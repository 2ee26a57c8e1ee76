import errno
import os
from pathlib import Path
from unittest.mock import Mock

import pytest

from morphset.pipelines.execution.children import Child, Disconnected
from morphset.pipelines.execution.workers import Pool
from morphset.support.errors import MorphsetError


@pytest.fixture(scope="module")
def pool():
    with Pool(2) as pool:
        yield pool


def test_every_batch_is_reported_once(pool):
    assert sorted(pool("stage", abs, range(7))) == list(range(7))


def test_a_batch_that_kills_its_workers_is_named_and_spoils_no_other(pool):
    with pytest.raises(MorphsetError, match="died 3 times"):
        pool.run(os._exit, 1)
    assert pool.run(abs, -2) == 2


def test_a_fault_in_a_worker_keeps_its_traceback(pool):
    with pytest.raises(RuntimeError, match=r"(?s)Traceback.*invalid literal"):
        pool.run(int, "seven")


def test_work_that_prints_or_reads_does_not_touch_the_pipes(pool):
    assert pool.run(print, "noise") is None
    assert pool.run(eval, "__import__('sys').stdin.read()") == ""


def test_workers_start_in_the_folder_in_which_the_pool_was_made(tmp_path, monkeypatch):
    here = Path.cwd()
    with Pool(1) as pool:
        monkeypatch.chdir(tmp_path)
        assert pool.run(Path.absolute, Path()) == here


def test_windows_word_for_a_broken_pipe_is_understood():
    child = Mock()
    child.process.stdin.write.side_effect = OSError(errno.EINVAL, "Invalid argument")
    with pytest.raises(Disconnected):
        Child.send(child, "batch")
