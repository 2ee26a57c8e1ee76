"""Reading a sealed release, with or without its key."""

from pathlib import Path

import pyrage
from pydantic import BaseModel

from morphset.manifests.folder import PROTOCOLS, read_json
from morphset.manifests.inputs.subjects import Subject
from morphset.manifests.protocols.detection import Task
from morphset.manifests.records import Record
from morphset.sets.attacks.task_lists import read_unlabelled
from morphset.sets.trial import Trial
from morphset.sets.trial_set import SetKind
from morphset.support.errors import MorphsetError
from morphset.support.files import file_problems, inside, read_text, sha256_bytes

DATASET_FORMAT = 1
TABLE_FORMAT = 2
"""A release of a table has a truth of another form."""
RELEASE = "release.json"
TRUTH = "truth.age"
_KEY_START = "AGE-SECRET-KEY-"


class Release(BaseModel):
    tool: str = "morphset"
    format: int = DATASET_FORMAT
    table: SetKind | None = None
    """What the table holds that it was sealed from. None for a dataset's release."""
    hosted: bool
    protocols: list[str]
    commitment: str
    """SHA-256 of the decrypted truth, which holds a random salt."""
    files: dict[str, str]
    about: dict[str, str] | None = None
    """The name, sources, licence and consent terms that the dataset's recipe gives."""


class Truth(BaseModel):
    salt: str
    records: list[Record]
    """With their paths in the release."""
    subjects: list[Subject]
    protocols: dict[str, list[Task]]


class TableTruth(BaseModel):
    salt: str
    protocols: dict[str, list[Trial]]
    """With their names and paths in the release."""
    files: dict[str, str]
    originals: dict[str, str]
    """By its path in the release, each image's SHA-256, and its path in the table."""


def is_release(root: Path) -> bool:
    return (root / RELEASE).is_file()


def read_release(root: Path) -> Release:
    stored = read_json(root / RELEASE, dict).get("format")
    if not isinstance(stored, int) or stored > TABLE_FORMAT:
        raise MorphsetError(
            f"{root / RELEASE} has format {stored}, and this morphset reads up to {TABLE_FORMAT}; upgrade morphset"
        )
    return read_json(root / RELEASE, Release)


def read_public_list(root: Path, protocol: str) -> list[Trial]:
    return read_unlabelled(inside(root, f"{PROTOCOLS}/{protocol}.csv"))


def is_key(path: Path) -> bool:
    return path.is_file() and path.stat().st_size < 4096 and _KEY_START.encode() in path.read_bytes()


def read_key(path: Path, tighten: bool = False) -> pyrage.x25519.Identity:
    lines = [line.strip() for line in read_text(path, 1 << 20).splitlines()]
    secret = next((line for line in lines if line.startswith(_KEY_START)), "")
    try:
        identity = pyrage.x25519.Identity.from_str(secret)
    except pyrage.IdentityError as error:
        raise MorphsetError(f"{path} is not an age secret key") from error
    if tighten and path.stat().st_mode & 0o077:
        path.chmod(0o600)
    return identity


def open_truth(root: Path, key: Path) -> Truth:
    if read_release(root).table:
        raise MorphsetError(f"{root} was sealed from a table, and this needs the release of a dataset.")
    return Truth.model_validate_json(_decrypted(root, key))


def open_table_truth(root: Path, key: Path) -> TableTruth:
    return TableTruth.model_validate_json(_decrypted(root, key))


def _decrypted(root: Path, key: Path) -> bytes:
    release = read_release(root)
    try:
        plain = pyrage.decrypt((root / TRUTH).read_bytes(), [read_key(key)])
    except (pyrage.DecryptError, OSError) as error:
        raise MorphsetError(f"{key} does not open {root / TRUTH}: {error}") from error
    if sha256_bytes(plain) != release.commitment:
        raise MorphsetError(f"{root / TRUTH} is not the truth that the release committed to")
    return plain


def release_problems(root: Path, key: Path | None = None, revealed: Path | None = None) -> list[str]:
    """`revealed` is a decrypted truth that the host has published."""
    release = read_release(root)
    problems = list(file_problems(root, release.files))
    plain = revealed.read_bytes() if revealed else None
    if plain is not None and sha256_bytes(plain) != release.commitment:
        return [*problems, f"{revealed} is not the truth that the release committed to"]
    if key:
        plain = _decrypted(root, key)
    if plain is None:
        return problems
    if release.table:
        sealed = TableTruth.model_validate_json(plain).files
    else:
        sealed = {record.path: record.sha256 for record in Truth.model_validate_json(plain).records}
    changed = [path for path, sha256 in sealed.items() if release.files.get(path) != sha256]
    return problems + [f"{path} is not the image that was sealed" for path in changed]
