"""The start of every study: the labelled images, an extractor, and a recognizer that is ready to use."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from qualipred.progress import Progress
from qualipred.recognizers.onnx_embedding import OnnxEmbedding
from qualipred.recognizers.recognizer import Recognizer
from qualipred.study.extraction import Extractor, StudySettings
from qualipred.study.separation import choose_preprocessing


@dataclass(frozen=True)
class Study:
    extractor: Extractor
    recognizer: Recognizer
    described: str
    """The recognizer's name, with any options and any preprocessing that had to be found."""
    summary: list[str]
    """What was decided on the user's behalf."""


@contextmanager
def open_study(
    labelled: pd.DataFrame, recognizer: str | Path, settings: StudySettings | None, progress: Progress
) -> Iterator[Study]:
    settings = settings or StudySettings()
    system, summary = settings.recognizer(recognizer), []
    options = [f"{key}={value}" for key, value in settings.options.items()]
    with Extractor(settings, progress) as extractor:
        if isinstance(system, OnnxEmbedding) and len(system.candidates) > 1:
            summary.append(choose_preprocessing(extractor, labelled, system))
            if system.preprocessing != system.candidates[0]:
                options.append(f"given {system.preprocessing}")
        described = f"{system.name} ({', '.join(options)})" if options else system.name
        yield Study(extractor, system, described, summary)
