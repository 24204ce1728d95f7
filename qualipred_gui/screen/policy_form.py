"""Editing a policy's limits."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QWidget

from qualipred.screening.checks import CHECKS
from qualipred.screening.policy import Limit, Policy, checked_policy, shipped_policies
from qualipred_gui.widgets.controls import label
from qualipred_gui.widgets.dialogs import Form
from qualipred_gui.widgets.numbers import NumberField, ordered


def edit_policy(parent: QWidget, policy: Policy, use: Callable[[Policy], None]) -> Form:
    name = QLineEdit(policy.name + " (edited)" * (policy.name in shipped_policies()))
    mirrored = QCheckBox("The camera saves a mirror image (swaps left and right in the advice)")
    mirrored.setChecked(policy.mirrored)
    grid = QGridLayout()
    grid.setHorizontalSpacing(8)
    grid.setVerticalSpacing(4)
    rows = {}
    half = (len(CHECKS) + 1) // 2
    for number, check in enumerate(CHECKS):
        limit = policy.limits.get(check.name, Limit(enabled=False))
        scale, unit = (100, "%") if check.name == "fnmr" else (1, check.unit)
        enabled = QCheckBox(check.label + (f" ({unit})" if unit else ""))
        enabled.setChecked(limit.enabled)
        low = NumberField(f"Lowest for '{check.label}'", limit.low, scale=scale)
        high = NumberField(f"Highest for '{check.label}'", limit.high, scale=scale)
        rows[check.name] = enabled, low, high
        for place, widget in enumerate(rows[check.name]):
            grid.addWidget(widget, 1 + number % half, 4 * (number // half) + place)
        for field in (low, high):
            field.setFixedWidth(66)
            field.setEnabled(limit.enabled)
            enabled.toggled.connect(field.setEnabled)
    for start in (0, 4):
        for place, words in enumerate(("Check", "Lowest", "Highest")):
            grid.addWidget(label(words, "muted"), 0, start + place)
    grid.setColumnMinimumWidth(3, 18)

    def apply() -> None:
        limits = {name: limit.model_dump() for name, limit in policy.limits.items()}
        for check, (enabled, low, high) in rows.items():
            lowest, highest = ordered(low, high)
            limits[check] = {"low": lowest, "high": highest, "enabled": enabled.isChecked()}
        edited = {"name": name.text().strip() or "edited", "mirrored": mirrored.isChecked(), "limits": limits}
        use(checked_policy(edited, "This policy"))

    advice = (
        "A photo is accepted only if it passes every ticked check. The whole batch is judged again at once."
    )
    return Form(
        parent,
        "Edit the policy",
        advice,
        [("Name", name), ("", mirrored), ("", grid)],
        "Use this policy",
        apply,
    )
