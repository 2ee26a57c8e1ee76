"""Morphs drawn by a GAN from the two people's latents."""

from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from morphset.faces.face import Face
from morphset.faces.models import MODELS
from morphset.morphers.base import GeneratingMorpher, Request
from morphset.morphers.gan.latents import latent_file, load_latent, save_latent
from morphset.morphers.gan.tone import match_tone
from morphset.support.arrays import Array
from morphset.support.errors import require_extra
from morphset.support.seeds import generator as seeded

_in_memory: WeakKeyDictionary[Face, Array] = WeakKeyDictionary()


class GanMorpher(GeneratingMorpher):
    """Interpolates the two latents. Each face is inverted once, and kept under its photo's hash."""

    prepares = True
    steered_by = ("sface",)
    models = tuple(name for name, model in MODELS.items() if model.extra == "gan")

    def __init__(self) -> None:
        require_extra("gan", "Making GAN images", "torch", "safetensors")

    def prepare(self, face: Face, store: Path) -> None:
        self.latent(face, store)

    def prepared(self, sha256: str, store: Path) -> Path:
        return latent_file(store, sha256)

    def latent(self, face: Face, store: Path | None) -> Array:
        from morphset.morphers.gan.inversion import invert
        from morphset.morphers.gan.mobile_stylegan import default_generator

        stored = load_latent(store, face) if store else None
        if stored is not None:
            return stored
        if face not in _in_memory:
            _in_memory[face] = invert(default_generator(), face)
        if store:
            save_latent(store, face, _in_memory[face])
        return _in_memory[face]

    def mixed_latent(self, holder: Face, hidden: Face, request: Request) -> Array:
        """The first slots set the shape of a face and the last ones its colours."""
        a = self.latent(holder, request.store)
        b = self.latent(hidden, request.store)
        share = np.interp(np.arange(len(a)), [len(a) * 0.4, len(a) * 0.6], [request.shape, request.texture])
        return a + share[:, None].astype(np.float32) * (b - a)

    def generate(self, holder: Face, hidden: Face, request: Request) -> Face:
        from morphset.morphers.gan.generator import constant
        from morphset.morphers.gan.mobile_stylegan import default_generator

        noise = seeded("noise", request.seed, holder.sha256, hidden.sha256, request.shape, request.texture)
        image = default_generator().draw(constant(self.mixed_latent(holder, hidden, request)), noise, tall=True)
        return match_tone(Face.from_image(image), holder, hidden, request.texture)


class RefinedGanMorpher(GanMorpher):
    """Goes on to optimise the mixed latent for both identities, as MIPGAN does."""

    def mixed_latent(self, holder: Face, hidden: Face, request: Request) -> Array:
        from morphset.morphers.gan.generator import constant
        from morphset.morphers.gan.mobile_stylegan import default_generator
        from morphset.morphers.gan.refinement import refine

        start = constant(super().mixed_latent(holder, hidden, request))
        alpha = (request.shape + request.texture) / 2
        return refine(default_generator(), start, holder, hidden, alpha).cpu().numpy()
