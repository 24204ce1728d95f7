"""What recognizers share: their files and runtime, identities, checked options and the cosine."""

import hashlib
from collections.abc import Collection
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.faces.models import model_folders
from qualipred.shipped import resource


def trained_file(name: str) -> Path:
    return resource(f"recognizers/{name}.npz")


def load_trained(name: str) -> dict[str, NDArray[np.float32]]:
    """The arrays that ``training/recognizers.py`` fitted. They are stored at half precision."""
    with np.load(trained_file(name)) as stored:
        return {key: stored[key].astype(np.float32) for key in stored.files}


def make_identity(name: str, *settings: object) -> str:
    """A name with a hash of everything that decides its scores. A path stands for the file's content."""
    digest = hashlib.sha256()
    for setting in settings:
        digest.update(setting.read_bytes() if isinstance(setting, Path) else repr(setting).encode())
    return f"{name}:{digest.hexdigest()[:16]}"


def one_of(option: str, value: str, allowed: Collection[str]) -> str:
    if value.lower() not in allowed:
        raise InputError(f"The option {option} must be one of {', '.join(allowed)}, not '{value}'.")
    return value.lower()


def unit_length(vectors: NDArray) -> NDArray:
    """Scale along the last axis, so that a dot product is a cosine. Zero stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def find_model_file(name: str, models_dir: Path | None, source: str) -> Path:
    """Someone else's weights, in the models folder or in a pack that was unzipped there."""
    folders = model_folders(models_dir)
    for folder in folders:
        for path in (folder / name, *sorted(folder.glob(f"*/{name}"))):
            if path.is_file():
                return path
    raise InputError(
        f"{name} is not in {folders[0]}. Get it from {source}, and name its folder with --models."
    )
