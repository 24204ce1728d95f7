"""From labelled images to their faces, quality and templates, doing only what the cache lacks.

A samples table has a row an image or altered copy: ``image`` (its name in tables), ``path``, ``subject``,
``digest`` (of the file), ``alteration`` (empty for the image itself), ``status`` (ok, no_face, unreadable or
left_out), ``message``, the box, ``confidence``, the landmarks and the assessor's features. Other columns
are carried along, and one that has a feature's name gains the prefix ``true_``.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.errors import Cancelled, InputError
from qualipred.faces.alignment import LANDMARK_COLUMNS, face_size
from qualipred.faces.analyser import Analysis
from qualipred.faces.status import Status
from qualipred.faces.stills import find_faces
from qualipred.faces.units import SEARCH_VERSION, ScanSettings
from qualipred.media.frame import Frame
from qualipred.media.images import read_image
from qualipred.progress import Progress, silent
from qualipred.quality.assessor import load_assessor
from qualipred.recognizers.recognizer import Recognizer, load_recognizer
from qualipred.scanning.executors import ThreadPool, in_order
from qualipred.scanning.networks import load_networks
from qualipred.scanning.tasks import Task
from qualipred.study.degraded_copies import Alteration
from qualipred.study.references import landmarks_of
from qualipred.study.template_cache import TemplateCache
from qualipred.user_folders import template_folder

_BATCH = 48
_FACE_COLUMNS = ("x", "y", "w", "h", "confidence", *LANDMARK_COLUMNS)


@dataclass
class _Sample:
    row: Any
    face: NDArray | None
    """The values of the face's columns: None until it is looked for, NaN if there is none."""
    recognizers: list[Recognizer]
    """Those whose template is still to be made."""
    crops: list[NDArray] = field(default_factory=list)
    problem: str = ""


@dataclass(frozen=True)
class StudySettings:
    """How labelled images are examined."""

    assessor: str = "builtin"
    models_dir: Path | None = None
    options: Mapping[str, str] = field(default_factory=dict)
    """The recognizer's."""
    cache: Path | None = None
    """A folder in which to keep the templates for later runs. By default they go when the run ends."""
    seed: int = 0
    workers: int | None = None
    resumable: bool = True
    """Whether a run that is stopped leaves its templates on disk."""

    def recognizer(self, name: str | Path) -> Recognizer:
        return load_recognizer(name, self.models_dir, self.options)


