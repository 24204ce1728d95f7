"""Arrays and objects that move from memory to a nameless temporary file once they are large."""

import mmap
import os
import pickle
from collections.abc import Callable, Sequence
from tempfile import SpooledTemporaryFile
from weakref import WeakSet

import numpy as np
from numpy.typing import DTypeLike, NDArray

MOST_BYTES_IN_MEMORY = 2 << 20
ROWS_AT_ONCE = 1 << 17
_mapped: WeakSet[mmap.mmap] = WeakSet()


class _Spooled:
    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(MOST_BYTES_IN_MEMORY)  # noqa: SIM115 (it outlives this call)

    def __del__(self) -> None:
        self._file.close()


class SpillingArray(_Spooled):
    def append(self, values: NDArray) -> None:
        self._file.write(values.tobytes())

    def finished(self, dtype: DTypeLike) -> NDArray:
        """All the values in one flat array, of which the system keeps in memory only the parts in use."""
        with self._file as file:
            if file.tell() <= MOST_BYTES_IN_MEMORY:
                file.seek(0)
                return np.frombuffer(bytearray(file.read()), dtype)
            file.flush()
            _mapped.add(pages := mmap.mmap(file.fileno(), 0))
            return np.frombuffer(pages, dtype)


class Shelf(_Spooled):
    """Keeps objects that are seldom needed. Only this process can reach its file."""

    def put[Kept](self, kept: Kept) -> Callable[[], Kept]:
        """Returns the function that fetches it."""
        start = self._file.seek(0, os.SEEK_END)
        pickle.dump(kept, self._file)

        def fetch() -> Kept:
            self._file.seek(start)
            return pickle.load(self._file)

        return fetch


def spilled(values: NDArray) -> NDArray:
    """A copy of a flat array, which is on disk if it is large."""
    growing = SpillingArray()
    growing.append(values)
    return growing.finished(values.dtype)


def gathered(columns: Sequence[NDArray], rows: NDArray[np.intp] | slice) -> list[NDArray]:
    """``column[rows]`` for each column. In one go, scattered rows would bring in all of a large array."""
    if not columns or isinstance(rows, slice) or len(columns[0]) <= ROWS_AT_ONCE:
        return [column[rows] for column in columns]
    taken = [np.empty(len(rows), column.dtype) for column in columns]
    stretch = (rows // ROWS_AT_ONCE).astype(np.uint16)
    order = np.argsort(stretch, kind="stable")
    for places in np.split(order, np.flatnonzero(np.diff(stretch[order])) + 1):
        some = rows[places]
        for values, column in zip(taken, columns, strict=True):
            values[places] = column[some]
        release_pages()
    return taken


def release_pages() -> None:
    """Hand back the memory under large arrays, whose values stay in their files. Windows does so itself."""
    for pages in list(_mapped) if hasattr(mmap, "MADV_DONTNEED") else ():
        pages.madvise(mmap.MADV_DONTNEED)
