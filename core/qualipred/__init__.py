"""Predict a face recognizer's error rates from image quality. Each name loads when it is first used."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from qualipred.windows import allow_long_paths

if TYPE_CHECKING:
    from qualipred.case.store import Case
    from qualipred.errors import QualipredError
    from qualipred.library import calibrate, rank, screen, train
    from qualipred.performance.profile import load_profile

__all__ = ["Case", "QualipredError", "calibrate", "load_profile", "rank", "screen", "train"]

_HOMES = {"Case": "case.store", "QualipredError": "errors", "load_profile": "performance.profile"}

# onnxruntime reports to Microsoft from the moment it is imported, unless this is set by then.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
allow_long_paths()


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'qualipred' has no attribute '{name}'")
    return getattr(import_module(f"qualipred.{_HOMES.get(name, 'library')}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
