"""The protocol that every recognizer follows, and how one is found by name."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.plugins import load_plugin, plugin_names
from qualipred.recognizers.onnx_embedding import NAMED_MODELS, OnnxEmbedding, find_named_model


class Recognizer(Protocol):
    name: str

    @property
    def identity(self) -> str:
        """Changes whenever the same faces would get other templates or scores."""
        ...

    def crop(self, image: NDArray[np.uint8], landmarks: NDArray) -> NDArray:
        """Align one face of a BGR image by its landmarks (5, 2), always to the same shape.

        It is the only method that several threads call at once.
        """
        ...

    def embed(self, crops: NDArray) -> NDArray:
        """Turn stacked crops into numeric templates, one along the first axis for each."""
        ...

    def compare(self, probes: NDArray, references: NDArray) -> NDArray[np.float32]:
        """Return (probes, references) scores. Higher is more alike."""
        ...


def recognizer_names() -> list[str]:
    return [*plugin_names("recognizer"), *NAMED_MODELS]


def load_recognizer(
    name: str | Path, models_dir: Path | None = None, options: Mapping[str, str] | None = None
) -> Recognizer:
    """Open a built-in recognizer, a plug-in, a named ONNX model or an ``.onnx`` file.

    ``options`` are keyword arguments as a user types them. Each is converted to the type of its default.
    """
    name = str(name)
    if name.lower().endswith(".onnx"):
        return OnnxEmbedding(Path(name), **_typed(OnnxEmbedding, name, options))
    known = {each.lower(): each for each in recognizer_names()}
    if name.lower() not in known:
        raise InputError(
            f"There is no recognizer named '{name}'. Give an .onnx file or one of: {', '.join(known)}."
        )
    name = known[name.lower()]
    if name in NAMED_MODELS:
        preset: dict[str, Any] = {"name": name, "preset": NAMED_MODELS[name].preset, "channels": "rgb"}
        return OnnxEmbedding(
            find_named_model(name, models_dir), **preset | _typed(OnnxEmbedding, name, options)
        )
    factory = load_plugin("recognizer", name)
    arguments = _typed(factory, name, options)
    if "models_dir" in inspect.signature(factory).parameters:
        arguments["models_dir"] = models_dir
    return factory(**arguments)


def _typed(factory: Callable[..., Any], name: str, options: Mapping[str, str] | None) -> dict[str, Any]:
    kinds = {
        key: type(parameter.default)
        for key, parameter in inspect.signature(factory).parameters.items()
        if type(parameter.default) in (int, float, str)
    }
    typed = {}
    for key, value in (options or {}).items():
        if key not in kinds:
            raise InputError(f"{name} has no option '{key}'. Its options: {', '.join(kinds) or 'none'}.")
        try:
            typed[key] = kinds[key](value)
        except ValueError:
            wanted = "a whole number" if kinds[key] is int else "a number"
            raise InputError(f"The option {key} of {name} must be {wanted}, not '{value}'.") from None
    return typed
