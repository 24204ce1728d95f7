"""Python for Windows with the locked packages, less what Qualipred never loads. Built once for each lock."""

import compileall
import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from py_compile import PycInvalidationMode

from installer.locking import LOCKS, MICROMAMBA_WINDOWS, ROOT, WINDOWS, Pin, read_lock

WORK = ROOT / "build" / "windows"
SITE = Path("Lib", "site-packages")
PYTHON_NOTICES = "python-notices.json"

QT_MODULES = ("Core", "Gui", "Widgets", "Svg", "OpenGL", "OpenGLWidgets", "Test")
"""The last three are pyqtgraph's."""

_QT_KEPT = (
    "*.py",
    "pyside6.abi3.dll",
    *(f"Qt{module}.pyd" for module in QT_MODULES),
    *(f"Qt6{module}.dll" for module in QT_MODULES),
    "support/*.py",
    "plugins/iconengines/*",
    *(f"plugins/imageformats/{name}.dll" for name in ("qico", "qjpeg", "qsvg")),
    *(f"plugins/platforms/{name}.dll" for name in ("qoffscreen", "qwindows")),
    "plugins/styles/*",
)
_PYTHON_KEPT = (
    "python*.exe",
    "python*.dll",
    "zlib.dll",
    # Microsoft's runtime. Windows 10 ignores this ucrtbase.dll, but Wine's own lacks what NumPy calls.
    *("msvcp140.dll", "msvcp140_[12].dll", "vcomp140.dll", "vcruntime140.dll", "vcruntime140_1.dll"),
    "ucrtbase.dll",
)
_EXTENSIONS_NEED = ("ffi-*.dll", "lib[!z]*.dll", "sqlite3.dll", "zstd.dll")
_STANDARD_UNUSED = (
    *(f"Lib/{name}" for name in ("ensurepip", "idlelib", "pydoc_data", "site-packages", "test")),
    *(f"Lib/{name}" for name in ("tkinter", "turtledemo", "venv")),
    *(f"DLLs/{name}" for name in ("_ctypes_test.pyd", "_test*", "_tkinter.pyd", "instrumented", "*.ico")),
    # It stops Wine 8. Without it, the module platform asks the registry for the same facts.
    "DLLs/_wmi.pyd",
    "**/__pycache__",
)
_PACKAGES_UNUSED = (
    *("bin", "share", ".lock", "**/tests", "**/__pycache__"),
    *(f"**/*.{suffix}" for suffix in ("a", "c", "cc", "cpp", "exp", "h", "lib", "pxd", "pxi", "pyi", "pyx")),
    # Video is decoded by PyAV, and downloads are plain HTTP.
    *("cv2/opencv_videoio_ffmpeg*", "cv2/data/*.xml", "hf_xet*"),
    *(f"onnxruntime/{name}" for name in ("capi/onnxruntime.dll", "quantization", "tools", "transformers")),
    *("onnx/backend", "pyqtgraph/examples", "sklearn/datasets/images", "shiboken6/*140*.dll"),
    "onnx/reference",
)
_BYTECODE_ONLY = """fontTools fsspec huggingface_hub joblib matplotlib mpl_toolkits narwhals numpy onnx
    openpyxl pandas PIL pygments pyqtgraph rich scipy sklearn"""
"""Packages that never read their own source, and whose licences do not ask for it."""


def runtime() -> Path:
    recipe = (LOCKS / "python.txt", LOCKS / "product.txt", Path(__file__))
    key = hashlib.sha256(b"".join(path.read_bytes() for path in recipe)).hexdigest()[:12]
    folder = WORK / f"runtime-{key}"
    if not folder.is_dir():
        print("Fetching Python and the packages", flush=True)
        for outdated in WORK.glob("runtime-*"):
            shutil.rmtree(outdated)
        partial = WORK / "runtime-partial"
        _add_python(partial)
        install_locked("product", partial / SITE)
        _prune(partial / SITE)
        for package in _BYTECODE_ONLY.split():
            add_bytecode(partial / SITE / package, partial, in_place=True)
            _delete(partial / SITE / package, ("**/*.py",))
        add_bytecode(partial / "Lib", partial)
        partial.rename(folder)
    return folder


def install_locked(lock: str, site: Path) -> None:
    command = [sys.executable, "-m", "uv", "pip", "install", "-q", "--python", sys.executable, *WINDOWS]
    options = ["--require-hashes", "--no-deps", "--only-binary", ":all:", "--link-mode", "copy"]
    subprocess.run([*command, *options, "--target", site, "-r", LOCKS / f"{lock}.txt"], check=True)


def add_bytecode(folder: Path, top: Path, in_place: bool = False) -> None:
    """Python then starts quickly from a read-only folder, and leaves no file for the uninstaller to miss."""
    mode = PycInvalidationMode.UNCHECKED_HASH
    compileall.compile_dir(folder, quiet=2, stripdir=str(top), invalidation_mode=mode, legacy=in_place)


def _add_python(folder: Path) -> None:
    pins = read_lock("python")
    with tempfile.TemporaryDirectory() as temporary:
        prefix = Path(temporary, "python")
        specifications = [f"{pin.name}={pin.version}" for pin in pins]
        command = ["micromamba", "create", "--no-deps", "--prefix", str(prefix), *MICROMAMBA_WINDOWS]
        subprocess.run([*command, *specifications], check=True)
        for name in ("DLLs", "Lib"):
            shutil.copytree(prefix / name, folder / name)
        for path in _matches(prefix, _PYTHON_KEPT):
            shutil.copy(path, folder)
        # Python looks for an extension's libraries beside it, where conda relies on the PATH.
        for path in _matches(prefix / "Library" / "bin", _EXTENSIONS_NEED):
            shutil.copy(path, folder / "DLLs")
        records = [_record(prefix, pin) for pin in pins]
    _delete(folder, _STANDARD_UNUSED)
    (folder / PYTHON_NOTICES).write_text(json.dumps([_licence(record) for record in records]), "utf-8")


def _record(prefix: Path, pin: Pin) -> dict:
    name = f"{pin.name}-{pin.version.replace('=', '-')}"
    record = json.loads((prefix / "conda-meta" / f"{name}.json").read_bytes())
    # micromamba has checked the download against the hash in this record.
    if record["sha256"] not in pin.hashes:
        sys.exit(f"The package {name} is not the locked one: its SHA-256 differs.")
    return record


def _licence(record: dict) -> dict[str, object]:
    files = sorted(Path(record["extracted_package_dir"]).glob("info/licenses/**/*"))
    plain = [path for path in files if path.is_file() and path.suffix.lower() not in (".docx", ".rtf")]
    texts = [path.read_text("utf-8", "replace") for path in plain]
    return {
        "name": record["name"],
        "version": record["version"],
        "licence": record["license"],
        "texts": texts,
    }


def _prune(site: Path) -> None:
    _delete(site, _PACKAGES_UNUSED)
    kept = set(_matches(site / "PySide6", _QT_KEPT))
    for path in sorted((site / "PySide6").rglob("*"), reverse=True):
        if path.is_file() and path not in kept:
            path.unlink()
        elif path.is_dir() and not any(path.iterdir()):
            path.rmdir()


def _matches(folder: Path, patterns: tuple[str, ...]) -> Iterator[Path]:
    for pattern in patterns:
        yield from sorted(folder.glob(pattern))


def _delete(folder: Path, patterns: tuple[str, ...]) -> None:
    for path in _matches(folder, patterns):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
