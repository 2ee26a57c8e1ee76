"""Which of the host's files a detector sees. It sees none that is not chosen here, and can change none."""

import os
import tempfile
from pathlib import Path

from morphset.detectors.sandbox.secrets import Secrets

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/sys/devices/system/cpu"),
    *("/etc/ld.so.cache", "/etc/alternatives", "/etc/fonts", "/etc/R", "/etc/matplotlibrc"),
)
_INSTALLATION_PARTS = ("bin", "lib", "lib64", "libexec", "share", "conf", "pyvenv.cfg")


class View:
    """Paths keep their names in the sandbox. The secret paths stay hidden even inside installed software."""

    def __init__(self, secrets: Secrets | None = None) -> None:
        self.secrets = secrets or Secrets([])
        self._shown: set[Path] = set()
        self._links: dict[Path, Path] = {}
        for path in (*map(Path, _SYSTEM), *Path("/etc").glob("java*")):
            self.show(path)

    def show(self, path: Path) -> None:
        real = self._follow(path)
        if real.exists() and not self.secrets.hide(real):
            self._shown.add(real)

    def show_installation(self, prefix: Path) -> None:
        """A Python, a virtual environment or the like, without what else its owner keeps in that folder."""
        # In ~/.local and ~, `share` holds the user's own data.
        personal = prefix in (_home(), _home() / ".local")
        for part in _INSTALLATION_PARTS:
            if part != "share" or not personal:
                self.show(prefix / part)

    def shows(self, path: Path) -> bool:
        return not self._shown.isdisjoint((path, *path.parents))

    def bubblewrap_options(self) -> list[str]:
        options = []
        for path in sorted(self._shown):
            if not self.shows(path.parent):
                options += ["--ro-bind", str(path), str(path)]
        for link, target in sorted(self._links.items()):
            if not self.shows(link):
                options += ["--symlink", str(target), str(link)]
        for secret in sorted({*self.secrets.paths, _home()}, reverse=True):
            if self.shows(secret.parent) and secret.is_dir():
                options += ["--tmpfs", str(secret), "--remount-ro", str(secret)]
            elif self.shows(secret.parent) and secret.exists():
                options += ["--ro-bind", os.devnull, str(secret)]
        return options

    def _follow(self, path: Path) -> Path:
        """The real path. The links on the way to it are made in the sandbox too."""
        real = Path("/")
        for part in path.absolute().parts[1:]:
            step = real.parent if part == ".." else real / part
            if os.path.islink(step) and os.path.exists(step):  # noqa: PTH110, PTH114 (these never raise)
                self._links[step] = step.readlink()
                step = self._follow(real / step.readlink())
            real = step
        return real


def is_general(folder: Path) -> bool:
    """Whether it holds all sorts of things, as the home folder does."""
    shared = (Path(tempfile.gettempdir()).resolve(), *map(Path, ("/tmp", "/etc", "/var", "/opt", "/srv", "/mnt")))
    personal = [_home() / name for name in ("Desktop", "Documents", "Downloads", ".local")]
    return _home().is_relative_to(folder) or folder in (*shared, *personal)


def _home() -> Path:
    return Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111 (Path.home may raise)
