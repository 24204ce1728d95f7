"""How well each method recovers a known FNMR surface: python -m benchmarks.recovery

Errors are the mean of |predicted − true| FNMR over new probes. Coverage is how often the 95% interval holds
the true rate.
"""

import argparse
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from benchmarks.simulation import SURFACES, simulate
from qualipred.performance.profile import Provenance
from qualipred.performance.training import TrainSettings, fit_profile

PAPER = TrainSettings("paper", forms=("VVV",), components=(9,))


@dataclass(frozen=True)
class Case:
    name: str
    settings: TrainSettings = field(default_factory=TrainSettings)
    irrelevant: int = 0
    two_valued: bool = False
    unsigned: bool = False


CASES = (
    Case("default"),
    Case("default, nine irrelevant features", irrelevant=9),
    Case("default, mated scores only pass or fail", two_valued=True),
    Case("default, unsigned features", unsigned=True),
    Case("paper", PAPER),
    Case("paper, unsigned features", PAPER, unsigned=True),
)


def recover(case: Case, surface: str, probes: int, seed: int) -> dict[str, object]:
    fold = np.abs if case.unsigned else np.positive
    data = simulate(probes, surface, case.irrelevant, seed=seed, two_valued=case.two_valued).data()
    profile = fit_profile(replace(data, quality=fold(data.quality)), Provenance("", ""), case.settings)[0]
    new = simulate(5000, surface, case.irrelevant, non_mated=1, seed=1000)
    predicted = profile.predict(fold(new.quality))
    # The profile's threshold comes from a sample, and the truth that it aims at is the FNMR there.
    truth = new.truth if case.two_valued else ndtr(ndtri(new.truth) + profile.threshold() - ndtri(0.999))
    return {
        "case": case.name,
        "surface": surface,
        "error": np.abs(predicted.fnmr - truth).mean(),
        "coverage": np.mean((predicted.fnmr_low <= truth) & (truth <= predicted.fnmr_high)),
        "width": np.median(predicted.fnmr_high - predicted.fnmr_low),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--probes", type=int, default=20_000)
    parser.add_argument("--seeds", type=int, default=3, help="tables simulated for each surface")
    probes, seeds = vars(parser.parse_args()).values()
    rows = [recover(case, name, probes, seed) for case in CASES for name in SURFACES for seed in range(seeds)]
    figures = pd.DataFrame(rows).groupby(["case", "surface"], sort=False)
    print(figures.mean().assign(worst_error=figures["error"].max()).round(4).to_string())


if __name__ == "__main__":
    main()