class Extractor:
    """Threads read, alter, detect and crop. Embedding and the cache stay on the calling thread."""

    def __init__(self, settings: StudySettings, progress: Progress = silent) -> None:
        self.settings, self.progress = settings, progress
        self.assessor = load_assessor(settings.assessor)
        self.feature_names = [feature.name for feature in self.assessor.features]
        self._columns = [*_FACE_COLUMNS, *self.feature_names]
        self._scan_settings = ScanSettings(models_dir=settings.models_dir, assessor=settings.assessor)
        networks = load_networks(self._scan_settings)
        tools = (
            version("qualipred"),
            SEARCH_VERSION,
            networks.detector.name,
            networks.analyser.digest,
            self.assessor.identity,
        )
        self._tools = hashlib.sha256(repr(tools).encode()).hexdigest()[:16]
        self._alterations: dict[str, Alteration] = {}
        self._original_landmarks: dict[str, NDArray] = {}
        self._cache = TemplateCache(
            (settings.cache or template_folder()) if settings.resumable else None, kept=bool(settings.cache)
        )
        # On threads, because a recognizer may be a plug-in that only this process holds.
        self._pool = ThreadPool(settings.workers)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._pool.close()
        self._cache.close(stopped=isinstance(error, Cancelled | KeyboardInterrupt))

    def originals(self, labelled: pd.DataFrame, recognizers: Sequence[Recognizer] = ()) -> pd.DataFrame:
        """Measure each labelled image. Naming the recognizers now saves reading the files again."""
        table = labelled.rename(columns={name: f"true_{name}" for name in self._columns}).reset_index(
            drop=True
        )
        table = table.assign(image=table["path"], alteration="", digest="", status=Status.OK, message="")
        digests = []
        for done, path in enumerate(table["path"]):
            self.progress("Reading images", done, len(table))
            try:
                with Path(path).open("rb") as file:
                    digests.append(hashlib.file_digest(file, "sha256").hexdigest()[:32])
            except OSError as error:
                digests.append("")
                table.loc[done, ["status", "message"]] = (
                    Status.UNREADABLE,
                    f"Cannot read {path}: {error.strerror}.",
                )
        table["digest"] = digests
        samples = self._measured(table, recognizers, "Finding faces")
        self._original_landmarks.update(zip(samples["digest"], landmarks_of(samples), strict=True))
        return samples

    def copies(
        self,
        originals: pd.DataFrame,
        alterations: Sequence[Alteration],
        recognizers: Sequence[Recognizer] = (),
    ) -> pd.DataFrame:
        """Measure the altered copies of each original that has a face. The face is searched for afresh."""
        table = self.plan_copies(originals, alterations).drop(columns=self._columns)
        return self._measured(table, recognizers, "Degrading probes")

    def plan_copies(self, originals: pd.DataFrame, alterations: Sequence[Alteration]) -> pd.DataFrame:
        """The rows that ``copies`` would measure, which ``picture`` can draw."""
        self._alterations.update({each.name: each for each in alterations})
        faces = originals[originals["status"] == Status.OK]
        table = faces.loc[faces.index.repeat(len(alterations))].reset_index(drop=True)
        table["alteration"] = pd.Series([each.name for each in alterations] * len(faces), dtype=str)
        return table.assign(image=table["path"] + "#" + table["alteration"], reference=False)

    def prepare(self, samples: pd.DataFrame, recognizers: Sequence[Recognizer]) -> None:
        """Make the templates of samples whose status is ok, reading each file once."""
        for problem in self._examine(samples, recognizers, "Making templates").values():
            raise InputError(problem)

    def templates(self, samples: pd.DataFrame, recognizer: Recognizer) -> NDArray:
        self.prepare(samples, [recognizer])
        return np.stack(self._cache.read(self._key(row, recognizer) for row in samples.itertuples()))

    def picture(self, row: Any) -> tuple[NDArray[np.uint8], NDArray | None]:
        """A sample's BGR pixels and, for a copy, where the face is known to be."""
        image = read_image(row.path)
        if not row.alteration:
            return image, None
        rng = np.random.default_rng([self.settings.seed, int(row.digest, 16), *row.alteration.encode()])
        return self._alterations[row.alteration].alter(image, self._original_landmarks[row.digest], rng)

    def _key(self, row: Any, recognizer: Recognizer | None = None) -> str:
        alteration = f"{row.alteration} {self.settings.seed}" if row.alteration else ""
        return f"{self._tools} {row.digest} {alteration} {recognizer.identity if recognizer else ''}"

    def _measured(self, table: pd.DataFrame, recognizers: Sequence[Recognizer], stage: str) -> pd.DataFrame:
        for index, problem in self._examine(table[table["status"] == Status.OK], recognizers, stage).items():
            table.loc[index, ["status", "message"]] = Status.UNREADABLE, problem
        read = (table["status"] == Status.OK).to_numpy()
        values = np.full((len(table), len(self._columns)), np.nan)
        faces = self._cache.read(map(self._key, table[read].itertuples()))
        values[read] = np.reshape(faces, (-1, len(self._columns)))
        table.loc[read & np.isnan(values[:, 0]), ["status", "message"]] = Status.NO_FACE, "No face was found."
        return pd.concat([table, pd.DataFrame(values, columns=self._columns)], axis=1)

    def _examine(self, table: pd.DataFrame, recognizers: Sequence[Recognizer], stage: str) -> dict[int, str]:
        """Put each row's face and templates in the cache. Returns, by index, why a row is unreadable."""
        problems: dict[int, str] = {}
        done = 0

        def tasks() -> Iterator[Task]:
            nonlocal done
            for done in range(0, len(table), _BATCH):
                for sample in self._unfinished(table.iloc[done : done + _BATCH], recognizers):
                    yield Task(self._look, (sample,))

        looked = in_order(self._pool, tasks(), lambda: self.progress(stage, done, len(table)), 2 * _BATCH)
        while batch := list(islice(looked, _BATCH)):
            problems.update({sample.row.Index: sample.problem for sample in batch if sample.problem})
            made = {self._key(sample.row): sample.face for sample in batch if sample.face is not None}
            for recognizer in recognizers:
                waiting = [sample for sample in batch if sample.crops and recognizer in sample.recognizers]
                if waiting:
                    crops = np.stack(
                        [sample.crops[sample.recognizers.index(recognizer)] for sample in waiting]
                    )
                    keys = [self._key(sample.row, recognizer) for sample in waiting]
                    made.update(zip(keys, recognizer.embed(crops), strict=True))
            self._cache.write(made)
        return problems

    def _unfinished(self, table: pd.DataFrame, recognizers: Sequence[Recognizer]) -> Iterator[_Sample]:
        for row in table[["path", "digest", "alteration"]].itertuples():
            face = self._cache.read([self._key(row)])[0] if self._key(row) in self._cache else None
            lacking = [each for each in recognizers if self._key(row, each) not in self._cache]
            if face is None or (lacking and not np.isnan(face[0])):
                yield _Sample(row, face, lacking)

    def _look(self, sample: _Sample) -> _Sample:
        try:
            image, expected = self.picture(sample.row)
        except InputError as error:
            sample.problem = str(error)
            return sample
        if sample.face is None:
            sample.face = self._measure(Frame.from_array(image), expected)
        if not np.isnan(sample.face[0]):
            landmarks = sample.face[len(_FACE_COLUMNS) - 10 : len(_FACE_COLUMNS)].reshape(5, 2)
            crops = {crop: crop(image, landmarks) for crop in {each.crop for each in sample.recognizers}}
            sample.crops = [crops[each.crop] for each in sample.recognizers]
        return sample

    def _measure(self, frame: Frame, expected: NDArray | None) -> NDArray[np.float64]:
        networks = load_networks(self._scan_settings)
        face = _the_subject(find_faces(frame, networks.detector, networks.analyser), frame, expected)
        if not len(face):
            return np.full(len(self._columns), np.nan)
        values = (face.boxes, face.confidence, face.landmarks, networks.assessor.assess(frame, face))
        return np.concatenate([np.ravel(value) for value in values], dtype=np.float64)


def _the_subject(faces: Analysis, frame: Frame, expected: NDArray | None) -> Analysis:
    """The face that the label speaks of: the one where it is expected, else a large one near the middle."""
    if not len(faces):
        return faces
    centres, sizes = faces.landmarks.mean(1), face_size(faces.landmarks)
    if expected is not None:
        away = np.hypot(*(centres - expected.mean(0)).T) / face_size(expected)
        return faces[int(away.argmin())] if away.min() < 0.5 else Analysis()
    away = np.hypot(*(centres / (frame.width, frame.height) - 0.5).T)
    return faces[int((sizes / (1 + (away / 0.2) ** 2)).argmax())]
