"""The recipe's sections on who is morphed with whom, and who goes into which split."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from morphset.faces.matchers import BUILT_IN
from morphset.manifests.inputs.subjects import attribute_name
from morphset.manifests.records import SPLITS
from morphset.manifests.splits import BALANCED_BY_DEFAULT
from morphset.support.settings import Settings, as_list, folded

SAME_BY_DEFAULT = ["gender", "ethnicity"]


def _standard_columns(names: list[str]) -> list[str]:
    return list(dict.fromkeys(map(attribute_name, names)))


def _standard_matchers(names: list[str]) -> list[str]:
    """In lower case, but for a deepface model's name after the colon. The recipe as a whole checks that they exist."""
    parts = (name.strip().partition(":") for name in names)
    return list(dict.fromkeys(family.lower() + colon + model for family, colon, model in parts))


ColumnNames = Annotated[list[str], as_list, AfterValidator(_standard_columns)]
MatcherNames = Annotated[list[str], Field(min_length=1), as_list, AfterValidator(_standard_matchers)]


class Pairing(Settings):
    strategy: Annotated[Literal["lookalike", "random"], folded] = "lookalike"
    matchers: MatcherNames = list(BUILT_IN)
    same: ColumnNames = SAME_BY_DEFAULT
    most_years_apart: Annotated[float, Field(ge=0)] = 15.0
    partners: Annotated[int, Field(ge=1, le=100)] = 1
    across_sites: bool = False


class Splits(Settings):
    train: Annotated[float, Field(ge=0)] = 0.5
    dev: Annotated[float, Field(ge=0)] = 0.2
    test: Annotated[float, Field(ge=0)] = 0.3
    balance: ColumnNames = list(BALANCED_BY_DEFAULT)

    @model_validator(mode="after")
    def _whole(self) -> Self:
        total = self.train + self.dev + self.test
        if min(abs(total - 1), abs(total / 100 - 1)) > 0.011:
            raise ValueError(f"train, dev and test must add up to 1 or to 100, not {total:g}")
        return self

    @property
    def shares(self) -> list[float]:
        """Of train, dev and test. They add up to 1."""
        total = self.train + self.dev + self.test
        return [round(getattr(self, split) / total, 9) for split in SPLITS]
