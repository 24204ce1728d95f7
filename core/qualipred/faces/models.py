"""Optional model files: where they are looked for, and how one is fetched when the user asks."""

import hashlib
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from qualipred.errors import InputError
from qualipred.output import atomic_output
from qualipred.user_folders import data_folder


@dataclass(frozen=True)
class ModelFile:
    name: str
    purpose: str
    repository: str
    """On Hugging Face."""
    file: str
    sha256: str


YUNET = ModelFile(
    "yunet",
    "face detector",
    "opencv/face_detection_yunet",
    "face_detection_yunet_2023mar.onnx",
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
)
SFACE = ModelFile(
    "sface",
    "recognizer to calibrate",
    "opencv/face_recognition_sface",
    "face_recognition_sface_2021dec.onnx",
    "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
)
MODELS = {model.name: model for model in (YUNET, SFACE)}
DETECTOR_OFFER = (
    "This installation has no face detector. "
    "Qualipred can download it (0.2 MB) from OpenCV's page at Hugging Face."
)
BUNDLED_FOLDER = "models"
"""Beside python.exe in the Windows build."""


def models_folder(chosen: Path | None = None) -> Path:
    """The chosen folder, else that of ``QUALIPRED_MODELS``, else this user's own."""
    return Path(chosen or os.environ.get("QUALIPRED_MODELS") or _own_folder())


def model_folders(chosen: Path | None = None) -> list[Path]:
    """The folders to search, in order."""
    folder = models_folder(chosen)
    if folder != _own_folder() and not folder.is_dir():
        raise InputError(f"The models folder {folder} does not exist. Check --models and QUALIPRED_MODELS.")
    bundled = Path(sys.prefix, BUNDLED_FOLDER)
    return list(dict.fromkeys([folder, _own_folder(), *[bundled] * bundled.is_dir()]))


def find_model(model: ModelFile, chosen: Path | None = None) -> Path | None:
    """The verified file, or None if there is none."""
    for folder in model_folders(chosen):
        if (folder / model.file).is_file():
            _verified_bytes(model, folder / model.file)
            return folder / model.file
    return None


def fetch_model(model: ModelFile, chosen: Path | None = None, copy_of: Path | None = None) -> Path:
    """Put a model in the models folder, from a local copy or else from Hugging Face."""
    content = _verified_bytes(model, copy_of or _download(model))
    path = models_folder(chosen) / model.file
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_output(path, [copy_of] if copy_of else []) as temporary:
        temporary.write_bytes(content)
    return path


def _own_folder() -> Path:
    return data_folder() / "models"


def _verified_bytes(model: ModelFile, path: Path) -> bytes:
    content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != model.sha256:
        raise InputError(
            f"{path} is not the published {model.file}: its SHA-256 differs. "
            f"Delete it, and run 'qualipred models fetch {model.name}'."
        )
    return content


def _download(model: ModelFile) -> Path:
    # Its progress bar would fail under pythonw, which has no standard error.
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(model.repository, model.file, token=False))
    except Exception as error:  # The hub's HTTP client raises types of its own, which vary by version.
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Cannot download {model.file} ({cause}). Get it on another computer from Hugging Face's "
            f"{model.repository}, then run 'qualipred models fetch {model.name} --from FILE'."
        ) from error
