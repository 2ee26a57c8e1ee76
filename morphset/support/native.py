"""A clear message where OpenCV lacks a system library, as it does on servers without a screen."""

from morphset.support.errors import MorphsetError


def missing_library(error: ImportError) -> MorphsetError:
    """The error to show. Any other import error is raised as it is."""
    if not any(name in str(error) for name in ("libGL", "libglib", "libgthread", "libxcb")):
        raise error
    return MorphsetError(
        f"OpenCV needs a system library ({error}). On Debian or Ubuntu run: apt-get install libgl1 libglib2.0-0. "
        "On Fedora or RHEL run: dnf install mesa-libGL glib2."
    )
