"""Reading the constants of a network that is stored as OpenVINO IR, without OpenVINO."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from morphset.support.arrays import Array


class Network:
    """Layers are named by their ids, which rise in the order of execution."""

    def __init__(self, graph: Path, weights: Path) -> None:
        root = ElementTree.parse(graph).getroot()
        self._bytes = weights.read_bytes()
        self._layers = {int(layer.attrib["id"]): layer for layer in root.iterfind("layers/layer")}
        self._inputs: dict[tuple[int, int], int] = {}
        self._user: dict[int, int] = {}
        for edge in root.iterfind("edges/edge"):
            source, target, port = (int(edge.attrib[key]) for key in ("from-layer", "to-layer", "to-port"))
            self._inputs[target, port] = source
            self._user[source] = target

    def kind(self, layer: int) -> str:
        return self._layers[layer].attrib["type"]

    def of_kind(self, kind: str) -> list[int]:
        return [layer for layer in self._layers if self.kind(layer) == kind]

    def input(self, layer: int, port: int = 0) -> int:
        return self._inputs[layer, port]

    def after(self, layer: int) -> int:
        return self._user[layer]

    def constant(self, layer: int, port: int = 1) -> Array:
        """The float constant that feeds a port of a layer."""
        (data,) = self._layers[self.input(layer, port)].iterfind("data")
        shape = [int(side) for side in data.attrib["shape"].split(",") if side.strip()]
        return np.frombuffer(self._bytes, "<f4", int(np.prod(shape)), int(data.attrib["offset"])).reshape(shape)
