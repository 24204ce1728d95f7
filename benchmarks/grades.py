"""What grades are worth: how often faces of each are missed, and how many ordinary photos get the best."""

import pandas as pd

from benchmarks.outcomes import show
from qualipred.performance.profile import Profile
from qualipred.screening.grades import GRADES, default_policy, grade_codes

_FRONTAL_DEGREES = 20


def show_grades(outcomes: pd.DataFrame, profile: Profile) -> None:
    """``outcomes`` has each probe's features, ``set``, ``kind`` of fault, and whether it was ``missed``."""
    rates = profile.predict(outcomes[profile.feature_names].to_numpy(float))
    faces = outcomes.assign(fnmr_high=rates.fnmr_high, fmr=rates.fmr)
    faces["grade"] = [
        GRADES[code].value for code in grade_codes(faces, ~rates.outside_range, default_policy())
    ]
    faces["kind"] = faces["kind"].where(faces["kind"].isin(["undegraded", "cctv"]), "unseen faults")
    by_grade = faces.groupby(["kind", "set", "grade"])["missed"].agg(["size", "mean"])
    show("Probes of each grade, and the share that was missed", by_grade.unstack())
    frontal = faces[(faces["kind"] == "undegraded") & (faces["yaw"].abs() <= _FRONTAL_DEGREES)]
    fit = (frontal["grade"] == "submit").groupby(frontal["set"]).agg(["size", "mean"])
    show("Undegraded frontal photos, and the share graded submit", fit)
