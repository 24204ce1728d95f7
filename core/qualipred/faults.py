"""Errors in words for the user, and the log that keeps the traceback of each fault of our own."""

import os
import traceback
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from qualipred.errors import QualipredError
from qualipred.user_folders import data_folder, make_private

_MOST_LOG_BYTES = 5 << 20


def fault_log() -> Path:
    return data_folder() / "faults.log"


def record_fault(error: BaseException) -> Path | None:
    """Append the traceback to the log, from any process. Returns the log, unless it cannot be written."""
    heading = f"{datetime.now().astimezone():%Y-%m-%d %H:%M:%S %z}, process {os.getpid()}\n"
    with suppress(OSError):
        log = fault_log()
        make_private(log.parent)
        if log.exists() and log.stat().st_size > _MOST_LOG_BYTES:
            log.replace(log.with_suffix(".old.log"))
        with log.open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(heading + "".join(traceback.format_exception(error)) + "\n")
        return log
    return None


def explain(error: BaseException) -> str:
    """Say what went wrong and what to do. A fault of our own is logged, and never blamed on an input."""
    if isinstance(error, QualipredError):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"Cannot use {error.filename}: {error.strerror}. Check the drive and your access to it."
    log = record_fault(error)
    details = f" The details are in {log}." if log else ""
    if isinstance(error, MemoryError):
        return "The computer ran out of memory. Close other programs, or open less at once."
    if isinstance(error, ImportError):
        return f"A library that Qualipred needs cannot load ({error}). Install Qualipred again.{details}"
    if isinstance(error, OSError):
        return f"The system refused an operation: {error.strerror or error}.{details}"
    return f"Qualipred met a fault of its own ({type(error).__name__}: {error}). Please report it.{details}"
