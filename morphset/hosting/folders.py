"""A host's folder. It has a `site` and an `engine` part, which share nothing but a token and may be moved apart."""

from pathlib import Path
from typing import Annotated, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from morphset.hosting.messages import Offer
from morphset.support.documents import read_json
from morphset.support.errors import MorphsetError
from morphset.support.files import write_private
from morphset.support.folders import make_private
from morphset.support.settings import Settings, parse

SETTINGS = "settings.json"
LOOPBACK = ("127.0.0.1", "localhost", "::1")
S = TypeVar("S", bound=Settings)


def check_address(address: str) -> str:
    try:
        parts = urlsplit(address)
        is_whole = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_whole = False
    if not is_whole or parts.path.strip("/") or parts.query or parts.fragment or parts.username:
        raise MorphsetError(f"The site's address must look like https://morph.example.org, not {address!r}")
    if parts.scheme == "http" and parts.hostname not in LOOPBACK:
        raise MorphsetError(f"Passwords and tokens would travel unencrypted to {address}; use https://.")
    return f"{parts.scheme}://{parts.netloc.lower()}"


Address = Annotated[str, AfterValidator(check_address)]


class SiteSettings(Settings):
    url: Address
    secret_key: Annotated[str, Field(min_length=50)]
    database: str = ""
    """A PostgreSQL URL. Empty for SQLite."""
    lease_seconds: Annotated[float, Field(ge=1)] = 30
    """An engine that is silent for this long is taken to be dead, and its entry is run again."""


class HeldBenchmark(Settings):
    offer: Offer
    release: Path
    key: Path
    train: Path | None = None
    """The dataset that the baselines learn from."""


class EngineSettings(Settings):
    site: Address
    token: Annotated[str, Field(pattern=r"^[!-~]+$")]
    benchmarks: list[HeldBenchmark] = []
    replaced: list[str] = []
    """The commitments of releases that have been replaced, and so may show someone who has withdrawn."""


def site_folder(root: Path) -> Path:
    return root.absolute() / "site"


def engine_folder(root: Path) -> Path:
    return root.absolute() / "engine"


def has_settings(folder: Path) -> bool:
    """Whether this part of a host's folder is on this machine."""
    return (folder / SETTINGS).is_file()


def read_settings(folder: Path, kind: type[S]) -> S:
    path = folder / SETTINGS
    if not has_settings(folder):
        raise MorphsetError(f"{folder.parent} holds no {folder.name}; `morphset host init DIR` makes one.")
    return parse(kind, read_json(path, 1 << 20), str(path))


def write_settings(folder: Path, settings: Settings) -> None:
    make_private(folder)
    write_private(folder / SETTINGS, settings.model_dump_json(indent=2) + "\n")
