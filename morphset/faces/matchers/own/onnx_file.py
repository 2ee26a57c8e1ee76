"""A recognition network in an ONNX file, as ArcFace and AdaFace are exported."""

from pathlib import Path

from morphset.faces.matchers.crops import ARCFACE_SIDE
from morphset.faces.matchers.own.settings import MatcherSettings
from morphset.faces.networks.network import ImageNetwork, Scaling
from morphset.faces.networks.reading import read_with_weights
from morphset.support.arrays import RGB, Array
from morphset.support.errors import MorphsetError, unknown


class OnnxMatcher:
    """Called with an aligned RGB crop of `side` pixels, it gives the embedding."""

    def __init__(self, settings: MatcherSettings) -> None:
        self.settings = settings
        self.path = Path(str(settings.onnx))
        scaling = Scaling(settings.colour == "bgr", settings.mean, settings.std)
        self.network = ImageNetwork(read_with_weights(self.path), str(self.path), scaling)
        if len(self.network.inputs) != 1:
            raise MorphsetError(f"{self.path} must take one batch of images, not {len(self.network.inputs)}")
        (self.input,) = self.network.inputs
        self.side = self._side()
        self.output = self._output_name()

    def _side(self) -> int:
        lengths = [self.input.height, self.input.width]
        fixed = set(filter(None, lengths))
        if len(fixed) > 1:
            raise MorphsetError(f"{self.path} takes crops of {lengths}, which are not square; use a function.")
        if fixed and self.settings.size not in (None, *fixed):
            raise MorphsetError(f"{self.path} takes crops of {min(fixed)} px, but size is {self.settings.size}")
        return min(fixed, default=self.settings.size or ARCFACE_SIDE)

    def _output_name(self) -> str:
        outputs = self.network.outputs
        names = [output.name for output in outputs]
        if self.settings.output:
            if self.settings.output not in names:
                raise MorphsetError(f"{self.path}: {unknown('output', self.settings.output, names)}")
            return self.settings.output
        # AdaFace also gives the embedding's length, which is one number for each image.
        vectors = [output.name for output in outputs if any(length != 1 for length in output.shape[1:])]
        if len(names) > 1 and len(vectors) != 1:
            raise MorphsetError(f'{self.path} has the outputs {", ".join(names)}; name the embedding: output = "..."')
        return vectors[0] if vectors else names[0]

    def __call__(self, crop: RGB) -> Array:
        (embeddings,) = self.network.run([crop], [self.output])
        return embeddings.reshape(self.input.batch, -1)[0]
