"""How well the default profile ranks and predicts FNMR on the test subjects, set by set, beside its peers.

python -m benchmarks.assessor
"""

import cv2
import numpy as np
import pandas as pd

from benchmarks.grades import show_grades
from benchmarks.outcomes import RESAMPLES, good_faces, interval, outcomes, ranking, show
from benchmarks.peers import LightQNet
from benchmarks.unseen_faults import UNSEEN
from qualipred.performance.profile import load_profile
from qualipred.recognizers.recognizer import load_recognizer
from qualipred.study.comparisons import add_copies, compare, enrol, probes_of, references_of
from qualipred.study.degraded_copies import cctv_alterations
from qualipred.study.extraction import Extractor
from qualipred.study.references import landmarks_of
from qualipred.study.thresholds import set_thresholds
from training.data import SHARED, WEB, images
from training.samples import labelled, open_extractor, open_recognizer

SFACE = SHARED / "models" / "face_recognition_sface_2021dec_int8bq.onnx"


def peer_badness(extractor: Extractor, probes: pd.DataFrame) -> list[float]:
    peer, faces = LightQNet(), zip(probes.itertuples(), landmarks_of(probes), strict=True)
    return [-peer.scores(extractor.picture(row)[0], points[None])[0] for row, points in faces]


def sface_misses(extractor: Extractor, probes: pd.DataFrame, references: pd.DataFrame) -> np.ndarray:
    """For a recognizer that nothing of ours was fitted to, at its own threshold for these probes."""
    comparisons = compare(extractor, load_recognizer(SFACE), probes, references)
    points = set_thresholds(comparisons)
    return comparisons.counts(points).false_non_matches[:, points.index(0.001)]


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


def main() -> None:
    cv2.setNumThreads(1)
    profile, recognizer = load_profile(), open_recognizer("mobilefacenet")
    with open_extractor() as extractor:
        photos = pd.concat([labelled("test"), images("test", ["cmu"])[["path", "subject", "set"]]])
        originals = enrol(extractor, photos, [recognizer])
        web, cmu = originals[originals["set"].isin(WEB)], originals["set"] == "cmu"
        samples = pd.concat(
            [
                add_copies(extractor, originals[~cmu], cctv_alterations(2), [recognizer]),
                extractor.copies(probes_of(web), UNSEEN, [recognizer]),
                originals[cmu],
            ],
            ignore_index=True,
        )
        samples["kind"] = samples["alteration"].str.rstrip("12").replace("", "undegraded")
        samples["set"] = samples["set"].replace("yaleb-full", "yaleb")
        found = (samples["status"] != "no_face").groupby([samples["set"], samples["kind"]])
        show("Share of faces found", found.mean().unstack())

        table = outcomes(compare(extractor, recognizer, probes_of(samples), references_of(samples)), profile)
        table["lightqnet"] = peer_badness(extractor, table)
        show_grades(table, profile)
        on_web = table[table["set"].isin(WEB)]
        plain = on_web[on_web["kind"] == "undegraded"]
        for kind in ("undegraded", "cctv"):
            rows = table[table["kind"] == kind]
            parts = {"lfw and cfp": rows[rows["set"].isin(WEB)], **dict(list(rows.groupby("set")))}
            show(
                kind, pd.DataFrame({name: ranking(part) | good_faces(part) for name, part in parts.items()}).T
            )
        unseen = on_web[~on_web["kind"].isin(["undegraded", "cctv"])]
        parts = {f"{kind}, {name}": part for (kind, name), part in unseen.groupby(["kind", "set"])}
        show(
            "Unseen faults",
            pd.DataFrame({name: ranking(part) | good_faces(part) for name, part in parts.items()}).T,
        )
        sface = plain.assign(missed=sface_misses(extractor, plain, references_of(web)))
        parts = {"lfw and cfp": sface, **dict(list(sface.groupby("set")))}
        show(
            "SFace's errors",
            pd.DataFrame({name: ranking(part) for name, part in parts.items()}).T.filter(like="gap"),
        )
        seen = table[table["kind"].isin(["undegraded", "cctv"]) & (table["set"] != "cmu")]
        show(
            "FNMR of the best of four",
            pd.DataFrame({kind: best_views(rows) for kind, rows in seen.groupby("kind")}),
        )
        london = seen[seen["set"] == "london"]
        summary = {
            "people": ("subject", "nunique"),
            "seen": ("missed", "mean"),
            "predicted": ("predicted", "mean"),
        }
        for group in ("ethnicity", "gender"):
            show(f"London by {group}, as published", london.groupby([group, "kind"]).agg(**summary))


if __name__ == "__main__":
    main()
