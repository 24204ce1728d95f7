"""What leaves a case: the ranking's table, frames, and the check that none of it has changed."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from qualipred.case.store import Case
from qualipred.performance.wording import counted
from qualipred.tables.writing import write_table
from qualipred.workflows.rank_job import RankJob, run_rank_job
from qualipred_gui.investigate.investigation import Investigation
from qualipred_gui.jobs import Job
from qualipred_gui.widgets import dialogs
from qualipred_gui.widgets.controls import button, label, restyle, row
from qualipred_gui.widgets.table import Table

if TYPE_CHECKING:
    from qualipred.workflows.verify import Verification

_ENTRIES_LISTED = 500


def start_on_case(
    model: Investigation, title: str, work: Callable[[Case, Job], Any], done: Callable[[Any], object]
) -> None:
    """Start a job once every decision made so far is in the case."""
    model.decide(
        lambda case: case,
        lambda case: model.session.jobs.start(title, lambda job: work(case, job), done),
        reranks=False,
    )


def export_table(parent: QWidget, model: Investigation) -> None:
    if path := dialogs.ask_destination(parent, "Export the whole ranking", "ranking.csv", dialogs.CSV):
        start_on_case(
            model,
            "Writing the ranking",
            lambda case, job: run_rank_job(RankJob((), case=case.path, out=path), job.progress),
            lambda ranked: model.session.saved(path, what=counted(len(ranked.faces), "row")),
        )


def verify(parent: QWidget, model: Investigation, places: tuple[Path, ...] = ()) -> None:
    def work(case: Case, job: Job) -> Verification:
        from qualipred.workflows.verify import verify_case

        return verify_case(case, outputs=places, progress=job.progress)

    def show(verification: Verification) -> None:
        verdict = label(verification.verdict, "headline", wrap=True)
        restyle(verdict, "tone", "good" if verification.passed else "bad")
        findings = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        findings.setAccessibleName("Findings")
        findings.setMinimumHeight(240)
        findings.setPlainText(
            "\n\n".join(f"{each.kind.capitalize()}: {each.text}" for each in verification.findings)
        )

        def again(path: Path | None) -> None:
            if path:
                form.close()
                verify(parent, model, (*places, path))

        copies = row(
            button(
                "Check a copy of an export…", lambda: again(dialogs.ask_folder(form, "The export's folder"))
            ),
            button(
                "Check a copy of a report…",
                lambda: again(dialogs.ask_file(form, "The report", "PDF (*.pdf)")),
            ),
            None,
        )
        advice = (
            "The footage, exports and audit trail were hashed again, and the chosen faces measured again."
        )
        form = dialogs.Form(
            parent, "Verification", advice, [("", verdict), ("", findings), ("", copies)], width=680
        )

    start_on_case(model, "Verifying", work, show)


def show_trail(parent: QWidget, model: Investigation) -> None:
    assert model.case
    case, entries = model.case, model.case.entries()
    table = Table("Audit trail", ("No.", "Time (UTC)", "User", "What was done"), grow=3)
    table.setMinimumHeight(380)
    table.fill(
        (str(each.seq), each.time[:19].replace("T", " "), each.user, case.describe(each))
        for each in entries[: -_ENTRIES_LISTED - 1 : -1]
    )

    def export() -> None:
        if path := dialogs.ask_destination(parent, "Export the audit trail", "audit-trail.csv", dialogs.CSV):
            model.session.save(
                path, lambda job: write_table(case.trail_table(), path, case.protected_files())
            )

    advice = (
        f"{counted(len(entries), 'entry', 'entries')}, the latest first. The last hash is {case.last_hash}"
    )
    dialogs.Form(
        parent,
        "Audit trail",
        advice,
        [("", table), ("", row(button("Export every entry…", export), None))],
        width=920,
    )
