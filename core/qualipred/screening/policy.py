"""A policy is a small TOML file of limits on checks. It accepts enrolment photos, or grades faces."""

import tomllib
from collections.abc import Mapping
from math import inf
from pathlib import Path
from typing import Any, Literal, Self

import tomli_w
from pydantic import (
    BaseModel,
    ConfigDict,
    ValidationError,
    field_serializer,
    field_validator,
    model_validator,
)

from qualipred.errors import InputError
from qualipred.output_kinds import POLICY
from qualipred.screening.checks import CHECK_OF, Check
from qualipred.shipped import resource
from qualipred.tables.plain_text import read_plain_text

Purpose = Literal["screening", "grading"]
"""Each has its own shipped policies, and its own default for what a file leaves out."""
_FOLDERS: dict[Purpose, str] = {"screening": "policies", "grading": "policies/grading"}
_NO_LIMIT = "none"
"""TOML has no null, and a bound that is left out is the default policy's."""


class Limit(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    low: float | None = None
    high: float | None = None
    enabled: bool = True

    @field_validator("low", "high", mode="before")
    @classmethod
    def _open_end(cls, value: object) -> object:
        return None if str(value).lower() == _NO_LIMIT else value

    @field_serializer("low", "high")
    def _spell_open_end(self, value: float | None) -> float | str:
        return _NO_LIMIT if value is None else value

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low is not None and self.high is not None and self.low > self.high:
            raise ValueError("low is above high")
        return self

    @property
    def applies(self) -> bool:
        return self.enabled and not (self.low is None and self.high is None)

    def allows(self, values: Any) -> Any:
        """Whether a value, or each of an array, is within the bounds. A missing value is not."""
        return (values >= (-inf if self.low is None else self.low)) & (
            values <= (inf if self.high is None else self.high)
        )

    def exceeded_by(self, value: float) -> bool:
        return self.high is not None and value > self.high

    def text(self, check: Check) -> str:
        """What it allows, as in '±15°' or '≥ 35 px'."""
        if not self.applies:
            return ""
        low, high = ("" if bound is None else check.limit_text(bound) for bound in (self.low, self.high))
        if low and high:
            return low if low == high else f"±{high}" if self.low == -(self.high or 0) else f"{low}–{high}"
        return f"≥ {low}" if low else f"≤ {high}"


def _fault(name: str, limit: Limit) -> str:
    """Why this limit cannot be what its author meant, if it cannot."""
    if name not in CHECK_OF:
        return f"there is no check named '{name}'. The checks are {', '.join(CHECK_OF)}"
    least, most = CHECK_OF[name].span
    span = f"{name} runs from {least:g} " + ("up" if most == inf else f"to {most:g}")
    for bound in (limit.low, limit.high):
        if limit.enabled and bound is not None and not least <= bound <= most:
            hint = f" (write {bound:g}% as {bound / 100:g})" if most <= 2 and 1 < bound <= 100 else ""
            return f"{span}, so {bound:g} is no limit for it{hint}"
    if limit.enabled and limit.high == most == 1 and not limit.low:
        return f"{span}, so nothing could fail a limit of 1 (write 1% as 0.01, or set enabled = false)"
    return ""


class Policy(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = "default"
    mirrored: bool = False
    """Whether the camera saves a mirror image."""
    limits: dict[str, Limit] = {}
    """What a photo must pass to be accepted, or a face to be graded ``submit``."""
    marginal: dict[str, Limit] = {}
    """What a face that fails ``limits`` must pass to be graded ``marginal``."""

    @field_validator("limits", "marginal")
    @classmethod
    def _sensible(cls, limits: dict[str, Limit]) -> dict[str, Limit]:
        if faults := [fault for name, limit in limits.items() if (fault := _fault(name, limit))]:
            raise ValueError("; ".join(faults))
        return limits


def shipped_policies(purpose: Purpose = "screening") -> list[str]:
    return sorted(path.stem for path in resource(_FOLDERS[purpose]).glob("*.toml"))


def checked_policy(content: Mapping[str, Any], origin: str) -> Policy:
    try:
        return Policy.model_validate(content)
    except ValidationError as error:
        faults = "; ".join(
            f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].removeprefix('Value error, ')}"
            for fault in error.errors()
        )
        raise InputError(f"{origin} is not valid. In {faults}.") from error


def _lower_keys(table: dict[str, Any]) -> dict[str, Any]:
    return {key.lower(): _lower_keys(item) if isinstance(item, dict) else item for key, item in table.items()}


def _laid_over(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return base | {
        key: _laid_over(base[key], item)
        if isinstance(item, dict) and isinstance(base.get(key), dict)
        else item
        for key, item in changes.items()
    }


def load_policy(name_or_path: str | Path = "default", purpose: Purpose = "screening") -> Policy:
    """A shipped policy or a file. Whatever a file leaves out keeps the default policy's limit."""
    folder, name = resource(_FOLDERS[purpose]), str(name_or_path).lower()
    path = folder / f"{name}.toml" if name in shipped_policies(purpose) else Path(name_or_path)
    if not path.is_file():
        shipped = ", ".join(shipped_policies(purpose))
        raise InputError(f"There is no policy '{name_or_path}'. Give a policy's file, or one of: {shipped}.")
    try:
        default, written = (
            _lower_keys(tomllib.loads(read_plain_text(file))) for file in (folder / "default.toml", path)
        )
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"The policy {path} is not TOML: {error}.") from error
    return checked_policy(_laid_over(default | {"name": path.stem}, written), f"The policy {path}")


def save_policy(policy: Policy, path: Path) -> None:
    POLICY.write(path, lambda temporary: temporary.write_text(tomli_w.dumps(policy.model_dump()), "utf-8"))
