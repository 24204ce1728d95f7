"""How well each method recovers a known FNMR surface: python -m benchmarks.recovery

Errors are the mean of |predicted − true| FNMR over new probes. Coverage is how often the 95% interval holds
the true rate.
"""

import argparse

import numpy as np
import pandas as pd

from benchmarks.simulation import SURFACES, simulate
from qualipred.performance.profile import Provenance
from qualipred.performance.training import TrainSettings, fit_profile

PAPER = TrainSettings("paper", forms=("VVV",), components=(9,))


def recover(surface: str, probes: int, irrelevant: int, settings: TrainSettings, two_valued: bool) -> dict:
    data = simulate(probes, surface, irrelevant, two_valued=two_valued).data()
    profile = fit_profile(data, Provenance("", ""), settings)[0]
    new = simulate(5000, surface, irrelevant, non_mated=1, seed=1)
    predicted = profile.predict(new.quality)
    return {
        "surface": surface,
        "method": settings.method,
        "irrelevant": irrelevant,
        "scores": "pass or fail" if two_valued else "graded",
        "error": np.abs(predicted.fnmr - new.truth).mean(),
        "coverage": np.mean((predicted.fnmr_low <= new.truth) & (new.truth <= predicted.fnmr_high)),
        "width": np.median(predicted.fnmr_high - predicted.fnmr_low),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--probes", type=int, default=20_000)
    probes = parser.parse_args().probes
    cases = [(n, TrainSettings(), coarse) for n in (0, 9) for coarse in (False, True)] + [(0, PAPER, False)]
    rows = [recover(surface, probes, *case) for surface in SURFACES for case in cases]
    print(pd.DataFrame(rows).round(4).to_string(index=False))


if __name__ == "__main__":
    main()
