"""Reading a sealed release, with or without its key."""

from pathlib import Path

import pyrage
from pydantic import BaseModel

from morphset.manifests.folder import check_format, read_json
from morphset.manifests.protocols.detection import Task
from morphset.manifests.records import Record
from morphset.manifests.subjects import Subject
from morphset.support.errors import MorphsetError
from morphset.support.files import file_problems, read_text, sha256_bytes

FORMAT = 1
RELEASE, TRUTH = "release.json", "truth.age"
_KEY_START = "AGE-SECRET-KEY-"


class Release(BaseModel):
    tool: str = "morphset"
    format: int = FORMAT
    hosted: bool
    protocols: list[str]
    commitment: str
    """SHA-256 of the decrypted truth, which holds a random salt."""
    files: dict[str, str]


class Truth(BaseModel):
    salt: str
    records: list[Record]
    """With their paths in the release."""
    subjects: list[Subject]
    protocols: dict[str, list[Task]]


def is_release(root: Path) -> bool:
    return (root / RELEASE).is_file()


def read_release(root: Path) -> Release:
    check_format(root / RELEASE, read_json(root / RELEASE, dict).get("format"))
    return read_json(root / RELEASE, Release)


def is_key(path: Path) -> bool:
    return path.is_file() and path.stat().st_size < 4096 and _KEY_START.encode() in path.read_bytes()


def read_key(path: Path, tighten: bool = False) -> pyrage.x25519.Identity:
    lines = [line.strip() for line in read_text(path, 1 << 20).splitlines()]
    try:
        identity = pyrage.x25519.Identity.from_str(next((x for x in lines if x.startswith(_KEY_START)), ""))
    except pyrage.IdentityError as error:
        raise MorphsetError(f"{path} is not an age secret key") from error
    if tighten and path.stat().st_mode & 0o077:
        path.chmod(0o600)
    return identity


def open_truth(root: Path, key: Path) -> Truth:
    release = read_release(root)
    try:
        plain = pyrage.decrypt((root / TRUTH).read_bytes(), [read_key(key)])
    except (pyrage.DecryptError, OSError) as error:
        raise MorphsetError(f"{key} does not open {root / TRUTH}: {error}") from error
    if sha256_bytes(plain) != release.commitment:
        raise MorphsetError(f"{root / TRUTH} is not the truth that the release committed to")
    return Truth.model_validate_json(plain)


def release_problems(root: Path, key: Path | None = None, revealed: Path | None = None) -> list[str]:
    """`revealed` is a decrypted truth that the host has published."""
    release = read_release(root)
    problems = list(file_problems(root, release.files))
    if revealed and sha256_bytes(revealed.read_bytes()) != release.commitment:
        return [*problems, f"{revealed} is not the truth that the release committed to"]
    truth = open_truth(root, key) if key else read_json(revealed, Truth) if revealed else None
    for record in truth.records if truth else []:
        if release.files.get(record.path) != record.sha256:
            problems.append(f"{record.path} is not the image that was sealed")
    return problems
