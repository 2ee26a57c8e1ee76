"""Simulated border gates: their profiles, and a capture, effect by effect in physical order."""

import math
from collections.abc import Mapping
from typing import Annotated, Any

import cv2
import numpy as np

from morphset.cameras import stand_ins
from morphset.cameras.effects import (
    clothes,
    compression,
    exposure,
    focus,
    hairstyle,
    hall,
    lighting,
    motion,
    pose,
    sensor,
    white_balance,
)
from morphset.cameras.effects.scene import encoded, linear_colour
from morphset.faces import regions
from morphset.faces.face import Face
from morphset.support import geometry
from morphset.support.arrays import RGB, Points
from morphset.support.errors import MorphsetError, unknown
from morphset.support.profiles import Range, within
from morphset.support.seeds import generator
from morphset.support.settings import Settings

_ASPECT = 4 / 3
_BLOCK = 8
"""A frame's sides are whole JPEG blocks."""
_MARGIN = 0.16
"""Inter-eye distances that are drawn around the frame, because a turn of the head brings them into view."""
_EYE_HEIGHT = 0.44
"""Where the gate's crop puts the eyes, as a share of its height."""

_MOST_TURN = 12.0
_NEAREST = 0.8
"""A face that is made from one photo bends beyond these degrees of yaw and pitch together, or within these metres.
The built-in gates keep to both."""

_GREY_BELOW = 1.0
"""A probe whose skin differs by fewer levels between its channels is black and white."""
_VARIED_IN_PROBES = ("yaw", "pitch", "side_light", "overhead_light", "exposure_stops", "warmth", "tint")
_PROBE_DISTANCES = (0.26, 0.36)
_PROBE_SHARES = (1.0, 0.25)
"""How much of the drawn pose and light is added to a probe at each of those distances."""


class Gate(Settings):
    """Each capture draws every range once. The defaults are the `e-gate`'s."""

    eye_distance: Annotated[Range, within(40, 240)] = (85.0, 110.0)
    frame_width: Annotated[Range, within(3, 6)] = (3.7, 4.1)
    offset_x: Annotated[Range, within(-0.3, 0.3)] = (-0.12, 0.12)
    offset_y: Annotated[Range, within(-0.3, 0.3)] = (-0.1, 0.1)
    yaw: Annotated[Range, within(-20, 20)] = (-12.0, 12.0)
    pitch: Annotated[Range, within(-20, 20)] = (-8.0, 12.0)
    roll: Annotated[Range, within(-15, 15)] = (-5.0, 5.0)
    distance_metres: Annotated[Range, within(0.35, 10)] = (1.0, 1.6)
    side_light: Annotated[Range, within(0, 5)] = (0.0, 1.2)
    side_azimuth: Annotated[Range, within(-90, 90)] = (-75.0, 75.0)
    overhead_light: Annotated[Range, within(0, 5)] = (0.0, 1.0)
    hall_brightness: Annotated[Range, within(0.01, 2)] = (0.15, 0.5)
    hall_blur: Annotated[Range, within(0.03, 0.5)] = (0.13, 0.2)
    focus_pixels: Annotated[Range, within(0, 4)] = (0.3, 1.0)
    motion_pixels: Annotated[Range, within(0, 15)] = (0.0, 2.0)
    motion_angle: Annotated[Range, within(-90, 90)] = (-90.0, 90.0)
    exposure_stops: Annotated[Range, within(-3, 2)] = (-0.7, 0.2)
    warmth: Annotated[Range, within(-1, 1)] = (-0.2, 0.2)
    tint: Annotated[Range, within(-0.5, 0.5)] = (-0.05, 0.1)
    noise: Annotated[Range, within(0, 0.3)] = (0.015, 0.04)
    jpeg_quality: Annotated[Range, within(20, 100)] = (85.0, 95.0)


BUILT_IN = {
    "e-gate": Gate(),
    "kiosk": Gate(
        eye_distance=(100.0, 120.0),
        frame_width=(3.5, 3.8),
        yaw=(-14.0, 14.0),
        pitch=(-11.0, 15.0),
        distance_metres=(0.55, 0.9),
        side_light=(0.0, 1.5),
        overhead_light=(0.0, 2.6),
        hall_brightness=(0.25, 0.8),
        hall_blur=(0.16, 0.26),
        focus_pixels=(0.3, 1.6),
        motion_pixels=(0.0, 2.0),
        exposure_stops=(-1.1, 0.5),
        warmth=(-0.45, 0.05),
        noise=(0.02, 0.05),
        jpeg_quality=(75.0, 90.0),
    ),
    "corridor": Gate(
        eye_distance=(60.0, 80.0),
        frame_width=(4.2, 4.8),
        yaw=(-15.0, 15.0),
        pitch=(-14.0, 8.0),
        roll=(-6.0, 6.0),
        distance_metres=(1.5, 2.5),
        side_light=(0.2, 2.2),
        overhead_light=(0.0, 3.0),
        hall_brightness=(0.1, 0.4),
        hall_blur=(0.11, 0.17),
        focus_pixels=(0.3, 1.3),
        motion_pixels=(0.5, 4.0),
        exposure_stops=(-1.3, 0.4),
        warmth=(-0.1, 0.4),
        noise=(0.03, 0.07),
        jpeg_quality=(70.0, 90.0),
    ),
}


