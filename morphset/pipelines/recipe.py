"""The recipe: every choice that shapes a dataset, read from TOML."""

from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from morphset.cameras.settings import FieldCameras, Gates
from morphset.faces.matchers import BUILT_IN, matcher_name
from morphset.faces.matchers.own.code import plugins
from morphset.faces.matchers.own.matcher import own_key
from morphset.faces.matchers.own.settings import OwnMatchers
from morphset.measurements.photo_checks.settings import Checks
from morphset.morphers.registry import method_name
from morphset.pipelines.pairing.settings import MatcherNames, Pairing, Splits
from morphset.postprocess.encoding import CHIPS, Chip, Format
from morphset.postprocess.retouch.steps import STEPS, step_name
from morphset.printscan.profiles import BUILT_IN as PROFILES
from morphset.printscan.profiles import FERRARA, Profile
from morphset.rendering.frame import DEFAULT_SIZE, PRINT_MM, SIDES
from morphset.support.documents import read_toml
from morphset.support.errors import MorphsetError, unknown
from morphset.support.profiles import with_bases
from morphset.support.settings import Settings, as_list, folded, parse


def _distinct(values: list[Any]) -> list[Any]:
    return list(dict.fromkeys(values))


def _each(standard: Callable[[str], str]) -> AfterValidator:
    return AfterValidator(lambda names: _distinct([standard(name) for name in names]))


Share = Annotated[float, Field(ge=0, le=1)]
Some = Field(min_length=1)
Methods = Annotated[list[str], Some, as_list, _each(method_name)]
Side = Annotated[int, Field(ge=128, le=SIDES[-1])]


class About(Settings):
    name: str = "morphset-dataset"
    sources: str = ""
    licence: str = ""
    consent: str = ""


class Intake(Settings):
    least_eye_distance: Annotated[float, Field(ge=20)] = 60.0
    most_yaw: Annotated[float, Field(gt=0, le=90)] = 20.0
    most_pitch: Annotated[float, Field(gt=0, le=90)] = 25.0


class Morphing(Settings):
    methods: Methods = ["landmark", "opencv", "average"]
    alphas: Annotated[list[Annotated[float, Field(gt=0, lt=1)]], Some, as_list, AfterValidator(_distinct)] = [0.3, 0.5]
    shape: Share | None = None
    texture: Share | None = None
    landmarks: Annotated[Literal["detected", "supplied"], folded] = "detected"
    gan_control: bool = False


class Retouch(Settings):
    steps: Annotated[list[str], as_list, _each(step_name)] = list(STEPS)
    keep_unretouched: bool = True


class Images(Settings):
    size: tuple[Side, Side] = DEFAULT_SIZE

    @field_validator("size")
    @classmethod
    def _passport(cls, size: tuple[int, int]) -> tuple[int, int]:
        if abs(size[0] / size[1] * PRINT_MM[1] / PRINT_MM[0] - 1) > 0.01:
            raise ValueError("[width, height] must be in the ratio 35 to 45, such as [413, 531] or [827, 1063]")
        return size


class PrintScan(Settings):
    custom: dict[str, Profile] = {}
    profiles: Annotated[list[str], as_list, _each(lambda name: name.strip().lower())] = ["photo-lab"]

    @field_validator("custom", mode="before")
    @classmethod
    def _based(cls, given: Any) -> Any:
        profiles = with_bases(given, PROFILES, "photo-lab")
        if isinstance(profiles, dict) and FERRARA in profiles:
            raise ValueError(f"{FERRARA} is a built-in model with no keys; give your profile another name")
        return profiles

    @model_validator(mode="after")
    def _defined(self) -> Self:
        known = [FERRARA, *PROFILES, *self.custom]
        if absent := [name for name in self.profiles if name not in known]:
            raise ValueError(unknown("profile", absent[0], known))
        return self


class ChipImage(Settings):
    profile: Annotated[Literal["bsi-6.0", "bsi-5.2.1"], folded] = "bsi-6.0"
    format: Annotated[Format, folded] = "jpeg2000"
    budget: Annotated[int, Field(ge=2048)] | None = None

    @property
    def chip(self) -> Chip:
        return Chip(CHIPS[self.profile].size, self.budget or CHIPS[self.profile].budget)


class Labelling(Settings):
    matchers: MatcherNames = list(BUILT_IN)
    fmr: Annotated[float, Field(gt=0, le=0.1)] = 0.001


class Protocols(Settings):
    shared_demorphing: bool = False


class Recipe(Settings):
    seed: Annotated[int, Field(ge=0)] = 0
    about: About = About()
    intake: Intake = Intake()
    checks: Checks = Checks()
    matchers: OwnMatchers = {}
    pairing: Pairing = Pairing()
    splits: Splits = Splits()
    morphing: Morphing = Morphing()
    retouch: Retouch = Retouch()
    images: Images = Images()
    field: FieldCameras = FieldCameras()
    printscan: PrintScan = PrintScan()
    chip: ChipImage = ChipImage()
    gates: Gates = Gates()
    labelling: Labelling = Labelling()
    protocols: Protocols = Protocols()

    @classmethod
    def load(cls, source: "str | PathLike[str] | dict[str, Any] | Recipe") -> "Recipe":
        """A built-in recipe by name, a TOML file, or its content as a dict."""
        if isinstance(source, Recipe):
            return source
        if isinstance(source, dict):
            return parse(cls, source, "recipe")
        built_in = {path.stem: path for path in sorted(Path(__file__).with_name("recipes").glob("*.toml"))}
        path = Path(source) if Path(source).is_file() else built_in.get(str(source).lower())
        if path is None:
            raise MorphsetError(unknown("recipe", str(source), [*built_in, "or a TOML file"]))
        return parse(cls, read_toml(path), str(source), folder=path.parent)

    @model_validator(mode="after")
    def _known_matchers(self) -> Self:
        for section, names in (("pairing", self.pairing.matchers), ("labelling", self.labelling.matchers)):
            for name in names:
                if name not in BUILT_IN and name not in self.matchers:
                    try:
                        matcher_name(name, [*self.matchers, *plugins()])
                    except MorphsetError as error:
                        raise ValueError(f"{section}.matchers: {error}; or define [matchers.<name>]") from error
        for name in self.pairing.matchers:
            if self.gives_only_scores(name):
                raise ValueError(f"pairing.matchers: {name} gives only scores; choose pairs with it, and pass `pairs=`")
        return self

    def gives_only_scores(self, matcher: str) -> bool:
        return matcher in self.matchers and self.matchers[matcher].kind == "scores"

    def key_of(self, matcher: str) -> str:
        """What a matcher's embeddings and threshold are kept under. For the user's own, it holds the model's hash."""
        return own_key(matcher, self.matchers[matcher]) if matcher in self.matchers else matcher

    def embedding_keys(self, matchers: Iterable[str]) -> dict[str, str]:
        """By name, the keys of those of the matchers that make embeddings."""
        return {name: self.key_of(name) for name in matchers if not self.gives_only_scores(name)}

    @property
    def matcher_keys(self) -> list[str]:
        """Of all the matchers that photos are embedded with. Intake's own checks use the built-in two."""
        return list(self.embedding_keys([*BUILT_IN, *self.pairing.matchers, *self.labelling.matchers]).values())

    @property
    def methods(self) -> list[str]:
        """All that images are made with."""
        return _distinct([*self.morphing.methods, "gan"]) if self.morphing.gan_control else self.morphing.methods
