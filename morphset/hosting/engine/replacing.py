"""Telling which of an engine's releases a new one takes the place of."""

from contextlib import suppress
from pathlib import Path

from morphset.hosting.folders import HeldBenchmark
from morphset.sets.release import Release, read_release
from morphset.support.errors import MorphsetError
from morphset.support.files import IMAGE_SUFFIXES


def earlier_releases(benchmarks: list[HeldBenchmark], path: Path, names: list[str], named: bool) -> set[str]:
    """Their commitments. `names` are those that the release's benchmarks would get, and `named` if the host gave one.

    They are the releases that hold mostly the same images, and that of the named benchmark. Failing those, it is the
    one release that has been erased, or else that of the benchmarks with these names, or else the only one.
    """
    new = read_release(path)
    others = [held for held in benchmarks if held.offer.commitment != new.commitment]
    on_disk = {held.offer.commitment: _on_disk(held) for held in others}
    alike = {commitment for commitment, old in on_disk.items() if old and _is_reissued(old, new)}
    of_names = {held.offer.commitment for held in others if held.offer.name in names}
    if found := alike | (of_names if named else set()):
        return found
    erased = {commitment for commitment, old in on_disk.items() if old is None}
    if len(others) < len(benchmarks):  # it is here already, and this only repeats the command
        return set()
    for candidates in (erased, of_names, set(on_disk)):
        if len(candidates) == 1:
            return candidates
    if others:
        raise MorphsetError(
            f"{path} does not hold the images of any release here, so it is not clear which it replaces. "
            "Give one benchmark of that release with --name; `morphset host list` shows them."
        )
    return set()


def _on_disk(held: HeldBenchmark) -> Release | None:
    with suppress(MorphsetError):
        release = read_release(held.release)
        return release if release.commitment == held.offer.commitment else None
    return None


def _is_reissued(old: Release, new: Release) -> bool:
    old_images, new_images = _images(old), _images(new)
    return old.hosted == new.hosted and 2 * len(old_images & new_images) > min(len(old_images), len(new_images))


def _images(release: Release) -> set[str]:
    return {sha256 for path, sha256 in release.files.items() if Path(path).suffix.lower() in IMAGE_SUFFIXES}
