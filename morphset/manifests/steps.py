"""The steps that an image is made by. Each is stored as its name and its parameters.

To add one, write its class here and say how it is applied in `pipelines/build/from_record.py`.
"""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

from morphset.support.errors import unknown

_BY_NAME: dict[str, type["Step"]] = {}


class Step(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")
    name: ClassVar[str]
    outside: ClassVar[bool] = False
    """It was done outside morphset, so its result was imported and cannot be made again."""

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if "name" in vars(cls):
            _BY_NAME[cls.name] = cls

    @classmethod
    def from_params(cls, params: dict[str, Any]) -> Self:
        return cls.model_validate(params)

    @property
    def params(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)

    @property
    def stored(self) -> dict[str, Any]:
        return {"name": self.name, "params": self.params}


class DrawnStep(Step):
    """A step whose parameters were drawn from a profile. They are stored beside the step's own."""

    drawn: dict[str, Any]

    @classmethod
    def from_params(cls, params: dict[str, Any]) -> Self:
        drawn = dict(params)
        own = {key: drawn.pop(key) for key in cls.model_fields if key in drawn}
        return cls.model_validate({**own, "drawn": drawn})

    @property
    def params(self) -> dict[str, Any]:
        return self.drawn | self.model_dump(mode="json", exclude={"drawn"})


class MorphStep(Step):
    name = "morph"
    method: str
    shape: float
    texture: float
    """The hidden identity's share of the geometry, and of the colours."""
    seed: int
    templates: list[str] | None = None
    """Hashes of the landmark files that the user supplied."""


class ReconstructStep(Step):
    """A generator redraws one face."""

    name = "reconstruct"
    method: str
    seed: int


class RetouchStep(Step):
    name = "retouch"
    steps: list[str]
    holders_skin: Literal[True] | None = None
    """A generated face gets all of the holder's fine skin texture. Without it, it gets a quarter."""


class FrameStep(Step):
    name = "frame"
    size: tuple[int, int]
    headroom: float | None = None
    """Distances between the eyes from them to the top edge, where the holder's hair needs more than is usual."""


class CaptureStep(DrawnStep):
    """Removes the traces of the source photos' encoding from a document of either class."""

    name = "capture"


class FieldStep(DrawnStep):
    """The applicant's camera, which all of a holder's documents share."""

    name = "field"
    seed: int
    """Of this image's noise."""


class GateStep(DrawnStep):
    """A border gate's camera, simulated from a probe photo."""

    name = "gate"
    size: tuple[int, int]


class PrintScanStep(DrawnStep):
    name = "printscan"
    size: tuple[int, int]


class EditStep(Step):
    """The image went through a person's editor, and was imported. A capture step that follows was applied then."""

    name = "edit"
    outside = True
    editor: str


class ForeignMorphStep(Step):
    """Another tool made the morph, and it was imported. The steps that follow were applied as it came in."""

    name = "foreign_morph"
    outside = True
    method: str
    pixels: str
    """The SHA-256 of the pixels that the tool gave."""
    holders_detail: Literal[True] | None = None
    """Its fine detail was brought to the strength of that in the holder's bona fide image."""


class ScanStep(Step):
    """The image was printed on real paper, and its scan was imported."""

    name = "scan"
    outside = True
    page: str
    photo: int
    """Its place on the page, from 1."""
    dpi: int


class EncodeStep(Step):
    name = "encode"
    format: Literal["png", "jpeg2000", "jpeg"]
    budget: int | None = None
    quality: int | None = None
    """Of a JPEG that has no budget."""
    coding: Literal["huffman"] | None = None
    """How a PNG's pixels are compressed. Without it, they are compressed by zlib."""
    quantiser: Literal[4] | None = None
    """The step of JPEG 2000's quantiser, in levels. Without it, the step is 1."""


PNG = EncodeStep(format="png")
HUFFMAN_PNG = EncodeStep(format="png", coding="huffman")


def _read(stored: object) -> Step:
    if isinstance(stored, Step):
        return stored
    if not isinstance(stored, dict) or not isinstance(stored.get("params"), dict):
        raise ValueError("a step has a name and params")
    name = str(stored.get("name"))
    if name not in _BY_NAME:
        raise ValueError(unknown("step", name, _BY_NAME))
    return _BY_NAME[name].from_params(stored["params"])


AnyStep = Annotated[Step, PlainValidator(_read), PlainSerializer(lambda step: step.stored)]
"""The type of a field that holds a step of any class."""
