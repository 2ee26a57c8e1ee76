"""A dataset's `recipe.toml`, which says how to make it again."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomli_w

from morphset.manifests.folder import RECIPE, Info
from morphset.manifests.ledger import Ledger
from morphset.support.files import sha256_bytes


def recipe_file(root: Path, info: Info, ledger: Ledger) -> Iterator[tuple[str, str]]:
    """Its name and text, unless the file there is the user's."""
    if not is_the_users(root):
        pairs = " --pairs FILE" if ledger.pairs_given else ""
        again = f"# To make this dataset again: morphset build TABLE -o NEW --recipe {RECIPE}{pairs}\n\n"
        text = again + tomli_w.dumps(_without_nulls(info.recipe))
        yield RECIPE, _signature(text.encode()) + "\n" + text


def is_the_users(root: Path) -> bool:
    """Whether they wrote or edited the file. It is then never replaced."""
    if not (root / RECIPE).exists():
        return False
    first_line, _, rest = (root / RECIPE).read_bytes().partition(b"\n")
    return first_line != _signature(rest).encode()


def _signature(text: bytes) -> str:
    return f"# Written by morphset ({sha256_bytes(text)[:8]})"


def _without_nulls(table: dict[str, Any]) -> dict[str, Any]:
    """TOML has no null, and a key that is left out means the same."""
    return {
        key: _without_nulls(value) if isinstance(value, dict) else value
        for key, value in table.items()
        if value is not None
    }
