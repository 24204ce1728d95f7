"""``path_entry.py add|remove``: put this folder on the user's PATH, or take it off.

setup.exe runs this because NSIS would cut a PATH of more than 1,024 characters short.
"""

import sys
from pathlib import Path


def edited(path: str, folder: str, add: bool) -> str:
    """Every other entry stays as it is, so that removing undoes adding."""
    entries = [entry for entry in path.split(";") if entry.rstrip("\\").casefold() != folder.casefold()]
    return ";".join((entries if path else []) + [folder] * add)


if __name__ == "__main__" and sys.platform == "win32":
    import winreg

    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
        try:
            before, kind = winreg.QueryValueEx(key, "Path")
        except FileNotFoundError:
            before, kind = "", winreg.REG_EXPAND_SZ
        if after := edited(before, str(Path(__file__).parent), sys.argv[1] == "add"):
            winreg.SetValueEx(key, "Path", 0, kind, after)
        elif before:
            winreg.DeleteValue(key, "Path")
