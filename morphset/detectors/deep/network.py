"""The network that judges patches, and the ONNX file that judges a face by them."""

import io
import warnings

import torch
from torch import Tensor, nn
from torch.nn import functional

from morphset.detectors.deep import patches
from morphset.detectors.deep.efficientnet import EfficientNet
from morphset.detectors.onnx_file import METADATA_KEY, Description

_LEAST_CONTRAST = 8.0
"""In levels. It keeps the noise of a flat patch from being blown up."""
_DETAIL_GAIN = 2.0
"""A morph shows in fine detail, to which weights from ImageNet pay little heed."""


class PatchNetwork(nn.Module):
    """n x side x side x 3 pixels, from 0 to 255, to n logits. Higher means morph."""

    def __init__(self) -> None:
        super().__init__()
        self.features = EfficientNet()
        self.head = nn.Linear(self.features.channels, 1)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, pixels: Tensor) -> Tensor:
        x = pixels.permute(0, 3, 1, 2).float()
        # Brightness, tint and contrast belong to the camera and the skin, so they are taken out.
        x = x - x.mean((2, 3), keepdim=True)
        contrast = x.square().mean((1, 2, 3), keepdim=True).sqrt()
        x = x / (contrast + _LEAST_CONTRAST)
        detail = x - functional.avg_pool2d(x, 5, stride=1, padding=2, count_include_pad=False)
        return self.head(self.features(x + _DETAIL_GAIN * detail))[:, 0]


class FaceNetwork(nn.Module):
    """n face crops to n scores from 0 to 1, by the mean of the logits of each one's patches."""

    def __init__(self, patch_network: PatchNetwork) -> None:
        super().__init__()
        self.patch_network = patch_network

    def forward(self, crops: Tensor) -> Tensor:
        side = patches.SIDE
        cut = [crops[:, top : top + side, left : left + side] for left, top in patches.corners()]
        return self.patch_network(torch.cat(cut)).view(len(cut), -1).mean(0).sigmoid()


def to_onnx(network: PatchNetwork, description: Description) -> bytes:
    import onnx

    example = torch.zeros((1, patches.CROP, patches.CROP, 3), dtype=torch.uint8)
    buffer = io.BytesIO()
    # PyTorch's newer exporter needs a further package, onnxscript, and warns whoever uses this one.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            FaceNetwork(network).cpu().eval(),
            (example,),
            buffer,  # type: ignore[arg-type]
            input_names=["image"],
            output_names=["score"],
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_model_from_string(buffer.getvalue())
    onnx.helper.set_model_props(model, {METADATA_KEY: description.model_dump_json()})
    return model.SerializeToString()
