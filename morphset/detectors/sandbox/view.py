"""Which of the host's files a detector sees. It sees none that is not chosen here, and can change none."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from morphset.detectors.sandbox.host_data import is_host_file, is_host_folder
from morphset.support.errors import MorphsetError

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/sys/devices/system/cpu"),
    *("/etc/ld.so.cache", "/etc/alternatives", "/etc/fonts", "/etc/R", "/etc/matplotlibrc"),
)
_INSTALLATION_PARTS = ("bin", "lib", "lib64", "libexec", "share", "conf", "pyvenv.cfg")
_CODE_AND_WEIGHTS = {
    *(".py", ".so", ".sh", ".jar", ".r", ".m", ".js", ".onnx", ".pt", ".pth", ".ckpt", ".safetensors", ".h5"),
    *(".keras", ".tflite", ".pb", ".caffemodel", ".prototxt", ".pkl", ".joblib", ".npy", ".npz"),
}
_MAX_ENTRIES, _MAX_MOUNTS = 100_000, 2000


class View:
    """Paths keep their names in the sandbox. `secrets` stay hidden even inside a folder that is shown whole."""

    def __init__(self, secrets: Iterable[Path] = ()) -> None:
        self._secrets = {path.resolve() for path in secrets if path.exists()}
        self._home = Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111 (Path.home may raise)
        self._shown: set[Path] = set()
        self._links: dict[Path, Path] = {}
        self._entries_seen = 0
        for path in (*map(Path, _SYSTEM), *Path("/etc").glob("java*")):
            self.show_whole(path)

    def show_whole(self, path: Path) -> None:
        """For installed software, which is too large to search."""
        real = self._follow(path)
        if real.exists() and not self._is_secret(real):
            self._shown.add(real)

    def show_installation(self, prefix: Path) -> None:
        """A Python, a virtual environment or the like, without what else its owner keeps in that folder."""
        # In ~/.local and ~, `share` holds the user's own data.
        personal = prefix in (self._home, self._home / ".local")
        for part in _INSTALLATION_PARTS:
            if part != "share" or not personal:
                self.show_whole(prefix / part)

    def show_named(self, path: Path) -> None:
        """A file or folder that the user named, unless it is the host's data."""
        real = self._follow(path)
        if self._is_secret(real) or any(map(self._holds_dataset, real.parents)):
            return
        if real.is_file():
            if self._is_detector_file(real):
                self._shown.add(real)
        elif self.is_general(real):
            self.show_code(real)
        elif real.is_dir() and not is_host_folder(real):
            # Mounting the entries and not the folder leaves the folder itself writable, as scratch space.
            self._add(real, self._detector_entries(real)[0])

    def show_code(self, folder: Path, depth: int = 0) -> None:
        """Only programs, modules, packages and weights, down to `depth` folders below."""
        real = self._follow(folder)
        if not real.is_dir() or self._is_secret(real) or any(map(self._holds_dataset, (real, *real.parents))):
            return
        for entry in self._entries(real):
            if entry.name.startswith(".") or entry.is_symlink() or not os.access(entry, os.R_OK):
                continue
            if entry.is_file():
                is_code = entry.suffix.lower() in _CODE_AND_WEIGHTS or os.access(entry, os.X_OK)
                if is_code and self._is_detector_file(entry):
                    self._shown.add(entry)
            elif os.access(entry / "__init__.py", os.R_OK):
                self._add(entry, self._visible_parts(entry))
            elif depth:
                self.show_code(entry, depth - 1)

    def is_general(self, folder: Path) -> bool:
        """Whether it holds all sorts of things, as the home folder does."""
        shared = (Path(tempfile.gettempdir()).resolve(), Path("/tmp"), Path("/etc"), Path("/var"))
        personal = [self._home / name for name in ("Desktop", "Documents", "Downloads", ".local")]
        return self._home.is_relative_to(folder) or folder in (*shared, *personal)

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
        for secret in sorted({*self._secrets, self._home}, reverse=True):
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

    def _is_secret(self, path: Path) -> bool:
        return not self._secrets.isdisjoint((path, *path.parents))

    def _holds_dataset(self, folder: Path) -> bool:
        return not self.is_general(folder) and is_host_folder(folder)

    def _is_detector_file(self, file: Path) -> bool:
        return file not in self._secrets and os.access(file, os.R_OK) and not is_host_file(file)

    def _visible_parts(self, path: Path) -> list[Path]:
        """The path itself if all of it may be shown, and otherwise the largest parts that may."""
        if path.is_symlink():
            return [path]  # never followed: a detector could bring a link to anything
        if path.is_file():
            return [path] if self._is_detector_file(path) else []
        if not path.is_dir() or path in self._secrets or not os.access(path, os.R_OK | os.X_OK):
            return []
        if is_host_folder(path):
            return []
        if (path / "pyvenv.cfg").is_file():
            return [path / part for part in _INSTALLATION_PARTS if (path / part).exists()]
        parts, whole = self._detector_entries(path)
        return [path] if whole else parts

    def _detector_entries(self, folder: Path) -> tuple[list[Path], bool]:
        """The parts of the folder that may be shown, and whether those are all of it."""
        entries = self._entries(folder)
        parts = []
        for entry in entries:
            # Wheels keep their libraries in a folder named .libs.
            if entry.name == ".libs" or not entry.name.startswith("."):
                parts += self._visible_parts(entry)
        return parts, parts == entries

    def _entries(self, folder: Path) -> list[Path]:
        entries = sorted(folder.iterdir()) if os.access(folder, os.R_OK | os.X_OK) else []
        self._entries_seen += len(entries)
        if self._entries_seen > _MAX_ENTRIES:
            raise _too_many_files(folder)
        return entries

    def _add(self, folder: Path, parts: list[Path]) -> None:
        for part in parts:
            if part.is_symlink():
                self._links[part] = part.readlink()
            else:
                self._shown.add(part)
        if len(self._shown) + len(self._links) > _MAX_MOUNTS:
            raise _too_many_files(folder)


def _too_many_files(folder: Path) -> MorphsetError:
    return MorphsetError(
        f"There are too many files in and around {folder} to sort out for the sandbox. "
        "Put the detector in a folder of its own, and run the command from there."
    )
