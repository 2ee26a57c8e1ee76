"""The base of every recipe section."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

from morphset.support.errors import unknown


class Settings(BaseModel):
    """Frozen settings that answer a mistyped key with the choices."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        folded = {str(key).lower().replace("-", "_"): value for key, value in data.items()}
        if len(folded) < len(data):
            raise ValueError("a key is given twice, in different spellings")
        for key in folded:
            if key not in cls.model_fields:
                raise ValueError(unknown("key", key, cls.model_fields))
        return folded
