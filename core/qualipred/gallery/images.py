"""A gallery and its queries, scored from labelled images."""

from pathlib import Path

import numpy as np
import pandas as pd

from qualipred.errors import InputError
from qualipred.gallery.identification import Identification, check_size
from qualipred.recognizers.recognizer import Recognizer
from qualipred.study.comparisons import notes, probes_of, references_of, score_matrix
from qualipred.study.extraction import Extractor
from qualipred.study.labelled import read_labelled


def identify(extractor: Extractor, recognizer: Recognizer, samples: pd.DataFrame) -> Identification:
    """The references are the gallery, and the probes are its queries."""
    entries, queries = references_of(samples), probes_of(samples)
    check_size(len(entries), len(queries))
    perfect, actual = (score_matrix(extractor, recognizer, rows, entries) for rows in (entries, queries))
    if not (np.isfinite(perfect).all() and np.isfinite(actual).all()):
        raise InputError(f"{recognizer.name} failed on some comparisons, and the analysis needs them all.")
    return Identification(
        entries, perfect, queries, actual, notes(samples), samples, extractor.assessor.identity
    )


def read_gallery(data: Path) -> pd.DataFrame:
    labelled = read_labelled(data, loose_files=True)
    check_size(labelled["subject"].nunique(), len(labelled))
    return labelled
