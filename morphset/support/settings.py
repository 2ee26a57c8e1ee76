"""The base of every recipe section."""

from typing import Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from morphset.support.errors import MorphsetError, unknown

folded = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
as_list = BeforeValidator(lambda value: list(value) if isinstance(value, list | tuple) else [value])
"""One value stands for a list of one."""
as_range = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else (value, value))


class Settings(BaseModel):
    """Frozen settings that answer a mistyped key with the choices."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        standard = {
            str(key).lower().replace("-", "_").replace("license", "licence"): value for key, value in data.items()
        }
        if len(standard) < len(data):
            raise ValueError("a key is given twice, in different spellings")
        for key in standard:
            if key not in cls.model_fields:
                raise ValueError(unknown("key", key, cls.model_fields))
        return standard


S = TypeVar("S", bound=BaseModel)


def parse(kind: type[S], values: object, source: str) -> S:
    """Validate, and put the first fault in one line that names its key."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(part for part in fault["loc"] if isinstance(part, str))
        given = "" if fault["type"] == "value_error" else f", not {fault['input']!r}"
        cause = fault["msg"].removeprefix("Value error, ").replace("Input should", "should")
        raise MorphsetError(": ".join(filter(None, [source, key, cause + given]))) from error
