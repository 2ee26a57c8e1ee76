"""Loading a worker's models and kernels while Prefect starts, when the other cores would be idle."""

from morphset.cameras.capture import capture, draw_capture
from morphset.faces.face import Face
from morphset.faces.matchers import embed_image
from morphset.morphers.base import Request
from morphset.pipelines.demo import SAMPLE
from morphset.pipelines.single_image import blend_faces, finish
from morphset.postprocess.huffman_png import huffman_png
from morphset.rendering.frame import DEFAULT_SIZE, frame_for
from morphset.support.seeds import generator


def warm_up(matchers: list[str]) -> None:
    holder = Face.open(SAMPLE / "enrolment/s0001.jpg")
    hidden = Face.open(SAMPLE / "enrolment/s0002.jpg")
    blend = blend_faces(holder, hidden, "landmark", Request(frame_for(DEFAULT_SIZE), shape=0.5, texture=0.5))
    image = capture(finish(blend, retouch=True), draw_capture(generator("warm-up")))
    huffman_png(image)
    embed_image(image, matchers)
