"""``qualipred screen``."""

from collections import Counter
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qualipred.cli.console import progress_bar, say, warn
from qualipred.errors import InputError
from qualipred.output_kinds import VERDICTS
from qualipred.progress import silent

if TYPE_CHECKING:
    from qualipred.screening.verdict import Verdict

app = typer.Typer()


def _show(verdict: Verdict) -> None:
    say(f"{'ACCEPT' if verdict.accepted else 'REJECT'}  {verdict.source}")
    for reason in verdict.reasons:
        say(f"        {reason}")
    for outcome in verdict.outcomes:
        if outcome.waiver:
            say(f"        Waived: {outcome.check.label} ({outcome.waiver})")
    if verdict.not_checked:
        skipped = "everything else" if verdict.fnmr is None else ", ".join(verdict.not_checked)
        say(f"        Not checked: {skipped}")


@app.command()
def screen(
    inputs: Annotated[list[Path], typer.Argument(help="Photos, or folders of them.")],
    out: Annotated[Path | None, typer.Option(help="Write a table with a row for each file.")] = None,
    policy: Annotated[str, typer.Option(help="default, strict, or a TOML file of limits.")] = "default",
    profile: Annotated[str, typer.Option(help="A shipped profile's name, or a file.")] = "mobilefacenet",
    mirrored: Annotated[bool, typer.Option("--mirrored", help="The camera saves a mirror image.")] = False,
    watch: Annotated[
        bool, typer.Option("--watch", help="Screen photos as they arrive, until Ctrl+C.")
    ] = False,
    log: Annotated[Path | None, typer.Option(help="Keep measurements here, and apply its waivers.")] = None,
    models: Annotated[
        Path | None, typer.Option(envvar="QUALIPRED_MODELS", help="A folder of optional model files.")
    ] = None,
) -> None:
    """Accept or reject enrolment photos, with reasons that say what to do."""
    from qualipred.performance.profile import load_profile
    from qualipred.performance.wording import caveat
    from qualipred.screening.log import ScreeningLog
    from qualipred.screening.policy import load_policy
    from qualipred.workflows import screen as workflow

    limits, model = load_policy(policy), load_profile(profile)
    limits = limits.model_copy(update={"mirrored": limits.mirrored or mirrored})
    store = ScreeningLog(log) if log else None
    VERDICTS.check(out, inputs)
    latest: dict[str, Verdict] = {}

    def save() -> None:
        if out:
            from qualipred.tables.writing import write_table

            write_table(workflow.screening_table(list(latest.values())), out)

    job = workflow.watch if watch else workflow.screen
    if watch:
        warn("Watching for photos. Press Ctrl+C to stop.")
    with (
        progress_bar() if out and not watch else nullcontext(silent) as progress,
        suppress(KeyboardInterrupt) if watch else nullcontext(),
    ):
        for verdict in job(inputs, limits, model, store, models, progress):
            latest[verdict.source] = verdict
            if watch or not out:
                _show(verdict)
            elif verdict.measurement.problem:
                warn(verdict.measurement.problem)
            if watch:
                try:
                    VERDICTS.check(out)
                    save()
                except InputError as error:
                    # On Windows a table that is open in a spreadsheet cannot be replaced.
                    warn(f"{error} It will be tried again with the next photo.")
    save()
    accepted = sum(verdict.accepted for verdict in latest.values())
    say(f"{accepted} of {len(latest)} accepted by the {limits.name} policy.")
    failures = Counter(each.check.label for verdict in latest.values() for each in verdict.failures)
    if failures:
        say("Failed checks: " + ", ".join(f"{label} ({count})" for label, count in failures.most_common()))
    say(caveat(model))
    unread = sum(bool(verdict.measurement.problem) for verdict in latest.values())
    if unread:
        raise typer.Exit(2 if unread == len(latest) else 1)
