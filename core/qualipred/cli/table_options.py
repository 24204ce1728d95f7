"""The options that train, evaluate, recalibrate and fuse share, and their translation for the workflows."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from qualipred.cli.console import say, warn
from qualipred.errors import InputError

if TYPE_CHECKING:
    from qualipred.tables.scores import ScoreOptions
    from qualipred.workflows.train import ModelChoices


def _in(panel: str, help: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, metavar=metavar, show_default=False)


_READING, _MODEL, _PAPER = "Reading the tables", "The model", "The paper's method"

ScoresFile = Annotated[Path, typer.Option(help="Scores: a long table, a labelled matrix or Bob's text.")]
QualityFile = Annotated[Path, typer.Option(help="Quality values from any tool, a row an image.")]
Format = Annotated[str | None, _in(_READING, "long, matrix or bob, if the guess is wrong.", "--format")]
Columns = Annotated[
    list[str] | None,
    _in(_READING, "A column of the scores by another name, as score=sim.", "--column", metavar="PART=NAME"),
]
Distances = Annotated[
    bool | None,
    _in(_READING, "Which way the scores run. By default the mated ones tell.", "--distances/--similarities"),
]
FailureValues = Annotated[
    list[str] | None, _in(_READING, "A score or a word that marks a failed comparison.", "--failure-value")
]
Subjects = Annotated[Path | None, _in(_READING, "A table of image and subject.")]
SubjectPattern = Annotated[
    str | None, _in(_READING, "A regular expression whose group is the subject in a name.")
]
Uncut = Annotated[bool, _in(_READING, "The pairs were chosen without regard to their scores.", "--uncut")]
ImageColumn = Annotated[str | None, _in(_READING, "The quality table's column of image names.")]

Method = Annotated[str | None, _in(_MODEL, "default or paper.")]
Fmr = Annotated[float | None, _in(_MODEL, "The operating point, as a fraction. By default 0.001.")]
Features = Annotated[
    list[str] | None, _in(_MODEL, "Columns to model, with commas. By default all that can serve.")
]
Reference = Annotated[
    bool, _in(_MODEL, "Model the reference's quality as well as the probe's.", "--reference")
]
Thresholds = Annotated[
    list[str] | None,
    _in(
        _MODEL, "A vendor's threshold, as 0.001=0.62 or alone. Repeat it.", "--threshold", metavar="FMR=VALUE"
    ),
]
ThresholdsFrom = Annotated[
    Path | None, _in(_MODEL, "Set the thresholds on these other scores, such as undegraded ones.")
]
Measures = Annotated[list[str] | None, _in(_MODEL, "Also model eer, auc or cllr.", "--measure")]
Seed = Annotated[int, _in(_MODEL, "Seed of the random draws. By default 0.")]
RegionsBy = Annotated[
    list[str] | None, _in(_PAPER, "Columns of labels that define the regions, in place of quantiles.")
]
Unbiased = Annotated[
    list[str] | None, _in(_PAPER, "Columns of true pose and light angles, for the unbiased assessor.")
]
Forms = Annotated[
    list[str] | None, _in(_PAPER, "Covariance forms to try, such as VVV. By default all ten.", "--form")
]
Components = Annotated[str | None, _in(_PAPER, "A number of components, or a range. By default 1-15.")]
Quantiles = Annotated[int | None, _in(_PAPER, "Quantiles along each feature. By default 12.")]
Draws = Annotated[int | None, _in(_PAPER, "Draws from each region. By default 20.")]


def names(given: Iterable[str] | None) -> tuple[str, ...]:
    """An option may be repeated, or hold a list with commas."""
    return tuple(name.strip() for value in given or () for name in value.split(",") if name.strip())


def score_options(options: dict[str, Any]) -> "ScoreOptions":
    """From a command's parameters, by the names that all of these commands give them."""
    from qualipred.tables.scores import ScoreOptions

    pairs = [pair.partition("=") for pair in options["columns"] or ()]
    if any(not name for _, _, name in pairs):
        raise InputError("Give --column as PART=NAME, such as --column score=similarity.")
    return ScoreOptions(
        options["format"],
        {part.strip(): name.strip() for part, _, name in pairs},
        options.get("distances"),
        tuple(map(_number_or_word, options["failure_values"] or ())),
        options["subjects"],
        options["subject_pattern"],
        options.get("uncut", False),
    )


def model_choices(options: dict[str, Any]) -> "ModelChoices":
    from qualipred.performance.training import TrainSettings
    from qualipred.workflows.train import ModelChoices

    paper = {
        "forms": tuple(form.upper() for form in names(options["forms"])) or None,
        "components": _components(options["components"]) if options["components"] else None,
        "quantiles": options["quantiles"],
        "draws": options["draws"],
    }
    method = (options["method"] or "default").lower()
    if method != "paper" and any(value is not None for value in paper.values()):
        raise InputError(
            "--form, --components, --quantiles and --draws belong to the paper's method. Add --method paper."
        )
    measures = tuple(dict.fromkeys(name.lower() for name in names(options.get("measures"))))
    given = {**paper, "method": method, "fmr": options["fmr"], "seed": options["seed"], "measures": measures}
    return ModelChoices(
        TrainSettings(**{name: value for name, value in given.items() if value is not None}),
        features=names(options["features"]),
        reference=options["reference"],
        regions_by=names(options["regions_by"]),
        true_angles=names(options["unbiased"]),
        thresholds=tuple(map(_threshold, names(options["thresholds"]))),
        thresholds_from=options["thresholds_from"],
        nearest_fmr=options["fmr"] is None,
    )


def report_import(summary: Iterable[str], notes: Iterable[str]) -> None:
    say("\n".join(summary))
    for note in notes:
        warn(note)


def _number_or_word(text: str) -> float | str:
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        return text


def _components(text: str) -> tuple[int, ...]:
    first, _, last = text.partition("-")
    if not (first.isdecimal() and (last or first).isdecimal() and len(last or first) < 4):
        raise InputError(f"Give --components as a number or a range such as 1-15, not '{text}'.")
    return tuple(range(int(first), int(last or first) + 1))


def _threshold(text: str) -> tuple[float | None, float]:
    fmr, _, value = text.rpartition("=")
    try:
        nominal = (float(fmr[:-1]) / 100 if fmr.endswith("%") else float(fmr)) if fmr else None
        if nominal is None or 0 < nominal < 1:
            return nominal, float(value)
    except ValueError:
        pass
    raise InputError(f"Give --threshold as a number, or as FMR=VALUE such as 0.001=0.62, not '{text}'.")
