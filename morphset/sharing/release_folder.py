"""Writing the files of a sealed release, and its key."""

import os
from pathlib import Path

import pyrage

from morphset.sets.release import (
    RELEASE,
    TABLE_FORMAT,
    TRUTH,
    Release,
    TableTruth,
    Truth,
    read_key,
)
from morphset.sets.trial_set import SetKind
from morphset.sharing.ownership import refuse_if_owned
from morphset.support.errors import MorphsetError
from morphset.support.files import sha256_bytes, sha256_file, write_atomic, write_private

_FILE_TIME = 946_684_800


def seal_folder(
    folder: Path,
    truth: Truth | TableTruth,
    identity: pyrage.x25519.Identity,
    hosted: bool,
    table: SetKind | None,
    about: dict[str, str],
) -> Release:
    """Add the encrypted truth and the hashes to a folder that holds the images and the lists."""
    plain = truth.model_dump_json().encode()
    # The truth's length would hint at the number of morphs, so it is padded to a power of two.
    plain = plain.ljust(2 ** (len(plain) - 1).bit_length())
    write_atomic(folder / TRUTH, pyrage.encrypt(plain, [identity.to_public()]))
    paths = [path for path in sorted(folder.rglob("*")) if path.is_file()]
    hashes = {path.relative_to(folder).as_posix(): sha256_file(path) for path in paths}
    release = Release(hosted=hosted, protocols=sorted(truth.protocols), commitment=sha256_bytes(plain), files=hashes)
    release.about = about or None
    if table:  # its first list is the one that is scored by default
        release = release.model_copy(update={"format": TABLE_FORMAT, "table": table, "protocols": [*truth.protocols]})
    write_atomic(folder / RELEASE, release.model_dump_json(indent=1, exclude_none=True) + "\n")
    # Levelling sets each file's change time, so it too goes in the order of the random names.
    for path in sorted(folder.rglob("*")):
        level_file_times(path)
    return release


def level_file_times(path: Path) -> None:
    os.utime(path, (_FILE_TIME, _FILE_TIME))


def check_key_place(key: Path, handed_out: Path) -> None:
    if key.resolve().is_relative_to(handed_out.resolve()):
        raise MorphsetError(f"The key opens the answers, so it must lie outside the release or export: {key}")


def needs_new_key(key: Path) -> bool:
    """An empty file holds no key that could be lost."""
    return not key.exists() or (key.is_file() and key.stat().st_size == 0)


def key_for_sealing(key: Path) -> pyrage.x25519.Identity:
    if not needs_new_key(key):
        return read_key(key, tighten=True)
    refuse_if_owned(key)
    identity = pyrage.x25519.Identity.generate()
    write_private(key, f"# public key: {identity.to_public()}\n{identity}\n")
    return identity
