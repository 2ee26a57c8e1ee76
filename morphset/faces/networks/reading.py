"""Reading an ONNX file, so that onnxruntime itself never opens a path that the file names."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from morphset.support.errors import MorphsetError
from morphset.support.files import inside, require_size

MAX_BYTES = 2000 << 20


def read_model(path: Path, limit: int = MAX_BYTES) -> Any:
    """Without the weights that it keeps in other files."""
    require_size(path, limit)
    return parse_model(path.read_bytes(), str(path))


def parse_model(data: bytes, name: str) -> Any:
    import onnx
    from google.protobuf.message import DecodeError

    try:
        model = onnx.load_model_from_string(data)
    except DecodeError as error:
        raise MorphsetError(f"{name} is not an ONNX model, or it is damaged.") from error
    if not model.graph.output:
        raise MorphsetError(f"{name} is not an ONNX model, or it is damaged.")
    return model


def model_files(path: Path) -> list[Path]:
    """The file, and those beside it that hold its weights."""
    locations = {_location(tensor) for tensor in external_tensors(read_model(path))}
    return [path, *(inside(path.parent, location) for location in sorted(locations))]


def read_with_weights(path: Path) -> Any:
    """Weights in other files are read from beside `path`, and from nowhere else."""
    from onnx.external_data_helper import load_external_data_for_tensor

    model = read_model(path)
    for tensor in external_tensors(model):
        inside(path.parent, _location(tensor))
        try:
            load_external_data_for_tensor(tensor, str(path.parent))
        except Exception as error:  # onnx's errors have no common base
            raise MorphsetError(f"The weights of {path} cannot be read ({error})") from error
        tensor.ClearField("external_data")
        tensor.ClearField("data_location")
    return model


def external_tensors(model: Any) -> list[Any]:
    """Tensors can also sit in attributes, subgraphs, functions and sparse tensors."""
    from onnx import TensorProto

    tensors = (part for part in all_parts(model) if isinstance(part, TensorProto))
    return [tensor for tensor in tensors if tensor.external_data or tensor.data_location == TensorProto.EXTERNAL]


def _location(tensor: Any) -> str:
    return {entry.key: entry.value for entry in tensor.external_data}.get("location", "")


def all_parts(message: Any) -> Iterator[Any]:
    from google.protobuf.message import Message

    yield message
    for field, value in message.ListFields():
        if field.message_type is not None:
            for child in [value] if isinstance(value, Message) else value:
                yield from all_parts(child)
