"""The networks that find and measure faces, loaded once for scans, studies and screening alike."""

import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from qualipred.faces.analyser import Analyser
from qualipred.faces.detection import Detector, load_detector
from qualipred.faces.units import ScanSettings
from qualipred.quality.assessor import Assessor, analyser_of, load_assessor

_detector, _analyser = cache(load_detector), cache(Analyser)


@dataclass(frozen=True)
class Networks:
    detector: Detector
    analyser: Analyser
    assessor: Assessor


class _OfThread(threading.local):
    """Threads share the detector and the analyser. Each has its own assessor, which may be a plug-in."""

    def __init__(self) -> None:
        self.networks: dict[tuple[Path | None, bool, str, str], Networks] = {}


_of_thread = _OfThread()


def load_networks(settings: ScanSettings | None = None) -> Networks:
    settings = settings or ScanSettings()
    key = settings.models_dir, settings.gpu, settings.detector, settings.assessor
    if key not in _of_thread.networks:
        assessor = load_assessor(settings.assessor)
        _of_thread.networks[key] = Networks(_detector(*key[:3]), _analyser(analyser_of(assessor)), assessor)
    return _of_thread.networks[key]
