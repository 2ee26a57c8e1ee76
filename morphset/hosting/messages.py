"""Everything that passes between the site and an engine. No message has room for an image, a label or a task."""

import re
from typing import Annotated, Literal, Self, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from morphset.evaluation.metrics.intervals import ROUNDS

Metric = Literal["eer", "bpcer10", "bpcer20", "bpcer100"]
METRICS: tuple[Metric, ...] = get_args(Metric)
Kind = Literal["onnx", "archive", "scores", "baseline"]
NAME_PATTERN = r"^[a-z0-9]+(-[a-z0-9]+)*$"
_MOST_CHARACTERS = 20_000
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def _storable(text: object) -> object:
    return _CONTROL.sub("", text)[:_MOST_CHARACTERS] if isinstance(text, str) else text


Text = Annotated[str, BeforeValidator(_storable)]
Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=0)]
T = TypeVar("T")
ByMetric = dict[Annotated[str, Field(pattern=r"^[\w.]{1,40}$")], T]
"""A stored result may lack a metric that came later, or hold one that has gone."""


class Message(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Datasheet(Message):
    """What a benchmark's images are. It names kinds and counts none of them, so it tells nothing of the labels."""

    name: Text = ""
    sources: Text = ""
    licence: Text = ""
    consent: Text = ""
    methods: list[Text] = []
    alphas: list[Text] = []
    retouching: list[Text] = []
    media: list[Text] = []
    simulated_printers: list[Text] = []
    real_printers: list[Text] = []
    simulated_gates: list[Text] = []
    real_probes: bool = False


class Baseline(Message):
    name: Annotated[Text, Field(max_length=60)]
    request: Annotated[Text, Field(max_length=32)] = ""
    """Differs each time that the host asks for it. The site enters a baseline at most once for each request."""

    @model_validator(mode="before")
    @classmethod
    def _from_a_name(cls, given: object) -> object:
        return {"name": given} if isinstance(given, str) else given


class Offer(Message):
    """A benchmark that an engine can run, as the site will describe it."""

    name: Annotated[str, Field(pattern=NAME_PATTERN, max_length=80)]
    protocol: Annotated[Text, Field(max_length=200)]
    commitment: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    hosted: bool
    differential: bool
    morphs: Count
    bona_fide: Count
    people: Count
    image_format: Annotated[Text, Field(max_length=200)]
    datasheet: Datasheet | None = None
    baselines: list[Baseline] = []
    replaces: bool = False
    """Whether the host means it to take the place of the benchmark's earlier release."""

    @property
    def baseline_names(self) -> list[str]:
        return [baseline.name for baseline in self.baselines]


class Claim(Message):
    offers: list[Offer]


class Job(Message):
    lease: Annotated[str, Field(pattern="^[0-9a-f]{32}$")]
    """Names this try. The site takes a result only from the try that holds the entry now."""
    run: Count
    """The same in every try, so that an engine can go on where an earlier try stopped."""
    heartbeat_seconds: Annotated[float, Field(gt=0)]
    benchmark: str
    kind: Kind
    baseline: str = ""
    size: Count
    sha256: str
    seconds: Annotated[float, Field(gt=0)]
    memory_mb: Count
    processes: Count
    disk_mb: Count
    unpacked_mb: Count


class Assignment(Message):
    job: Job | None
    notices: list[Text]
    """For the host, such as that the site has moved on to another release."""


class Progress(Message):
    stage: Literal["checking", "running"] = "checking"
    percent: Annotated[int, Field(ge=0, le=100)] = 0
    log: Text = ""
    """Of the trial run on synthetic images."""


class Estimate(Message):
    value: Share
    low: Share
    high: Share
    needs: Text | None = None
    """What the benchmark lacks to resolve this rate."""


class BootstrapRounds(Message):
    """A rate in each round of the bootstrap, for the paired test between entries. The site never shows them."""

    low: Annotated[list[Share], Field(min_length=ROUNDS, max_length=ROUNDS)]
    high: Annotated[list[Share], Field(min_length=ROUNDS, max_length=ROUNDS)]


class Failures(Message):
    total: Count
    over_limit: Count
    morph: Count | None
    bona_fide: Count | None
    """None where the count for each class would give a label away."""


class Histogram(Message):
    """The site draws all three figures from this. It holds the failures too unless they are counted by class."""

    edges: Annotated[list[float], Field(min_length=2, max_length=200)]
    morph: list[Count]
    bona_fide: list[Count]

    @model_validator(mode="after")
    def _one_count_for_each_bin(self) -> Self:
        if not len(self.morph) == len(self.bona_fide) == len(self.edges) - 1:
            raise ValueError("each bin needs one count for each class")
        return self


class Subset(Message):
    attribute: Text
    value: Text
    morphs: Count
    bona_fide: Count
    eer: Estimate


class Totals(Message):
    """Sites keep these for years, so a new field needs a default."""

    rates: ByMetric[Estimate]
    failures: Failures
    seconds: Annotated[float, Field(ge=0)] | None
    """For one attempt. None for a score file."""
    histogram: Histogram
    subsets: list[Subset]
    caveats: list[Text] = []
    """What makes the figures look better than they are, such as having learnt from the test's camera."""


class Scored(Message):
    outcome: Literal["scored"] = "scored"
    log: Text
    totals: Totals
    rounds: ByMetric[BootstrapRounds]


class Rejected(Message):
    """The entry is at fault."""

    outcome: Literal["rejected"] = "rejected"
    log: Text
    reason: Text
    met_sealed_data: bool = False
    """It passed its trial run, and failed on every sealed image. That could be a signal, so it uses quota."""


class HandedBack(Message):
    """The engine was stopped, or it has a fault of its own."""

    outcome: Literal["stopped", "fault"]


Outcome = Annotated[Scored | Rejected | HandedBack, Field(discriminator="outcome")]
