"""Predicted against seen FMR on FairFace's test photos, and both rates against poor references.

python -m benchmarks.false_matches
"""

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks.outcomes import show
from qualipred.performance.profile import Profile, load_profile
from qualipred.recognizers.recognizer import Recognizer
from qualipred.study.comparisons import score_matrix
from qualipred.study.extraction import Extractor
from training.population import CHILDREN, good_photos
from training.profiles import population_for, study
from training.samples import open_extractor, open_recognizer

_BANDS = {"good": (0, 0.1), "middling": (0.1, 0.5), "poor": (0.5, 1.01)}
_REFERENCES_IN_A_BAND = 150


def _pairs(probes: pd.DataFrame, references: pd.DataFrame, column: str) -> NDArray[np.bool_]:
    """Which probes share the column's value with which references."""
    codes = pd.factorize(pd.concat([probes[column], references[column]]))[0]
    return codes[: len(probes), None] == codes[len(probes) :]


def by_face(extractor: Extractor, recognizer: Recognizer, profile: Profile, people: pd.DataFrame) -> None:
    """The published labels only group the results. No prediction sees them."""
    references = good_photos(people)
    others = ~_pairs(people, references, "subject")
    matches = score_matrix(extractor, recognizer, people, references) >= profile.threshold()

    def percent(among: NDArray) -> NDArray:
        return 100 * (matches & among).sum(1) / np.maximum(among.sum(1), 1)

    table = people.assign(
        predicted=100 * profile.expected(people[profile.feature_names], "fmr"),
        seen=percent(others),
        adults=percent(others & ~references["age"].isin(CHILDREN).to_numpy()),
        **{
            f"own {name}": percent(others & _pairs(people, references, name))
            for name in ("age", "race", "gender")
        },
    )
    plain = table[table["alteration"] == ""]
    for title, rows in (("as they are", plain), ("degraded", table[table["alteration"] != ""])):
        fifths = rows.groupby(pd.qcut(rows["predicted"], 5, labels=False))[["predicted", "seen"]].mean()
        show(f"FMR (%) of {len(rows)} photos, {title}, by fifths of the prediction", fifths)
    print(f"\nAdults against adults: {plain.loc[~plain['age'].isin(CHILDREN), 'adults'].mean():.3f}%")
    for name in ("age", "race", "gender"):
        show(
            f"FMR (%) by {name}, as published",
            plain.groupby(name)[["predicted", "seen", f"own {name}"]].mean(),
        )


def by_reference(
    extractor: Extractor, recognizer: Recognizer, profile: Profile, faces: pd.DataFrame
) -> pd.DataFrame:
    """Per cent, for faces and references in three bands of the FNMR that each has against a good photo."""
    quality, rows = faces[profile.feature_names], {}
    alone = profile.expected(quality)
    bands = {name: (low <= alone) & (alone < high) for name, (low, high) in _BANDS.items()}
    for reference_band, among in bands.items():
        references = (
            faces[among].sample(frac=1, random_state=0).drop_duplicates("subject").head(_REFERENCES_IN_A_BAND)
        )
        matches = score_matrix(extractor, recognizer, faces, references) >= profile.threshold()
        mated, apart = _pairs(faces, references, "subject"), ~_pairs(faces, references, "path")
        against = [profile.against(row) for row in references[profile.feature_names].to_dict("records")]
        for rate, pairs, errors in (("fnmr", mated & apart, ~matches), ("fmr", ~mated, matches)):
            if not pairs.any():
                continue
            predicted = np.column_stack([each.expected(quality, rate) for each in against])  # type: ignore[arg-type]
            for probe_band, probes in bands.items():
                chosen = pairs & probes[:, None]
                rows[rate, probe_band, reference_band] = (
                    100 * predicted[chosen].mean(),
                    100 * errors[chosen].mean(),
                )
    return (
        pd.DataFrame(rows, index=["predicted", "seen"])
        .T.sort_index()
        .rename_axis(["rate", "face", "reference"])
    )


def main() -> None:
    cv2.setNumThreads(1)
    profile, recognizer = load_profile(), open_recognizer("mobilefacenet")
    with open_extractor() as extractor:
        people, probes = (
            population_for(extractor, [recognizer], "test"),
            study(extractor, recognizer, "test").probes,
        )
        by_face(extractor, recognizer, profile, people)
        sets = {
            "FairFace": people.sample(3000, random_state=0),
            "LFW": probes[probes["set"] == "lfw"],
            "CFP": probes[probes["set"] == "cfp"],
        }
        for name, faces in sets.items():
            show(
                f"Rates (%) against a reference: {name}", by_reference(extractor, recognizer, profile, faces)
            )


if __name__ == "__main__":
    main()
