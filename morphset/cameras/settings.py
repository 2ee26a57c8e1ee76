"""The recipe's `[gates]` and `[field]` sections."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from morphset.cameras import field, stand_ins
from morphset.cameras.gates import BUILT_IN, Gate, allow_for_probe, draw_gate
from morphset.support.arrays import Array
from morphset.support.errors import unknown
from morphset.support.profiles import with_bases
from morphset.support.seeds import generator
from morphset.support.settings import Settings, as_list, folded


class Gates(Settings):
    mode: Annotated[Literal["auto", "always", "never"], folded] = "auto"
    """`auto` simulates captures if the probes share the enrolment photos' sitting."""
    captures: Annotated[int, Field(ge=1, le=100)] = 3
    """For each person."""
    custom: dict[str, Gate] = {}
    profiles: Annotated[list[Annotated[str, folded]], Field(min_length=1), as_list] = list(BUILT_IN)

    @field_validator("custom", mode="before")
    @classmethod
    def _based(cls, given: Any) -> Any:
        return with_bases(given, BUILT_IN, "e-gate")

    @field_validator("profiles")
    @classmethod
    def _distinct(cls, names: list[str]) -> list[str]:
        return list(dict.fromkeys(names))

    @model_validator(mode="after")
    def _defined(self) -> Self:
        known = [*BUILT_IN, *self.custom]
        for name in self.profiles:
            if name not in known:
                raise ValueError(unknown("gate", name, known))
        return self

    def draws(
        self,
        *identity: object,
        genuine_distances: Sequence[float] = (0.0,),
        embedding: Array | None = None,
        gender: str | None = None,
    ) -> list[dict[str, Any]]:
        """What is drawn for each of one person's captures.

        The gates take turns, from one that depends on the person, so that all are used equally often whatever the
        number of captures. Asking for more captures leaves the earlier ones as they are.

        `genuine_distances` holds the dlib distance from the enrolment photo to each of the person's probes, which
        take turns too. The built-in gates allow for it. A user's own gate does exactly what it was told.

        The captures are of one visit, and share hair and clothes. The face's dlib `embedding` and the `gender`
        choose the stand-in.
        """
        rng = generator("visit", *identity)
        visit: dict[str, Any] = {"visit": int(rng.integers(1 << 48))}
        if embedding is not None:
            visit["stand_in"] = stand_ins.choose(embedding, rng, gender)
        first = int(generator("first gate", *identity).integers(len(self.profiles)))
        draws = []
        for number in range(self.captures):
            name = self.profiles[(first + number) % len(self.profiles)]
            drawn = draw_gate(name, generator("gate", *identity, number), self.custom)
            if name not in self.custom:
                drawn = allow_for_probe(drawn, genuine_distances[number % len(genuine_distances)])
            draws.append(drawn | visit)
        return draws


class FieldCameras(Settings):
    cameras: Annotated[list[Annotated[str, folded]], as_list] = list(field.TRAINING_KINDS)
    """The kinds in train and dev. Without any, a build makes no field images."""
    test_cameras: Annotated[list[Annotated[str, folded]], Field(min_length=1), as_list] = list(field.TEST_KINDS)
    custom: dict[str, field.Camera] = {}

    @field_validator("custom", mode="before")
    @classmethod
    def _based(cls, given: Any) -> Any:
        return with_bases(given, field.BUILT_IN, "compact")

    @model_validator(mode="after")
    def _defined_and_apart(self) -> Self:
        known = [*field.BUILT_IN, *self.custom]
        for name in (*self.cameras, *self.test_cameras):
            if name not in known:
                raise ValueError(unknown("camera", name, known))
            if name in self.cameras and name in self.test_cameras:
                raise ValueError(f"{name} is in both cameras and test_cameras, but the test's kinds must be unseen")
        return self

    def draw(self, for_test: bool, *identity: object) -> dict[str, Any]:
        """One holder's camera."""
        rng = generator("field camera", *identity)
        kinds = self.test_cameras if for_test else self.cameras
        return field.draw_camera(kinds[rng.integers(len(kinds))], rng, self.custom)