def draw_gate(name: str, rng: np.random.Generator, custom: Mapping[str, Gate] | None = None) -> dict[str, Any]:
    """All that `gate_capture` needs, as it is recorded. `visit` seeds the hair and clothes, and `seed` the rest."""
    gates = {**BUILT_IN, **(custom or {})}
    if name not in gates:
        raise MorphsetError(unknown("gate", name, gates))
    drawn = {key: round(float(rng.uniform(low, high)), 4) for key, (low, high) in gates[name]}
    width = drawn["frame_width"] * drawn["eye_distance"]
    size = [_BLOCK * round(side / _BLOCK) for side in (width, width * _ASPECT)]
    if name not in (custom or {}):
        share = _MOST_TURN / max(math.hypot(drawn["yaw"], drawn["pitch"]), _MOST_TURN)
        drawn |= {key: round(drawn[key] * share, 4) for key in ("yaw", "pitch")}
        drawn["distance_metres"] = max(drawn["distance_metres"], _NEAREST)
    seed, visit = rng.integers(1 << 48, size=2).tolist()
    return {"profile": name, "seed": seed, "visit": visit, "size": size, **drawn}


def allow_for_probe(drawn: Mapping[str, Any], genuine_distance: float) -> dict[str, Any]:
    """Milder pose and light for a probe that already lies `genuine_distance` from its enrolment photo, by dlib.

    Such a probe holds much of a gate's variation itself. With all of it added again, the gate would refuse far more
    genuine travellers than a real one may. The result is what to record.
    """
    # In coarse steps, so that another machine's rounding seldom gives another record.
    share = float(np.interp(round(genuine_distance, 2), _PROBE_DISTANCES, _PROBE_SHARES))
    milder = {key: round(drawn[key] * share, 4) for key in _VARIED_IN_PROBES}
    return {**drawn, **milder, "distance_metres": round(drawn["distance_metres"] / share, 4)}


def eyes_in(drawn: Mapping[str, Any]) -> Points:
    """Where the centres of the eyes lie in a capture, whoever it shows."""
    width, height = drawn["size"]
    offset = np.array([drawn["offset_x"], drawn["offset_y"]]) * drawn["eye_distance"]
    centre = np.array([(width - 1) / 2, _EYE_HEIGHT * height]) + offset
    roll = math.radians(drawn["roll"])
    half = np.array([math.cos(roll), math.sin(roll)]) * drawn["eye_distance"] / 2
    return np.array([centre - half, centre + half])


def gate_capture(face: Face, drawn: Mapping[str, Any]) -> RGB:
    """The frame that a gate takes of the person in a probe photo, on another day."""
    seed = drawn["seed"]
    width, height = drawn["size"]
    margin = _BLOCK * round(_MARGIN * drawn["eye_distance"] / _BLOCK)
    level_eyes = eyes_in({**drawn, "roll": 0.0}) + margin
    outline = geometry.apply(geometry.between(face.eyes, level_eyes), face.landmarks.mesh[regions.OVAL])
    visit = drawn.get("visit", seed)  # a stored record may have none, and then has flat clothes of its own
    padded = width + 2 * margin, height + 2 * margin
    for_hair = generator(visit, "hair")
    traveller = hairstyle.restyle(face, padded, level_eyes, _stand_in(face, drawn, for_hair), for_hair)
    traveller = clothes.put_on_coat(traveller, outline, generator(visit, "clothes"), relief="visit" in drawn)
    yaw = pose.turn_towards(drawn["yaw"], face.landmarks.yaw)
    pitch = pose.turn_towards(drawn["pitch"], face.landmarks.pitch)
    traveller = pose.turn(traveller, yaw, pitch, drawn["distance_metres"], eyes_in(drawn) + margin)
    traveller = traveller.cropped(margin, (width, height))
    traveller = lighting.relight(traveller, drawn["side_light"], drawn["side_azimuth"], drawn["overhead_light"])
    light = hall.place(traveller, drawn["hall_brightness"], drawn["hall_blur"], generator(seed, "hall"))
    light = focus.defocus(light, drawn["focus_pixels"])
    light = motion.smear(light, drawn["motion_pixels"], drawn["motion_angle"])
    light = white_balance.misbalance(light, drawn["warmth"], drawn["tint"])
    light = exposure.expose(light, exposure.metered(linear_colour(face.skin)) + drawn["exposure_stops"])
    light = sensor.add_noise(light, drawn["noise"], generator(seed, "sensor"))
    image = encoded(light)
    if np.ptp(face.skin) < _GREY_BELOW:  # a grey face in a coloured hall would be no camera's frame
        image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return compression.compress(image, drawn["jpeg_quality"])


def _stand_in(face: Face, drawn: Mapping[str, Any], rng: np.random.Generator) -> stand_ins.StandIn:
    if "stand_in" in drawn:
        return stand_ins.named(drawn["stand_in"])
    embedding = stand_ins.embedding_of(face)
    if "visit" in drawn:
        return stand_ins.named(stand_ins.choose(embedding, rng))
    return stand_ins.suitable(embedding)[rng.integers(stand_ins.CHOICES)]  # as a record of format 2 chose
