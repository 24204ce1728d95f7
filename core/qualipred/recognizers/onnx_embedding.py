"""Any ONNX model that turns an ArcFace-aligned crop into an embedding, compared by cosine."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.faces.alignment import ARCFACE_TEMPLATE, align
from qualipred.faces.models import SFACE
from qualipred.recognizers.onnx_graph import Graph, read_graph
from qualipred.recognizers.parts import find_model_file, make_identity, one_of, unit_length
from qualipred.runtime import open_session

PRESETS: dict[str, tuple[tuple[float, ...], tuple[float, ...]]] = {
    "raw": ((0,), (1,)),
    "sface": ((0,), (1,)),
    "insightface": ((127.5,), (127.5,)),
    "unit": ((0,), (255,)),
    "centred": ((127.5,), (1,)),
    "imagenet": ((123.675, 116.28, 103.53), (58.395, 57.12, 57.375)),
}
"""(mean, std), for all channels or for each: the model is given (pixel − mean) / std."""


@dataclass(frozen=True)
class Preprocessing:
    channels: str
    mean: tuple[float, ...]
    std: tuple[float, ...]

    def __str__(self) -> str:
        mean, std = ("|".join(f"{value:g}" for value in values) for values in (self.mean, self.std))
        return f"{self.channels.upper()}, (pixel − {mean}) / {std}"

    def apply(self, bgr: NDArray) -> NDArray[np.float32]:
        pixels = bgr[..., ::-1] if self.channels == "rgb" else bgr
        return (pixels - np.array(self.mean, np.float32)) / np.array(self.std, np.float32)


@dataclass(frozen=True)
class NamedModel:
    file: str
    preset: str
    source: str


NAMED_MODELS = {
    "mobilefacenet": NamedModel("mobilefacenet.onnx", "raw", "InsightFace's model zoo"),
    "sface": NamedModel(SFACE.file, "sface", "'qualipred models fetch sface'"),
    "buffalo_l": NamedModel("w600k_r50.onnx", "insightface", "InsightFace's buffalo_l pack"),
    "buffalo_s": NamedModel("w600k_mbf.onnx", "insightface", "InsightFace's buffalo_s pack"),
    "antelopev2": NamedModel("glintr100.onnx", "insightface", "InsightFace's antelopev2 pack"),
}

_INPUT_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(uint8)": np.uint8}


def find_named_model(name: str, models_dir: Path | None) -> Path:
    return find_model_file(NAMED_MODELS[name].file, models_dir, NAMED_MODELS[name].source)


class OnnxEmbedding:
    def __init__(
        self,
        path: Path,
        name: str = "",
        preset: str = "auto",
        channels: str = "auto",
        mean: float = np.nan,
        std: float = np.nan,
        size: int = 112,
    ) -> None:
        """``mean`` and ``std`` override the preset's. ``size`` serves a model that declares none."""
        self.path, self.name = path, name or path.stem
        channels = one_of("channels", channels, ("auto", "rgb", "bgr"))
        preset = one_of("preset", preset, ["auto", *PRESETS])
        if not (np.isnan(std) or 0 < std < np.inf) or np.isinf(mean):
            raise InputError("The option std must be above 0, and both mean and std must be finite.")
        graph = self._open(size)
        bytes_only = self._type is np.uint8
        guess = "raw" if bytes_only or graph.scales_its_input else "insightface"
        usual = PRESETS[guess if preset == "auto" else preset]
        scaling = (usual[0] if np.isnan(mean) else (mean,), usual[1] if np.isnan(std) else (std,))
        told = preset != "auto" or bytes_only or not (np.isnan(mean) and np.isnan(std))
        self.candidates = [
            Preprocessing(order, *each)
            for order in (("rgb", "bgr") if channels == "auto" else (channels,))
            for each in dict.fromkeys([scaling, *(() if told else PRESETS.values())])
        ]
        """Each preprocessing that the options leave open, the likeliest first."""
        self.preprocessing = self.candidates[0]
        self._file_identity = make_identity(self.name, path, self._size)

    @property
    def identity(self) -> str:
        return f"{self._file_identity} {self.preprocessing}"

    def _open(self, size: int) -> Graph:
        if not self.path.is_file():
            raise InputError(f"The recognizer {self.path} does not exist.")
        try:
            graph = read_graph(self.path)
            self._session = open_session(graph.model, all_cores=True, unpack_weights=graph.packed_weights)
        except ImportError:
            raise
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
        return graph

    def crop(self, image: NDArray[np.uint8], landmarks: NDArray) -> NDArray[np.uint8]:
        width, height = self._size
        return align(
            image, landmarks, (ARCFACE_TEMPLATE - (56, 0)) * height / 112 + (width / 2, 0), self._size
        )

    def embed(self, crops: NDArray) -> NDArray[np.float32]:
        pixels = self.preprocessing.apply(crops)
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
