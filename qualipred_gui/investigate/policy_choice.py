"""Choosing the policy that grades a case, and making a lab's own."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from qualipred.errors import InputError, QualipredError
from qualipred.screening.checks import CHECK_OF, RATE_CHECKS
from qualipred.screening.grades import Grade, default_policy, grade_caveat, limits_in_words
from qualipred.screening.policy import Policy, checked_policy, load_policy, save_policy, shipped_policies
from qualipred.windows import real_path
from qualipred_gui.session import Session
from qualipred_gui.widgets import dialogs
from qualipred_gui.widgets.controls import Choice, label, tip
from qualipred_gui.widgets.numbers import NumberField

_OPEN, _EDIT = "Open a policy file…", "Set your own limits…"
_FILES = "Policy (*.toml)"
_SETTING = "grading/policy"
_EDITED = {"fnmr_high": "high", "fmr": "high", "eye_distance_px": "low"}
"""The checks that the form offers, with the bound of each. A file can limit any other measure too."""


def lab_policy(session: Session) -> Policy:
    """The one that was last chosen, which grades new cases."""
    name = str(session.settings.value(_SETTING, "default"))
    try:
        return load_policy(name, "grading")
    except QualipredError as error:
        session.warn(f"{error} This case is graded by the default policy.")
        return default_policy()


class PolicyChoice(Choice):
    chosen = Signal(Policy)

    def __init__(self, session: Session) -> None:
        super().__init__("Grading policy", letters=11)
        self._session = session
        self._policies: dict[str, Policy] = {}
        for key in (*shipped_policies("grading"), *map(str, session.recall("grading/policies"))):
            with suppress(QualipredError):
                self._policies[key] = load_policy(key, "grading")
        self._shown = self._policies.get(str(session.settings.value(_SETTING)), default_policy())
        self.activated.connect(self._activated)

    def show_policy(self, policy: Policy | None = None) -> None:
        """With no policy, the one on show stays."""
        policy = self._shown = policy or self._shown
        entries = [
            (f"{each.name[:1].upper()}{each.name[1:]} policy", key) for key, each in self._policies.items()
        ]
        key = next((key for key, each in self._policies.items() if each == policy), "")
        stored = [] if key else [(f"{policy.name} (stored)", "")]
        self.offer([*stored, *entries, (_OPEN, _OPEN), (_EDIT, _EDIT)])
        self.show_value(key)
        lines = [
            f"{grade.symbol} {grade.label}: {limits_in_words(limits, CHECK_OF)}"
            for grade, limits in ((Grade.SUBMIT, policy.limits), (Grade.MARGINAL, policy.marginal))
        ]
        self.setToolTip(tip("\n\n".join([*lines, grade_caveat(policy)])))

    def _activated(self) -> None:
        key = self.value
        self.show_policy()
        if key == _EDIT:
            _edit(self.window(), self._shown, self._add)
        elif key == _OPEN:
            if path := dialogs.ask_file(self.window(), "Open a policy", _FILES):
                self._add(path)
        elif key:
            self._use(key)

    def _add(self, path: Path) -> None:
        self._policies[str(real_path(path))] = load_policy(path, "grading")
        self._session.remember("grading/policies", path)
        self._use(str(real_path(path)))

    def _use(self, key: str) -> None:
        self._session.settings.setValue(_SETTING, key)
        self.show_policy(self._policies[key])
        self.chosen.emit(self._policies[key])


def _edit(parent: QWidget, policy: Policy, use: Callable[[Path], None]) -> None:
    name = QLineEdit(
        "" if policy.name in shipped_policies("grading") else policy.name, placeholderText="Your lab's name"
    )
    content, grid, fields = policy.model_dump(), QGridLayout(), {}
    for place, (level, grade) in enumerate((("limits", Grade.SUBMIT), ("marginal", Grade.MARGINAL)), 1):
        grid.addWidget(label(f"{grade.symbol} {grade.label}", "heading"), 0, place)
        for line, (check, bound) in enumerate(_EDITED.items(), 1):
            words, rate = CHECK_OF[check].label, check in RATE_CHECKS
            limit = getattr(policy, level).get(check)
            value = getattr(limit, bound) if limit and limit.enabled else None
            field = fields[level, check] = NumberField(
                f"{grade.label}: {words}", value, scale=100 if rate else 1
            )
            grid.addWidget(field, line, place)
            if place == 1:
                grid.addWidget(label(f"{words}, " + ("at most (%)" if rate else "at least (px)")), line, 0)

    def save() -> None:
        if not (title := name.text().strip()):
            raise InputError("Give the policy a name. The report quotes it.")
        for (level, check), field in fields.items():
            content[level][check] = content[level].get(check, {}) | {
                _EDITED[check]: field.value(),
                "enabled": True,
            }
        edited = checked_policy(content | {"name": title}, "This policy")
        if path := dialogs.ask_destination(form, "Save the policy", "policy.toml", _FILES):
            save_policy(edited, path)
            use(path)

    advice = (
        "The limits are saved as a file that your whole lab can open. It then grades this case and every new "
        "one. An empty field sets no limit."
    )
    form = dialogs.Form(
        parent, "Your own limits", advice, [("Name", name), ("", grid)], "Save as…", save, 520
    )
