"""Array work shared among threads, which NumPy lets run at once."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from threadpoolctl import ThreadpoolController

_MOST_THREADS = 4
"""More would only wait for the interpreter."""
_libraries = cache(ThreadpoolController)


def on_all_cores[Part, Result](work: Callable[[Part], Result], parts: Sequence[Part]) -> list[Result]:
    threads = min(len(parts), os.process_cpu_count() or 1, _MOST_THREADS)
    if threads < 2:
        return list(map(work, parts))
    with _libraries().limit(limits=1, user_api="blas"), ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, parts))
