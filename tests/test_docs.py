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


def test_every_link_leads_to_a_file_and_a_heading():
    def prose(page):
        return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)

    def anchors(page):
        headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    links = [
        (page, page.parent / file if file else page, anchor)
        for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))
        for file, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", prose(page))
    ]
    dead = [
        f"{page.name}: {target.name}#{anchor}"
        for page, target, anchor in links
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert len(links) > 50 and dead == []
