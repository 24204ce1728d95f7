"""Check that every library that the build's binaries need is either shipped or part of Windows 10.

Wine has its own copy of Microsoft's runtime, so no trial there would show that a part of it is missing.
"""

import sys
from pathlib import Path

import pefile

_WINDOWS_10 = """advapi32 authz avicap32 bcrypt bcryptprimitives combase comctl32 comdlg32 crypt32 d3d11 d3d12
    d3d9 dbghelp dwmapi dwrite dxgi gdi32 icuuc imm32 iphlpapi kernel32 mpr mscms msvcrt ncrypt netapi32 ntdll
    ole32 oleaut32 pdh powrprof psapi rpcrt4 secur32 setupapi shell32 shlwapi uiautomationcore user32 userenv
    usp10 uxtheme version winmm ws2_32 wtsapi32"""


def check_libraries(folder: Path) -> None:
    binaries = [path for path in folder.rglob("*") if path.suffix in (".dll", ".exe", ".pyd")]
    present = {path.name.lower() for path in binaries} | {f"{name}.dll" for name in _WINDOWS_10.split()}
    missing = [
        f"{path.name} needs {name}"
        for path in binaries
        for name in _needed_by(path)
        if name not in present and not name.startswith("api-ms-win-")
    ]
    if missing:
        sys.exit(f"Neither shipped nor listed in {__file__} as part of Windows 10: {'; '.join(missing)}.")


def _needed_by(path: Path) -> list[str]:
    with pefile.PE(path, fast_load=True) as binary:
        imports = pefile.DIRECTORY_ENTRY["IMAGE_DIRECTORY_ENTRY_IMPORT"]
        binary.parse_data_directories([imports], import_dllnames_only=True)
        return [entry.dll.decode().lower() for entry in getattr(binary, "DIRECTORY_ENTRY_IMPORT", [])]
