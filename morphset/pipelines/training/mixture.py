"""The settings of a stream."""

from typing import Annotated, Literal

from pydantic import Field

from morphset.cameras.gates import BUILT_IN as GATES
from morphset.pipelines.recipe import Methods, Share
from morphset.support.settings import Settings, as_list, as_range, folded

_Alpha = Annotated[float, Field(gt=0, lt=1)]
_Quality = Annotated[int, Field(ge=1, le=100)]
_Name = Annotated[str, folded]


class Mixture(Settings):
    seed: Annotated[int, Field(ge=0)] = 0
    length: Annotated[int, Field(ge=1)] = 100_000
    morph_share: Share = 0.5
    variety: Share = 1.0
    """The share of samples that vary in camera and, if they are morphs, in how they were finished."""
    weights: Annotated[list[Annotated[float, Field(gt=0)]], as_list] | None = None
    """How often each source is drawn from. Without it, all equally often."""
    methods: Methods = ["landmark", "opencv"]
    alpha: Annotated[tuple[_Alpha, _Alpha], as_range] = (0.3, 0.5)
    pairs: Annotated[Literal["lookalike", "random"], folded] = "lookalike"
    neighbours: Annotated[int, Field(ge=1, le=1000)] = 10
    retouch: Share | None = None
    """The share of morphs that are fully retouched, the rest being cross-fades. Without it, `variety` decides."""
    printscan: Share = 0.0
    profiles: Annotated[list[_Name], Field(min_length=1), as_list] = ["photo-lab"]
    compression: Share = 0.0
    jpeg_quality: Annotated[tuple[_Quality, _Quality], as_range] = (40, 95)
    sources: bool = False
    probe: bool = False
    gates: Annotated[list[_Name], as_list] = list(GATES)
    """The gates that capture a probe. With none, it is the probe photo as it is."""
    workers: Annotated[int, Field(ge=1)] | None = None
    """Processes that analyse the photos at the first start. Without it, one for each core."""
