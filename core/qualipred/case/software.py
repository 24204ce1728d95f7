"""The versions of everything that has a hand in a number or a pixel."""

import platform
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version

_PACKAGES = (
    "qualipred",
    "av",
    "pillow",
    "pi-heif",
    "opencv-python-headless",
    "onnxruntime",
    "numpy",
)


@cache
def software_versions(*more_packages: str) -> dict[str, str]:
    import av

    versions = {}
    for name in _PACKAGES + more_packages:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions | {
        "ffmpeg": av.ffmpeg_version_info,
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
    }
