"""The mixture fit against R's mclust: python -m benchmarks.mixtures [--record FILE]

It needs Rscript with mclust (Debian: r-cran-mclust). It times the search over ten forms and K = 1 to 15 on
the paper's 2,000 × 4 training set in both, in the same run. --record stores mclust's answers from fixed
starts, which the tests compare with.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.simulation import SURFACES, Array, simulate
from qualipred.performance.covariance import FORMS
from qualipred.performance.em import select_mixture
from qualipred.performance.paper_model import training_draws
from qualipred.performance.regions import quantile_regions

_SEARCH = """
seconds <- system.time(table <- mclustBIC(x, G = 1:15, modelNames = forms, verbose = FALSE))
cat(seconds[["user.self"]] + seconds[["sys.self"]], max(table, na.rm = TRUE))
"""
_FROM_LABELS = """
labels <- x[, ncol(x)]; x <- x[, -ncol(x)]
for (form in forms) {
  fit <- me(data = x, modelName = form, z = unmap(labels), control = emControl(tol = c(1e-13, 1e-13)))
  cat(format(c(fit$loglik, bic(form, fit$loglik, nrow(x), ncol(x), max(labels))), digits = 14), "")
}
"""


def run_mclust(script: str, data: Array) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder) / "x.txt", data)
        start = f"suppressMessages(library(mclust)); x <- as.matrix(read.table('x.txt')); forms <- c{FORMS}\n"
        (Path(folder) / "run.R").write_text(start + script, encoding="utf-8")
        done = subprocess.run(["Rscript", "run.R"], cwd=folder, capture_output=True, text=True, check=True)
    return [float(word) for word in done.stdout.split()]


def paper_training_set(surface: str, quantiles: int = 12, draws: int = 20) -> Array:
    data = simulate(20_000, surface, impostor_drift=0.3).data()
    regions = quantile_regions(data.quality, quantiles)
    sets = training_draws(regions, data.quality, data.counts, draws, np.random.default_rng(0))
    return sets[data.points.index(0.001)]


def record(path: Path) -> None:
    rng = np.random.default_rng(0)
    blobs = [
        rng.normal(size=(size, 3)) @ rng.normal(size=(3, 3)) + rng.normal(size=3) * 2 for size in (40, 70, 50)
    ]
    cases = {}
    for name, data, count in (
        ("blobs", np.concatenate(blobs), 3),
        ("paper", paper_training_set("lopsided bowl", 7, 8), 4),
    ):
        data = np.array([[float(f"{value:.4g}") for value in row] for row in data])
        start = np.argsort(np.argsort(data[:, 0], kind="stable")) * count // len(data) + 1
        answers = np.reshape(run_mclust(_FROM_LABELS, np.column_stack([data, start])), (-1, 2))
        cases[name] = {
            "data": data.tolist(),
            "start": start.tolist(),
            "log_likelihood_and_bic": dict(zip(FORMS, answers.tolist(), strict=True)),
        }
    path.write_text(json.dumps(cases) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", type=Path)
    parser.add_argument("--surfaces", type=int, default=len(SURFACES), help="how many data sets to time")
    arguments = parser.parse_args()
    if arguments.record:
        return record(arguments.record)
    for surface in list(SURFACES)[: arguments.surfaces]:
        data = paper_training_set(surface)
        started = time.process_time()
        best = select_mixture(data)[0]
        ours = time.process_time() - started
        theirs, their_bic = run_mclust(_SEARCH, data)
        print(
            f"{surface} {data.shape}: {ours:.1f} s of CPU against mclust's {theirs:.1f} s, "
            f"{theirs / ours:.1f} times as fast; best BIC {best.bic:.1f} against {their_bic:.1f}"
        )


if __name__ == "__main__":
    main()
