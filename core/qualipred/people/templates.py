"""A recognizer's templates of faces in footage. They are only ever held in memory."""

from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.faces.alignment import LANDMARK_COLUMNS
from qualipred.media.correction import CORRECTION_COLUMNS, Correction
from qualipred.media.frames import FrameReader
from qualipred.media.sources import Source
from qualipred.people.best_frames import Positions
from qualipred.progress import Progress, silent
from qualipred.ranking import RankedFaces
from qualipred.recognizers.onnx_embedding import OnnxEmbedding
from qualipred.recognizers.recognizer import Recognizer
from qualipred.scanning.executors import TICK_S, ThreadPool, default_workers
from qualipred.scanning.tasks import Task

_READER_COLUMNS = ("source", "source_id", "stream", *CORRECTION_COLUMNS)
_MOST_THREADS = 6
_BATCH = 32

Key = tuple[int, bytes]
"""A face's id and its landmarks, which the examiner may correct."""


def open_as_scanned(source: Source, face: Any) -> FrameReader:
    """The source's frames, turned and stretched as they were when this row of a ranking was found."""
    return FrameReader(source, Correction.of_columns(face.rotation, face.pixel_aspect, face.one_field))


class Templates:
    """Keeps what it has made, so that a second search of the same case reads no footage."""

    def __init__(self, recognizer: Recognizer, open_reader: Callable[[Any], FrameReader]) -> None:
        """``open_reader`` takes a row of the ranking, and opens its source as it was scanned."""
        self.recognizer, self._open_reader = recognizer, open_reader
        self._made: dict[Key, NDArray] = {}

    @property
    def are_vectors(self) -> bool:
        """Whether a score is the dot product of two templates."""
        return isinstance(self.recognizer, OnnxEmbedding)

    def of(
        self, ranking: RankedFaces, positions: Positions, progress: Progress = silent
    ) -> tuple[dict[int, NDArray], list[str]]:
        """The templates by position, and why any face could not be read."""
        reader_columns = [name for name in _READER_COLUMNS if name in ranking.columns]
        faces = ranking.table(positions, [*reader_columns, "frame", *LANDMARK_COLUMNS])
        points = faces[list(LANDMARK_COLUMNS)].to_numpy(float).reshape(-1, 5, 2)
        keys = [(face, each.tobytes()) for face, each in zip(faces.index.tolist(), points, strict=True)]
        wanted = faces.assign(key=keys, points=list(points))[
            np.array([key not in self._made for key in keys], bool)
        ]
        problems: list[str] = []
        by_reader = wanted.groupby(reader_columns, observed=True, dropna=False).ngroup().to_numpy()
        rows = list(wanted.assign(reader=by_reader).sort_values(["reader", "frame"]).itertuples())
        with closing(self._crops(rows, problems)) as batches:
            done = 0
            for batch in batches:
                progress("Reading faces to compare", done, len(rows))
                if batch:
                    self._made |= zip(
                        batch, self.recognizer.embed(np.stack(list(batch.values()))), strict=True
                    )
                done += len(batch)
        found = zip(positions.tolist(), keys, strict=True)
        return {position: self._made[key] for position, key in found if key in self._made}, sorted(
            set(problems)
        )

    def _crops(self, rows: list[Any], problems: list[str]) -> Generator[dict[Key, NDArray]]:
        """Batches of crops, and empty ones meanwhile. Each thread decodes a run of its own, a batch ahead."""
        threads = max(1, min(default_workers(), _MOST_THREADS, len(rows) // (2 * _BATCH)))
        cuts = np.linspace(0, len(rows), threads + 1).astype(int)
        with ExitStack() as stack:
            runs = [
                stack.enter_context(closing(self._run(rows[start:stop], problems)))
                for start, stop in pairwise(cuts)
            ]
            pool = stack.enter_context(closing(ThreadPool(threads)))
            for run in runs:
                pool.submit(Task(next, (run, None)))
            while runs:
                yield {}
                for task, batch in pool.collect(TICK_S):
                    if batch is None:
                        runs.remove(task.arguments[0])
                    else:
                        pool.submit(Task(next, task.arguments))
                        yield batch

    def _run(self, rows: list[Any], problems: list[str]) -> Generator[dict[Key, NDArray]]:
        batch: dict[Key, NDArray] = {}
        for _, alike in groupby(rows, lambda row: row.reader):
            first, *others = alike
            try:
                reader = self._open_reader(first)
            except InputError as error:
                problems.append(str(error))
                continue
            with reader:
                for frame, faces in groupby([first, *others], lambda row: row.frame):
                    try:
                        picture = reader.frame(frame).bgr()
                    except InputError as error:
                        problems.append(str(error))
                        continue
                    batch |= {face.key: self.recognizer.crop(picture, face.points) for face in faces}
                    if len(batch) >= _BATCH:
                        yield batch
                        batch = {}
        yield batch
