"""The options that shape a model, for ``train`` and ``evaluate``."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from qualipred.cli.option_groups import names, option_in
from qualipred.errors import InputError

if TYPE_CHECKING:
    from qualipred.evaluation.model_choices import ModelChoices

MODEL_PANEL, _PAPER = "The model", "The paper's method"


@dataclass(frozen=True)
class ModelOptions:
    method: Annotated[str | None, option_in(MODEL_PANEL, "default or paper.")] = None
    fmr: Annotated[
        float | None, option_in(MODEL_PANEL, "The operating point, as a fraction. By default 0.001.")
    ] = None
    features: Annotated[
        list[str] | None,
        option_in(MODEL_PANEL, "Columns to model, with commas. By default all that can serve."),
    ] = None
    reference: Annotated[
        bool, option_in(MODEL_PANEL, "Model the reference's quality as well as the probe's.", "--reference")
    ] = False
    thresholds: Annotated[
        list[str] | None,
        option_in(
            MODEL_PANEL,
            "A vendor's threshold, as 0.001=0.62 or alone. Repeat it.",
            "--threshold",
            metavar="FMR=VALUE",
        ),
    ] = None
    thresholds_from: Annotated[
        Path | None,
        option_in(MODEL_PANEL, "Set the thresholds on these other scores, such as undegraded ones."),
    ] = None
    seed: Annotated[int, option_in(MODEL_PANEL, "Seed of the random draws. By default 0.")] = 0
    regions_by: Annotated[
        list[str] | None,
        option_in(_PAPER, "Columns of labels that define the regions, in place of quantiles."),
    ] = None
    unbiased: Annotated[
        list[str] | None,
        option_in(_PAPER, "Columns of true pose and light angles, for the unbiased assessor."),
    ] = None
    forms: Annotated[
        list[str] | None,
        option_in(_PAPER, "Covariance forms to try, such as VVV. By default all ten.", "--form"),
    ] = None
    components: Annotated[
        str | None, option_in(_PAPER, "A number of components, or a range. By default 1-15.")
    ] = None
    quantiles: Annotated[int | None, option_in(_PAPER, "Quantiles along each feature. By default 12.")] = None
    draws: Annotated[int | None, option_in(_PAPER, "Draws from each region. By default 20.")] = None

    @property
    def shape_a_model(self) -> bool:
        """Whether any option is given that only training can use."""
        return replace(self, fmr=None, seed=0) != ModelOptions()

    def choices(self, measures: list[str] | None = None) -> ModelChoices:
        from qualipred.evaluation.model_choices import ModelChoices
        from qualipred.performance.training import TrainSettings

        paper: dict[str, Any] = {
            "forms": tuple(form.upper() for form in names(self.forms)) or None,
            "components": _components(self.components) if self.components else None,
            "quantiles": self.quantiles,
            "draws": self.draws,
        }
        method = (self.method or "default").lower()
        if method != "paper" and any(value is not None for value in paper.values()):
            raise InputError(
                "--form, --components, --quantiles and --draws belong to the paper's method. "
                "Add --method paper."
            )
        settings = TrainSettings(
            method=method,
            seed=self.seed,
            measures=tuple(dict.fromkeys(name.lower() for name in names(measures))),
            **{name: value for name, value in {**paper, "fmr": self.fmr}.items() if value is not None},
        )
        return ModelChoices(
            settings,
            features=names(self.features),
            reference=self.reference,
            regions_by=names(self.regions_by),
            true_angles=names(self.unbiased),
            thresholds=tuple(map(_threshold, names(self.thresholds))),
            thresholds_from=self.thresholds_from,
            nearest_fmr=self.fmr is None,
        )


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
