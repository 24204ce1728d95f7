"""``qualipred calibrate``."""

from pathlib import Path
from typing import Annotated

import typer

from qualipred.cli import study_options as shared
from qualipred.cli.console import progress_bar, say
from qualipred.cli.option_groups import with_option_groups
from qualipred.output_kinds import PROFILE

app = typer.Typer()


@app.command()
@with_option_groups
def calibrate(
    data: shared.Data,
    recognizer: shared.RecognizerName,
    study: shared.StudyOptions,
    out: Annotated[Path | None, typer.Option(help="The profile to write, as JSON.")] = None,
    copies: shared.Copies = 2,
    fmr: Annotated[float, typer.Option(help="The profile's own operating point, as a fraction.")] = 0.001,
    method: Annotated[str, typer.Option(help="default or paper.")] = "default",
    features: Annotated[str, typer.Option(help="The quality features to model, separated by commas.")] = "",
    assessor: shared.AssessorName = "builtin",
    seed: shared.Seed = 0,
) -> None:
    """Make a recognizer's profile from labelled images. Run it again to resume."""
    from qualipred.evaluation.validation import describe
    from qualipred.performance.profile import save_profile
    from qualipred.performance.training import TrainSettings
    from qualipred.workflows import calibrate as workflow

    settings = study.settings(seed, assessor)
    training = TrainSettings(method=method.lower(), fmr=fmr, seed=seed)
    PROFILE.check(out)
    names = tuple(features.lower().replace(",", " ").split())
    with progress_bar() as progress:
        result = workflow.calibrate(
            data, recognizer, settings, training, copies, names, out.stem if out else "", progress
        )
    if out:
        save_profile(result.profile, out)
    for line in [*result.summary, *describe(result.profile)]:
        say(line)
    say(f"Wrote {out}." if out else "Nothing was saved. Add --out to keep the profile.")
    shared.finish(result.notes, result.samples)
