"""Where the faces' sketches lie on a frame's grid."""

from dataclasses import dataclass
from functools import lru_cache

from morphset.faces import sketch
from morphset.rendering.frame import Frame


@dataclass(frozen=True)
class SketchView:
    window: tuple[slice, slice]
    """The rows and columns of nodes."""
    origin: tuple[float, float]
    """The window's first node, in the sketch."""
    step: float
    """Sketch pixels from one node to the next."""
    scale: float
    """Sketch pixels in one pixel of the frame."""

    @staticmethod
    @lru_cache(maxsize=64)
    def of(frame: Frame, inset: float = 0.0) -> "SketchView":
        """`inset` leaves out that many inter-eye distances on every side."""
        scale = sketch.UNIT / frame.eye_distance
        step = scale * frame.cell
        edge = inset * sketch.UNIT
        x, y = (sketch.EYES[0] - frame.eyes[0] * scale).tolist()  # the frame's corner, in the sketch

        def nodes_inside(start: float, side: int, count: int) -> slice:
            first = int((edge - start) / step) + 1
            end = int((side - edge - start) / step)
            return slice(max(0, first), min(count, end))

        rows = nodes_inside(y, sketch.SIZE[1], frame.grid[0])
        columns = nodes_inside(x, sketch.SIZE[0], frame.grid[1])
        origin = (x + columns.start * step, y + rows.start * step)
        return SketchView(window=(rows, columns), origin=origin, step=step, scale=scale)

    @property
    def corner(self) -> tuple[int, int]:
        return self.window[0].start, self.window[1].start

    @property
    def blur(self) -> float:
        """The blur that keeps the sketch from aliasing on the grid."""
        return round(0.7 * self.step, 2)

    def place(self, along: float) -> tuple[float, float, float, float]:
        """For kernels: the origin, the step, and the factor on the field for a face that moves `along` it."""
        return *self.origin, self.step, along * self.scale
