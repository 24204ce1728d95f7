"""``qualipred lab``."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from qualipred.cli.console import say

app = typer.Typer()


@app.command()
def lab(
    name: Annotated[str | None, typer.Option(help="It heads every page.")] = None,
    logo: Annotated[Path | None, typer.Option(help="A picture for the first page. A copy is kept.")] = None,
    no_logo: Annotated[bool, typer.Option("--no-logo", help="Take the logo away.")] = False,
    paper: Annotated[Literal["a4", "letter"] | None, typer.Option(case_sensitive=False)] = None,
) -> None:
    """Show or set your lab's name, logo and paper size, for all your reports."""
    from qualipred.reporting.letterhead import PAPERS, load_letterhead, read_logo, save_letterhead

    given = {"name": name, "paper": paper, "logo": b"" if no_logo else logo and read_logo(logo)}
    letterhead = load_letterhead()
    if changes := {key: value for key, value in given.items() if value is not None}:
        save_letterhead(letterhead := letterhead.model_copy(update=changes))
    say(f"Name: {letterhead.name or 'none'}")
    say(f"Logo: {'set' if letterhead.logo else 'none'}")
    say(f"Paper: {PAPERS[letterhead.paper]}")
