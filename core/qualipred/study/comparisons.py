"""A study of labelled images: one reference for each subject, every other image a probe, and their scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.faces.status import Status
from qualipred.performance.counts import Counts, OperatingPoints, count_matrix
from qualipred.recognizers.recognizer import Recognizer
from qualipred.study.degraded_copies import Alteration
from qualipred.study.extraction import Extractor
from qualipred.study.references import choose_references
from qualipred.tables.writing import scores_table

LEFT_OUT = "left_out"
"""The status of an image that a study passes over, such as a second copy of a file."""
GROUP_SIZE = 500
"""A probe meets at most this many references, so that work grows with the images and not their square."""
MOST_PAIRS = 50_000_000
_PROBES_AT_ONCE = 128
_TURNED_DEGREES = 35


def enrol(
    extractor: Extractor, labelled: pd.DataFrame, recognizers: Sequence[Recognizer] = ()
) -> pd.DataFrame:
    """Measure the images, leave out those that would falsify a count, and mark the references."""
    samples = extractor.originals(labelled, recognizers)

    def leave_out(rows: pd.Series, why: str) -> None:
        samples.loc[rows & (samples["status"] == Status.OK), ["status", "message"]] = LEFT_OUT, why

    leave_out(samples["subject"] == "", "It has no subject.")
    owners = samples[samples["subject"] != ""].groupby("digest")["subject"].nunique()
    leave_out(samples["digest"].map(owners) > 1, "The same file is listed under another subject.")
    usable = samples[samples["status"] == Status.OK]
    usable = (
        usable.sort_values("reference", ascending=False, kind="stable") if "reference" in usable else usable
    )
    leave_out(
        usable.duplicated("digest").reindex(samples.index, fill_value=False), "It is a copy of another file."
    )
    return choose_references(samples, extractor.assessor.features)


def add_copies(
    extractor: Extractor,
    samples: pd.DataFrame,
    alterations: Sequence[Alteration],
    recognizers: Sequence[Recognizer] = (),
) -> pd.DataFrame:
    """Append a copy of each probe for each alteration. None is made from a reference."""
    if not alterations:
        return samples
    return pd.concat(
        [samples, extractor.copies(probes_of(samples), alterations, recognizers)], ignore_index=True
    )


def references_of(samples: pd.DataFrame) -> pd.DataFrame:
    return samples[samples["reference"]]


def probes_of(samples: pd.DataFrame) -> pd.DataFrame:
    """The probes in which a face was found."""
    return samples[(samples["status"] == Status.OK) & ~samples["reference"]]


def require_pairs(samples: pd.DataFrame) -> None:
    subjects, usable = len(references_of(samples)), (samples["status"] == Status.OK).sum()
    if subjects < 2 or usable == subjects:
        raise InputError(
            "It takes faces of two subjects (a subfolder each, in a folder), one of them in two images. "
            f"Found: {usable} usable of {len(samples)} images, of {subjects} subjects. "
            + " ".join(notes(samples)[:3])
        )


def notes(samples: pd.DataFrame) -> list[str]:
    """What a user must know of the images that did not count."""
    originals, copies = samples[samples["alteration"] == ""], samples[samples["alteration"] != ""]
    lines = list(originals.loc[originals["status"] == Status.UNREADABLE, "message"])
    for message, rows in originals[originals["status"].isin([Status.NO_FACE, LEFT_OUT])].groupby("message"):
        lines.append(f"{len(rows):,} of {len(originals):,} images not used ({_first(rows)}): {message}")
    if missed := (copies["status"] != Status.OK).sum():
        lines.append(
            f"No face was found in {missed:,} of {len(copies):,} degraded probes. They are not counted."
        )
    references = references_of(samples)
    if "yaw" in references and len(turned := references[references["yaw"].abs() > _TURNED_DEGREES]):
        lines.append(f"{len(turned):,} of {len(references):,} references are not frontal ({_first(turned)}).")
    return lines


def _first(rows: pd.DataFrame, shown: int = 3) -> str:
    return ", ".join(rows["path"].iloc[:shown]) + (", …" if len(rows) > shown else "")


def score_matrix(
    extractor: Extractor, recognizer: Recognizer, probes: pd.DataFrame, references: pd.DataFrame
) -> NDArray[np.float32]:
    """(probes, references). A pair with an image that has no face is NaN."""
    scores = np.full((len(probes), len(references)), np.nan, np.float32)
    rows, columns = (np.flatnonzero(table["status"] == Status.OK) for table in (probes, references))
    if len(rows) and len(columns):
        gallery = extractor.templates(references.iloc[columns], recognizer)
        for start in range(0, len(rows), _PROBES_AT_ONCE):
            extractor.progress("Comparing", start, len(rows))
            some = rows[start : start + _PROBES_AT_ONCE]
            block = np.asarray(
                recognizer.compare(extractor.templates(probes.iloc[some], recognizer), gallery)
            )
            if block.shape != (len(some), len(columns)):
                raise InputError(
                    f"{recognizer.name} returned scores of shape {block.shape} for {len(some)} "
                    f"probes and {len(columns)} references."
                )
            scores[np.ix_(some, columns)] = block
    return scores


@dataclass(frozen=True)
class Comparisons:
    """Row i holds probe i's scores against its group's references. Short rows are padded with index −1."""

    probes: pd.DataFrame
    references: pd.DataFrame
    reference_index: NDArray[np.int32]
    scores: NDArray[np.float32]
    mated: NDArray[np.bool_]

    @property
    def compared(self) -> NDArray[np.bool_]:
        return self.reference_index >= 0

    @property
    def undegraded(self) -> NDArray[np.bool_]:
        return (self.probes["alteration"] == "").to_numpy()

    def __getitem__(self, rows: NDArray) -> Comparisons:
        arrays = (self.reference_index[rows], self.scores[rows], self.mated[rows])
        return Comparisons(self.probes.iloc[rows], self.references, *arrays)

    def mated_scores(self) -> NDArray[np.float32]:
        return self.scores[self.mated]

    def non_mated_scores(self) -> NDArray[np.float32]:
        return self.scores[self.compared & ~self.mated]

    def counts(self, points: OperatingPoints) -> Counts:
        return count_matrix(self.scores, self.mated, self.probes["subject"].to_numpy(), points, self.compared)

    def table(self) -> pd.DataFrame:
        rows, columns = np.nonzero(self.compared)
        references, scores = self.reference_index[rows, columns], self.scores[rows, columns]
        return scores_table(self.probes, self.references, rows, references, scores)


def compare(
    extractor: Extractor,
    recognizer: Recognizer,
    probes: pd.DataFrame,
    references: pd.DataFrame,
    group_size: int = GROUP_SIZE,
) -> Comparisons:
    """Deal the subjects into groups at random, and compare each probe with its own group's other images."""
    subjects = pd.Index(pd.concat([references["subject"], probes["subject"]]).unique())
    groups = -(-references["subject"].nunique() // group_size)
    group_of = (
        np.random.default_rng(extractor.settings.seed).permutation(references["subject"].nunique()) % groups
    )
    group_of = np.resize(group_of, len(subjects))
    probe_subject, reference_subject = (
        subjects.get_indexer(table["subject"]) for table in (probes, references)
    )
    shape = (len(probes), np.bincount(group_of[reference_subject]).max())
    index, scores = np.full(shape, -1, np.int32), np.full(shape, np.nan, np.float32)
    for group in range(groups):
        rows, columns = (
            np.flatnonzero(group_of[codes] == group) for codes in (probe_subject, reference_subject)
        )
        index[rows, : len(columns)] = columns
        scores[rows, : len(columns)] = score_matrix(
            extractor, recognizer, probes.iloc[rows], references.iloc[columns]
        )
    files = pd.factorize(pd.concat([probes["path"], references["path"]]))[0]
    index[files[: len(probes), None] == files[len(probes) :][index]] = -1
    return Comparisons(
        probes, references, index, scores, (index >= 0) & (reference_subject[index] == probe_subject[:, None])
    )
