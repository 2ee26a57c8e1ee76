"""JSON and TOML that users hand in, with a quick refusal of what would exhaust the parser."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from morphset.support.errors import MorphsetError
from morphset.support.files import read_text

MAX_JSON_BYTES = 64 << 20
MAX_TOML_BYTES = 1 << 20
MAX_KEY_PARTS = 32
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_LONG_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_KEY_PART}\.){{{MAX_KEY_PARTS}}}", re.M)
"""A key starts a line, a table's header or an inline table's entry. tomllib needs the square of its length."""


def read_json(path: Path, limit: int = MAX_JSON_BYTES) -> Any:
    return parse_json(read_text(path, limit), str(path))


def parse_json(data: str | bytes, source: str) -> Any:
    """`source` names the data in the message."""
    try:
        return json.loads(data)
    except RecursionError as error:
        raise MorphsetError(f"{source} is not JSON that can be read: it is nested too deeply") from error
    except ValueError as error:
        raise MorphsetError(f"{source} is not valid JSON: {error}") from error


def read_toml(path: Path, limit: int = MAX_TOML_BYTES) -> dict[str, Any]:
    text = read_text(path, limit).replace("\xa0", " ")  # text copied from a web page has no-break spaces
    if long_key := _LONG_KEY.search(text):
        line = text.count("\n", 0, long_key.start()) + 1
        raise MorphsetError(f"{path}, line {line}: a dotted key is over the limit of {MAX_KEY_PARTS} parts")
    try:
        return tomllib.loads(text)
    except RecursionError as error:
        raise MorphsetError(f"{path} is not valid TOML: it is nested too deeply") from error
    except ValueError as error:
        raise MorphsetError(f"{path} is not valid TOML: {error}") from error
