"""``qualipred export``, ``report`` and ``verify``."""

from pathlib import Path
from typing import Annotated

import typer

from qualipred.cli.console import finish, progress_bar, say
from qualipred.cli.scan_options import Models

app = typer.Typer()

CaseFile = Annotated[Path, typer.Argument(help="A case, as made by rank --case or by the window.")]
Faces = Annotated[
    list[str] | None,
    typer.Option("--face", help="From the ranking's face column, instead of the flagged faces."),
]
Best = Annotated[
    int | None,
    typer.Option(min=1, help="Each person's best so many different pictures, not the flagged ones."),
]
Person = Annotated[list[str] | None, typer.Option(help="Only this name, group or track. May be repeated.")]


@app.command()
def export(
    case: CaseFile,
    out: Annotated[Path, typer.Option(help="A new or empty folder.")],
    face: Faces = None,
    best: Best = None,
    person: Person = None,
) -> None:
    """Write the flagged frames, or else each person's best, as lossless files with a manifest of hashes."""
    from qualipred.case.store import Case
    from qualipred.workflows.export import export_faces

    with Case.open(case) as opened, progress_bar() as progress:
        exported = export_faces(opened, out, opened.face_ids(face) if face else None, best, person, progress)
    say(f"Wrote {len(exported.files):,} files to {out}. Faces: {exported.faces:,}, {exported.basis}.")
    finish(exported.problems)


@app.command()
def report(
    case: CaseFile,
    out: Annotated[Path, typer.Option(help="The PDF to write.")],
    face: Faces = None,
    best: Best = None,
    person: Person = None,
    show_fmr: Annotated[bool, typer.Option("--show-fmr", help="Add a heatmap of false match rates.")] = False,
    draft: Annotated[
        bool, typer.Option("--draft", help="Mark it as a draft to read first, and leave the case as it is.")
    ] = False,
) -> None:
    """Write a PDF with the findings for each person, and the flagged frames or else their best."""
    from qualipred.case.store import Case
    from qualipred.workflows.report import write_report

    with Case.open(case) as opened, progress_bar() as progress:
        problems = write_report(
            opened, out, opened.face_ids(face) if face else None, best, person, show_fmr, progress, draft
        )
    say(f"Wrote {out}.")
    finish(problems)


@app.command()
def verify(
    case: CaseFile,
    footage: Annotated[
        list[Path] | None, typer.Option(help="A folder or file to find moved footage in.")
    ] = None,
    export: Annotated[
        list[Path] | None, typer.Option(help="A moved or copied export folder, or report.")
    ] = None,
    expected: Annotated[
        str | None, typer.Option("--hash", help="A report's hash, which must be in the audit trail.")
    ] = None,
    models: Models = None,
) -> None:
    """Hash the sources, exports and audit trail again, and recompute the chosen frames. Changes nothing."""
    from qualipred.workflows.verify import verify_file

    with progress_bar() as progress:
        verification = verify_file(case, footage or (), export or (), expected, progress, models)
    say("\n".join(verification.lines()))
    raise typer.Exit(0 if verification.passed else 1)
