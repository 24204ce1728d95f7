"""How well the default profile ranks and predicts on the test subjects, beside its peers.

python -m benchmarks.assessor
"""

from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray

from benchmarks.peers import LightQNet, YuNetLandmarks
from qualipred.evaluation.metrics import calibration_error
from qualipred.evaluation.reject import ranking_gap
from qualipred.faces.alignment import face_size
from qualipred.performance.profile import Profile, load_profile
from qualipred.performance.training import TrainSettings
from qualipred.recognizers.recognizer import Recognizer
from qualipred.study.calibration import fit, modelled_features
from qualipred.study.comparisons import Comparisons, add_copies, compare, enrol, probes_of, references_of
from qualipred.study.degradation.geometry import head_region, rescale
from qualipred.study.degraded_copies import Alteration, cctv_alterations
from qualipred.study.extraction import Extractor, landmarks_of
from training.profiles import study
from training.samples import labelled, open_extractor, open_recognizer

RESAMPLES = 300


def _rain(image: NDArray, landmarks: NDArray, rng: Generator) -> tuple[NDArray, NDArray]:
    """Streaks and a wet pane: a kind of degradation that neither training nor calibration has seen."""
    image, landmarks = head_region(image, landmarks)
    factor = min(1, rng.uniform(40, 90) / float(face_size(landmarks)))
    image, landmarks = rescale(image, landmarks, factor, factor, cv2.INTER_AREA)
    shape, size, strength = image.shape[:2], face_size(landmarks), rng.random()
    ripple = cv2.resize(
        rng.normal(0, 0.025 * size * strength, (14, 14, 2)), shape[::-1], interpolation=cv2.INTER_CUBIC
    )
    where = (np.indices(shape)[::-1].transpose(1, 2, 0) + ripple).astype(np.float32)
    image = cv2.remap(image, where[..., 0], where[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    drops = cv2.blur((rng.random(shape) < 0.03 * strength).astype(np.float32), (1, max(2, int(size / 5))))
    alpha = np.minimum(drops * size / 10, 0.7)[..., None]
    return (image * (1 - alpha) + 220 * alpha).astype(np.uint8), landmarks


def outcomes(comparisons: Comparisons, profile: Profile) -> pd.DataFrame:
    """The probes, with whether each was missed and what was predicted."""
    prediction = profile.predict(comparisons.probes[profile.feature_names].to_numpy(float))
    counts = comparisons.counts(profile.points)
    kind = comparisons.probes["alteration"].str.rstrip("0123456789").replace("", "undegraded")
    return comparisons.probes.assign(
        kind=kind,
        missed=counts.false_non_matches[:, profile.point()] / counts.mated,
        predicted=prediction.fnmr,
        outside=prediction.outside_range,
        ours=prediction.fnmr + prediction.outside_range,
    )


def resamples(table: pd.DataFrame) -> list[NDArray]:
    """Row positions of bootstrap samples by subject."""
    rng, groups = np.random.default_rng(0), list(table.groupby("subject").indices.values())
    return [
        np.concatenate([groups[at] for at in rng.integers(len(groups), size=len(groups))])
        for _ in range(RESAMPLES)
    ]


def interval(value: float, drawn: NDArray) -> str:
    return "{:.3f} ({:.3f}–{:.3f})".format(value, *np.nanpercentile(drawn, [2.5, 97.5]))


def ranking(table: pd.DataFrame) -> dict[str, str]:
    missed, draws = table["missed"].to_numpy(), [np.arange(len(table)), *resamples(table)]
    gaps = {
        name: np.array([ranking_gap(table[name].to_numpy()[rows], missed[rows]) for rows in draws])
        for name in ("ours", "lightqnet", "paper")
    }
    gaps |= {f"ours / {name}": gaps["ours"] / gaps[name] for name in ("lightqnet", "paper")}
    return {
        "probes, subjects": f"{len(table)}, {table['subject'].nunique()}",
        "FNMR seen, predicted": f"{missed.mean():.3f}, {table['predicted'].mean():.3f}",
        "calibration error": f"{calibration_error(table['predicted'], missed):.3f}",
        "outside range": f"{table['outside'].mean():.3f}",
        **{f"gap {name}": interval(values[0], values[1:]) for name, values in gaps.items()},
    }


def best_views(table: pd.DataFrame, choices: int = 4, draws: int = 50) -> dict[str, str]:
    """The FNMR of one pick from a few of each subject's views, drawn many times."""
    rng = np.random.default_rng(0)
    enough = table[table.groupby("subject")["subject"].transform("size") >= choices]
    offered = pd.concat(
        enough.groupby("subject").sample(choices, random_state=rng).assign(draw=draw) for draw in range(draws)
    ).reset_index(drop=True)
    offered = offered.assign(largest=-offered["w"], random=rng.random(len(offered)))
    picks = {
        name: offered.loc[offered.groupby(["subject", "draw"])[name].idxmin()]
        for name in ("ours", "lightqnet", "largest", "random")
    }
    rates = {name: pick.groupby("subject")["missed"].mean().to_numpy() for name, pick in picks.items()}
    rates["lightqnet − ours"] = rates["lightqnet"] - rates["ours"]
    again = rng.integers(len(rates["ours"]), size=(RESAMPLES, len(rates["ours"])))
    return {
        **{name: interval(rate.mean(), rate[again].mean(1)) for name, rate in rates.items()},
        "our prediction": f"{picks['ours']['predicted'].mean():.3f}",
        "subjects": str(len(rates["ours"])),
    }


def with_yunet_landmarks(
    extractor: Extractor, recognizer: Recognizer, test: Comparisons, kinds: pd.Series
) -> pd.DataFrame:
    """FNMR by each set of landmarks at its own threshold for FMR 0.1%, on the faces that YuNet finds."""
    yunet, templates = YuNetLandmarks(), []
    for table in (test.probes, test.references):
        ours = extractor.templates(table, recognizer)
        theirs = np.full_like(ours, np.nan)
        for at, (row, landmarks) in enumerate(zip(table.itertuples(), landmarks_of(table), strict=True)):
            image = extractor.picture(row)[0]
            if (points := yunet.near(image, landmarks)) is not None:
                theirs[at] = recognizer.embed(recognizer.crop(image, points)[None])[0]
        templates.append((ours, theirs))
    ours, theirs = (recognizer.compare(*pair) for pair in zip(*templates, strict=True))
    mated = test.probes["subject"].to_numpy()[:, None] == test.references["subject"].to_numpy()
    both, rates = np.isfinite(theirs), {}
    for name, scores in (("ours", ours), ("yunet", theirs)):
        threshold = np.quantile(scores[both & ~mated & test.undegraded[:, None]], 0.999)
        missed = pd.Series(scores[both & mated] < threshold)
        rates[name] = missed.groupby(kinds.to_numpy()[np.nonzero(both & mated)[0]]).mean()
    return pd.DataFrame(rates)


def ablation(
    extractor: Extractor, calibration: Comparisons, test: Comparisons, profile: Profile
) -> pd.DataFrame:
    """Refit without each modelled feature, and with each other one."""
    used = profile.feature_names
    variants = {"shipped": used, "utility alone": ["utility"]}
    for name in extractor.feature_names:
        variants[f"{'without' if name in used else 'with'} {name}"] = [
            each for each in extractor.feature_names if (each in used) != (each == name)
        ]
    rows = {}
    for label, names in variants.items():
        features = modelled_features(extractor, names=tuple(names))
        table = outcomes(
            test, fit(extractor, calibration, profile.points, features, "", "", "", TrainSettings())
        )
        rows[label] = {
            "Brier": ((table["predicted"] - table["missed"]) ** 2).mean(),
            "outside": table["outside"].mean(),
        }
        rows[label] |= {
            f"gap {kind}": ranking_gap(part["ours"], part["missed"]) for kind, part in table.groupby("kind")
        }
    return pd.DataFrame(rows).T


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.round(4).to_string()}", flush=True)


def main() -> None:
    cv2.setNumThreads(1)
    profile, recognizer, peer = load_profile(), open_recognizer("mobilefacenet"), LightQNet()
    with open_extractor() as extractor:
        calibration = study(extractor, recognizer, "calibration")
        samples = enrol(extractor, labelled("test"), [recognizer])
        samples = add_copies(
            extractor, samples, [*cctv_alterations(2), Alteration("rain", _rain)], [recognizer]
        )
        found = (samples["status"] != "no_face").groupby(
            [samples["set"], samples["alteration"].str.rstrip("12")]
        )
        show("Share of faces found", found.mean().unstack())
        show(
            "In all",
            (samples["status"] != "no_face")
            .groupby(samples["alteration"].str.rstrip("12"))
            .mean()
            .to_frame(),
        )
        test = compare(extractor, recognizer, probes_of(samples), references_of(samples))

        paper = replace(TrainSettings(), method="paper")
        pose_and_light = fit(
            extractor, calibration, profile.points, modelled_features(extractor, "paper"), "", "", "", paper
        )
        table = outcomes(test, profile).assign(paper=outcomes(test, pose_and_light)["predicted"])
        faces = zip(test.probes.itertuples(), landmarks_of(test.probes), strict=True)
        table["lightqnet"] = [
            -peer.scores(extractor.picture(row)[0], points[None])[0] for row, points in faces
        ]

        for title, part in (("LFW and CFP", table[table["set"].isin(["lfw", "cfp"])]), ("All sets", table)):
            show(title, pd.DataFrame({kind: ranking(rows) for kind, rows in part.groupby("kind")}))
        show(
            "FNMR of the best of four views",
            pd.DataFrame({kind: best_views(rows) for kind, rows in table.groupby("kind")}),
        )
        london = table[(table["set"] == "london") & (table["kind"] != "rain")]
        summary = {
            "people": ("subject", "nunique"),
            "probes": ("missed", "size"),
            "observed": ("missed", "mean"),
            "predicted": ("predicted", "mean"),
        }
        for group in ("ethnicity", "gender"):
            show(f"London by {group}, as published", london.groupby([group, "kind"]).agg(**summary))
        seen = (table["kind"] != "rain").to_numpy()
        show(
            "FNMR by landmarks", with_yunet_landmarks(extractor, recognizer, test[seen], table["kind"][seen])
        )
        show("Ablation", ablation(extractor, calibration, test[seen], profile))


if __name__ == "__main__":
    main()
