import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def test_commands_can_be_pasted_into_cmd_and_powershell():
    """cmd takes a comment for more arguments, and Windows PowerShell refuses ``&&``."""
    lines = [
        f"{page.name}: {line}"
        for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
        for block in re.findall(r"^```sh\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
        for line in block.splitlines()
    ]
    assert len(lines) > 10
    assert [line for line in lines if re.search(r"&&|(^|\s)#|qualipred.*\\$", line)] == []
