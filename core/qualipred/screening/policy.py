"""A policy is a small TOML file of limits."""

import tomllib
from pathlib import Path
from typing import Any, Self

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
from qualipred.output import atomic_output
from qualipred.screening.checks import CHECK_NAMES
from qualipred.shipped import resource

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


class Policy(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = "default"
    mirrored: bool = False
    """Whether the camera saves a mirror image."""
    limits: dict[str, Limit] = {}

    @field_validator("limits")
    @classmethod
    def _known(cls, limits: dict[str, Limit]) -> dict[str, Limit]:
        for name in limits.keys() - CHECK_NAMES:
            raise ValueError(f"there is no check named '{name}'. The checks are {', '.join(CHECK_NAMES)}")
        return limits

    def with_limit(self, check: str, limit: Limit) -> "Policy":
        return Policy(name=self.name, mirrored=self.mirrored, limits={**self.limits, check: limit})


def shipped_policies() -> list[str]:
    return sorted(path.stem for path in resource("policies").glob("*.toml"))


def _lower_keys(table: dict[str, Any]) -> dict[str, Any]:
    return {key.lower(): _lower_keys(item) if isinstance(item, dict) else item for key, item in table.items()}


def load_policy(name_or_path: str | Path = "default") -> Policy:
    """A shipped policy or a file. Whatever a file leaves out keeps the default policy's limit."""
    shipped = str(name_or_path).lower() in shipped_policies()
    path = resource(f"policies/{str(name_or_path).lower()}.toml") if shipped else Path(name_or_path)
    try:
        written = _lower_keys(tomllib.loads(path.read_text("utf-8-sig")))
        policy = Policy.model_validate({"name": path.stem, **written})
        if path == resource("policies/default.toml"):
            return policy
        merged = {name: limit.model_dump() for name, limit in load_policy().limits.items()}
        for name, limit in policy.limits.items():
            merged[name] |= limit.model_dump(exclude_unset=True)
        return Policy.model_validate({**policy.model_dump(), "limits": merged})
    except OSError as error:
        choices = ", ".join(shipped_policies())
        raise InputError(f"Cannot read the policy {path}: {error.strerror}. Shipped: {choices}.") from error
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise InputError(f"The policy {path} is not valid. {faults}.") from error
    except ValueError as error:
        raise InputError(f"The policy {path} is not TOML in UTF-8: {error}.") from error


def save_policy(policy: Policy, path: Path) -> None:
    with atomic_output(path) as temporary:
        temporary.write_text(tomli_w.dumps(policy.model_dump()), "utf-8")
