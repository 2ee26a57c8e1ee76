import os
import subprocess
import sys

KERNEL = """
from morphset.support.compiled import kernel

@kernel
def double(x):
    return 2 * x

print(double(21))
"""


def run_kernel(folder, home):
    (folder / "program.py").write_text(KERNEL)
    environment = os.environ | {"HOME": str(home), "XDG_CACHE_HOME": str(home), "NUMBA_CACHE_DIR": ""}
    return subprocess.run([sys.executable, folder / "program.py"], env=environment, capture_output=True, text=True)


def test_a_kernel_is_cached_beside_its_source(tmp_path):
    assert run_kernel(tmp_path, home=tmp_path).stdout == "42\n"
    assert list(tmp_path.glob("__pycache__/*.nbi"))


def test_a_kernel_runs_where_no_cache_can_be_written(tmp_path):
    """A file stands where each folder would go, which stops root too, as permissions would not."""
    (tmp_path / "__pycache__").touch()
    (tmp_path / "home").touch()
    result = run_kernel(tmp_path, home=tmp_path / "home")
    assert result.stdout == "42\n", result.stderr
