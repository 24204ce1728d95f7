"""Check a case: hash everything again, compute the chosen frames again, and say why any differs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from qualipred.case.integrity import Finding, check_outputs, check_references, check_sources, check_trail
from qualipred.case.recomputation import Recomputation
from qualipred.case.store import Case
from qualipred.case.trail import DamagedCase
from qualipred.progress import Progress, silent

# Gravest first.
_VERDICTS = {
    "altered": "FAILED: evidence or the record of it has been altered.",
    "missing": "FAILED: something that the case records is missing.",
    "differs": "FAILED: the files are intact, but the same software gives other results than the case holds.",
    "software": "The evidence is intact. Some results differ because the software is a different version.",
}


@dataclass(frozen=True)
class Verification:
    findings: list[Finding]

    @property
    def passed(self) -> bool:
        return not any(finding.kind in _VERDICTS for finding in self.findings)

    @property
    def verdict(self) -> str:
        kinds = {finding.kind for finding in self.findings}
        return next(
            (text for kind, text in _VERDICTS.items() if kind in kinds), "Verified: no difference was found."
        )

    def lines(self) -> list[str]:
        return [*(f"{finding.kind.upper():9}{finding.text}" for finding in self.findings), self.verdict]


def verify_file(
    path: Path,
    footage: Sequence[Path] = (),
    outputs: Sequence[Path] = (),
    expected_hash: str | None = None,
    progress: Progress = silent,
    models_dir: Path | None = None,
) -> Verification:
    """Nothing is written. ``footage`` and ``outputs`` say where moved sources, exports and reports are."""
    try:
        with Case.open(path) as case:
            findings = list(check_trail(case, expected_hash))
            sound = all(finding.kind != "altered" for finding in findings)
            of_sources, intact = check_sources(case, footage, progress)
            findings += [*of_sources, *check_references(case), *check_outputs(case, outputs)]
            if sound:
                findings += Recomputation(case, intact, models_dir, progress).findings()
    except DamagedCase as error:
        return Verification([Finding("altered", f"The audit trail cannot be read. {error}")])
    return Verification(findings)


def verify_case(
    case: Case, footage: Sequence[Path] = (), outputs: Sequence[Path] = (), progress: Progress = silent
) -> Verification:
    """What an open case holds was read earlier, so it is its file that is checked."""
    return verify_file(case.path, footage, outputs, progress=progress)
