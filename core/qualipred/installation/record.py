"""The one-page record of a check: who ran what, where, and with which result."""

import os
import platform
import sys
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from qualipred.case.software import software_versions
from qualipred.case.trail import current_user
from qualipred.faces.detection import load_detector
from qualipred.installation.stages import LEAST_SHARE, SPREAD, StageResult, run_stages
from qualipred.output_kinds import CHECK_RECORD
from qualipred.progress import Progress, silent
from qualipred.user_folders import data_folder, make_private

_ALSO_RECORDED = ("pandas", "scipy", "scikit-learn", "PySide6-Essentials", "typst")
_SCOPE = (
    "The check runs a synthetic clip and a portrait through each stage, and compares the results with those "
    f"stored when this version was made. {LEAST_SHARE:.0%} of the faces must agree, which for a number means "
    f"within {SPREAD} times the limit. The check shows that this computer calculates as the developers' did, "
    "not that the rates hold for your cameras."
)
_MOST_CHARACTERS = 110
"""Of what a stage found, so that a record of many failures still fits its page."""


@dataclass(frozen=True)
class CheckRecord:
    time: datetime
    facts: dict[str, str]
    results: list[StageResult]

    @property
    def passed(self) -> bool:
        return all(result.passed for result in self.results)

    @property
    def verdict(self) -> str:
        if self.passed:
            return f"Passed: all {len(self.results)} stages agree with the stored answers."
        failed = sum(not result.passed for result in self.results)
        return (
            f"FAILED in {failed} of {len(self.results)} stages. Do not use this installation for casework. "
            "Install Qualipred again, and repeat the check."
        )

    def save(self, path: Path | None = None) -> Path:
        """Write the page, by default among the user's own files."""
        if path is None:
            folder = make_private(make_private(data_folder()) / "checks")
            path = folder / f"Check {self.time:%Y-%m-%d %H.%M.%S}.pdf"
        page = self._page()
        CHECK_RECORD.write(path, lambda temporary: temporary.write_bytes(page))
        return path

    def _page(self) -> bytes:
        from qualipred.reporting.letterhead import load_letterhead
        from qualipred.reporting.pages import Pages, Styled

        page = Pages(
            "Check of an installation", self.facts["Computer"], self.facts["Time"], load_letterhead()
        )
        page.text(self.verdict, "strong")
        page.facts((name, _shortened(fact, 400)) for name, fact in self.facts.items())
        rows = (
            (each.stage, Styled(each.mark, "strong"), _shortened(each.found, _MOST_CHARACTERS))
            for each in self.results
        )
        page.table((36, 16, 0), rows, ("Stage", "Result", "Found"))
        page.text(_SCOPE, "caption")
        page.signatures({"Checked by": ""})
        return page.pdf()


def check_installation(models_dir: Path | None = None, progress: Progress = silent) -> CheckRecord:
    time = datetime.now().astimezone()
    detector = load_detector(models_dir).name
    versions = dict(software_versions(*_ALSO_RECORDED))
    del versions["system"]
    processor = platform.processor() or platform.machine()
    facts = {
        "Time": f"{time:%Y-%m-%d %H:%M:%S %z}",
        "Computer": platform.node(),
        "User": current_user(),
        "System": f"{platform.platform()}; {processor}; {os.cpu_count()} cores",
        "Qualipred": f"{versions.pop('qualipred')}, in {sys.prefix}",
        "Face detector": detector,
        "Libraries": ", ".join(f"{name} {version}" for name, version in versions.items()),
    }
    return CheckRecord(time, facts, run_stages(detector, models_dir, progress))


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
