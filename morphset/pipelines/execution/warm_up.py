"""Loading a worker's models and kernels while Prefect starts, when the other cores would be idle."""

from morphset.faces.face import Face
from morphset.faces.matchers import embed_image
from morphset.pipelines.demo import SAMPLE
from morphset.pipelines.single_image import morph


def warm_up(matchers: list[str]) -> None:
    holder = Face.open(SAMPLE / "enrolment/s0001.jpg")
    hidden = Face.open(SAMPLE / "enrolment/s0002.jpg")
    embed_image(morph(holder, hidden), matchers)
