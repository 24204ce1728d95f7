"""From a photo's measurements and a policy to a verdict. No check is traded against another."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from qualipred.faces.boxes import Box
from qualipred.screening.checks import CHECKS, GRADING_CHECKS, Check, Region
from qualipred.screening.policy import Policy


@dataclass(frozen=True)
class Measurement:
    """All that a verdict needs, so that another policy can judge a photo without reading it again."""

    source: str
    sha256: str = ""
    values: dict[str, float] = field(default_factory=dict)
    """By check. A check that could not be measured is absent."""
    regions: dict[Region, list[Box]] = field(default_factory=dict)
    """Boxes (x, y, w, h) in the photo as displayed."""
    applicant: str = ""
    profile: str = ""
    problem: str = ""
    """Why the file could not be read."""


@dataclass(frozen=True)
class Outcome:
    check: Check
    value: float | None
    passed: bool | None
    """None where it was not checked."""
    advice: str = ""
    waiver: str = ""
    """The operator's reason for letting a failure through."""


@dataclass(frozen=True)
class Verdict:
    measurement: Measurement
    outcomes: tuple[Outcome, ...]

    @property
    def source(self) -> str:
        return self.measurement.source

    @property
    def fnmr(self) -> float | None:
        return self.measurement.values.get("fnmr")

    @property
    def failures(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.passed is False and not outcome.waiver]

    @property
    def reasons(self) -> list[str]:
        problem = self.measurement.problem
        return [problem] if problem else [outcome.advice for outcome in self.failures]

    @property
    def accepted(self) -> bool:
        return not self.reasons

    @property
    def not_checked(self) -> list[str]:
        return [outcome.check.label for outcome in self.outcomes if outcome.passed is None]


def judge(measurement: Measurement, policy: Policy, waivers: Mapping[str, str] | None = None) -> Verdict:
    """``waivers`` maps a check to the reason for letting it fail. Nothing waives a missing face."""
    outcomes = []
    for check in (*CHECKS, *(check for check in GRADING_CHECKS if check.name in policy.limits)):
        value, limit = measurement.values.get(check.name), policy.limits.get(check.name)
        if check.name == "faces" and value == 0:
            outcomes.append(Outcome(check, value, False, check.advice(0, False)))
        elif value is None or limit is None or not limit.enabled:
            outcomes.append(Outcome(check, value, None))
        elif limit.allows(value):
            outcomes.append(Outcome(check, value, True))
        else:
            advice = check.advice(value, limit.exceeded_by(value) != (check.sided and policy.mirrored))
            outcomes.append(Outcome(check, value, False, advice, (waivers or {}).get(check.name, "")))
    return Verdict(measurement, tuple(outcomes))
