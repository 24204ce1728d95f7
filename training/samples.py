"""The parts of the public data as studies, sharing one cache of faces and templates."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.recognizers.onnx_embedding import OnnxEmbedding
from qualipred.recognizers.recognizer import Recognizer, load_recognizer
from qualipred.study.extraction import Extractor, StudySettings
from training.data import SHARED, WORK, images
from training.teachers import compile_network

CLASSICAL = ("isv", "gabor-jet", "lgbphs", "clda", "pca")
RECOGNIZERS = ("mobilefacenet", *CLASSICAL)
"""Those that have a profile for the newest analyser."""


class OpenVinoEmbedding(OnnxEmbedding):
    """The same model and preprocessing, several times faster, on one thread."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._compiled = compile_network(path)

    def forward(self, tensor: NDArray) -> NDArray:
        return np.concatenate([self._compiled(face[None])[0] for face in tensor])


def open_recognizer(name: str) -> Recognizer:
    if name == "mobilefacenet":
        return OpenVinoEmbedding(SHARED / "models" / "mobilefacenet.onnx")
    return load_recognizer(name)


def open_extractor(workers: int = 1) -> Extractor:
    return Extractor(StudySettings(models_dir=SHARED / "models", cache=WORK / "templates", workers=workers))


def labelled(part: str) -> pd.DataFrame:
    """A part's images with their labels. A Yale photo that is in both sets counts once, as the whole head."""
    table = images(part).drop(columns=["family", "part", "fiducials"]).rename(columns={"view": "true_view"})
    photo = table["subject"] + table["path"].map(lambda path: Path(path).stem)
    twice = (table["set"] == "yaleb") & photo.isin(photo[table["set"] == "yaleb-full"])
    return table[~twice].reset_index(drop=True)
