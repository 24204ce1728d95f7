"""Any ONNX model that turns an ArcFace-aligned crop into an embedding, compared by cosine."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.faces.alignment import ARCFACE_TEMPLATE, align
from qualipred.faces.models import SFACE
from qualipred.recognizers.parts import find_model_file, make_identity, one_of, open_session, unit_length

PRESETS = {
    "raw": (0.0, 1.0),
    "sface": (0.0, 1.0),
    "insightface": (127.5, 127.5),
    "unit": (0.0, 255.0),
}
"""(mean, std): the model is given (pixel − mean) / std."""


@dataclass(frozen=True)
class NamedModel:
    file: str
    preset: str
    source: str


NAMED_MODELS = {
    "mobilefacenet": NamedModel("mobilefacenet.onnx", "auto", "InsightFace's model zoo"),
    "sface": NamedModel(SFACE.file, "sface", "'qualipred models fetch sface'"),
    "buffalo_l": NamedModel("w600k_r50.onnx", "insightface", "InsightFace's buffalo_l pack"),
    "buffalo_s": NamedModel("w600k_mbf.onnx", "insightface", "InsightFace's buffalo_s pack"),
    "antelopev2": NamedModel("glintr100.onnx", "insightface", "InsightFace's antelopev2 pack"),
}

_INPUT_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(uint8)": np.uint8}


def find_named_model(name: str, models_dir: Path | None) -> Path:
    return find_model_file(NAMED_MODELS[name].file, models_dir, NAMED_MODELS[name].source)


def _scales_its_input(path: Path) -> bool:
    """Whether the graph does arithmetic on the pixels before its first layer, as MXNet exports do."""
    import onnx

    for node in onnx.load(path, load_external_data=False).graph.node:
        if node.op_type in ("Sub", "Mul", "Div"):
            return True
        if node.op_type in ("Conv", "Gemm", "MatMul", "QLinearConv", "ConvInteger"):
            break
    return False


class OnnxEmbedding:
    def __init__(
        self,
        path: Path,
        name: str = "",
        preset: str = "auto",
        channels: str = "rgb",
        mean: float = np.nan,
        std: float = np.nan,
        size: int = 112,
    ) -> None:
        """``mean`` and ``std`` override the preset's. ``size`` serves a model that declares none."""
        self.path, self.name = path, name or path.stem
        self._channels = one_of("channels", channels, ("rgb", "bgr"))
        self._open(size)
        preset = one_of("preset", preset, ["auto", *PRESETS])
        if preset == "auto":
            preset = "raw" if self._type is np.uint8 or _scales_its_input(path) else "insightface"
        self._mean = PRESETS[preset][0] if np.isnan(mean) else mean
        self._std = PRESETS[preset][1] if np.isnan(std) else std
        if not (self._std > 0 and np.isfinite([self._mean, self._std]).all()):
            raise InputError("The option std must be above 0, and both mean and std must be finite.")
        self.preprocessing = f"{self._channels.upper()}, (pixel − {self._mean:g}) / {self._std:g}"
        self.identity = make_identity(self.name, path, self.preprocessing, self._size)

    def _open(self, size: int) -> None:
        if not self.path.is_file():
            raise InputError(f"The recognizer {self.path} does not exist.")
        try:
            self._session = open_session(self.path)
        except Exception as error:  # onnxruntime's errors share no narrower base.
            raise InputError(f"{self.path} is not an ONNX model that can be run: {error}") from error
        inputs = self._session.get_inputs()
        shape = (
            [side if isinstance(side, int) and side > 0 else None for side in inputs[0].shape]
            if inputs
            else []
        )
        if (
            len(inputs) != 1
            or len(shape) != 4
            or 3 not in (shape[1], shape[3])
            or inputs[0].type not in _INPUT_TYPES
        ):
            takes = ", ".join(f"{each.type} {each.shape}" for each in inputs)
            raise InputError(
                f"{self.path} is not a face embedding model: it takes {takes}, not a colour image."
            )
        self._input, self._type, self._batch = inputs[0].name, _INPUT_TYPES[inputs[0].type], shape[0]
        self._planar = shape[1] == 3
        height, width = shape[2:] if self._planar else shape[1:3]
        if not 16 <= size <= 1024:
            raise InputError(f"The option size must be from 16 to 1024, not {size}.")
        self._size = (width or size, height or size)
        outputs = self._session.get_outputs()
        vectors = [each for each in outputs if sum(side != 1 for side in each.shape[1:]) <= 1]
        if not vectors:
            raise InputError(
                f"{self.path} is not a face embedding model: it gives {outputs[0].shape}, not a vector."
            )
        self._output = vectors[0].name

    def crop(self, image: NDArray[np.uint8], landmarks: NDArray) -> NDArray[np.uint8]:
        width, height = self._size
        return align(
            image, landmarks, (ARCFACE_TEMPLATE - (56, 0)) * height / 112 + (width / 2, 0), self._size
        )

    def embed(self, crops: NDArray) -> NDArray[np.float32]:
        pixels = crops[..., ::-1] if self._channels == "rgb" else crops
        pixels = (pixels.astype(np.float32) - self._mean) / self._std
        tensor = np.ascontiguousarray(pixels.transpose(0, 3, 1, 2) if self._planar else pixels, self._type)
        # Small batches stay in the processor's cache. A fixed batch size is filled by repeating faces.
        step = self._batch or 4
        pieces = []
        for start in range(0, len(tensor), step):
            piece = tensor[start : start + step]
            filled = np.resize(piece, (self._batch or len(piece), *piece.shape[1:]))
            pieces.append(self.forward(filled).reshape(len(filled), -1)[: len(piece)])
        embeddings = np.concatenate(pieces).astype(np.float32)
        if not np.isfinite(embeddings).all():
            raise InputError(f"{self.path} gives values that are not finite. {self.advice}")
        return unit_length(embeddings)

    def forward(self, tensor: NDArray) -> NDArray:
        try:
            return self._session.run([self._output], {self._input: tensor})[0]
        except Exception as error:  # As above.
            raise InputError(f"{self.path} failed on input of shape {tensor.shape}: {error}") from error

    def compare(self, probes: NDArray, references: NDArray) -> NDArray[np.float32]:
        return probes @ references.T

    @property
    def advice(self) -> str:
        return (
            f"The model's preprocessing is probably wrong: it was given {self.preprocessing}. Try --option "
            f"preset={'|'.join(PRESETS)}, or set channels, mean and std as the model's authors state them."
        )
