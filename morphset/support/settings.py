"""The base of every recipe section."""

import reprlib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from morphset.support.errors import MorphsetError, unknown

folded = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
as_list = BeforeValidator(lambda value: list(value) if isinstance(value, list | tuple) else [value])
"""One value stands for a list of one."""
as_range = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else (value, value))
"""One value stands for a range from it to itself."""


class Settings(BaseModel):
    """Frozen settings that answer a mistyped key with the choices."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        standard = {_standard_key(key): value for key, value in data.items()}
        if len(standard) < len(data):
            raise ValueError("a key is given twice, in different spellings")
        for key in standard:
            if key not in cls.model_fields:
                raise ValueError(unknown("key", key, cls.model_fields))
        return standard


def _standard_key(key: object) -> str:
    return str(key).lower().replace("-", "_").replace("license", "licence").replace("color", "colour")


S = TypeVar("S", bound=BaseModel)


def parse(kind: type[S], values: object, source: str, folder: Path | None = None) -> S:
    """Validate, and put the first fault in one line that names its key. Paths are relative to `folder`."""
    try:
        return kind.model_validate(values, context={"folder": folder})
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(part for part in fault["loc"] if isinstance(part, str))
        cause = fault["msg"].removeprefix("Value error, ").replace("Input should", "should")
        if fault["type"] != "value_error":
            cause += f", not {reprlib.repr(fault['input'])}"
        raise MorphsetError(": ".join(part for part in (source, key, cause) if part)) from error
