"""The parts of a report that explain the numbers: the heatmap, the method, the validation and the limits."""

import io

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from qualipred.evaluation.figures import heatmap_figure, main_axes, reliability_figure
from qualipred.faces.status import Status
from qualipred.performance.counts import RATES, percent
from qualipred.performance.profile import Profile
from qualipred.ranking import RankedFaces
from qualipred.reporting.pages import Hash, Pages

_MOST_POINTS = 3000
_MOST_NUMBERED = 30


def operating_point(profile: Profile, fmr: float) -> str:
    return f"score threshold {profile.threshold(fmr):.4g}, set for a false match rate of {percent(fmr)}"


def add_meaning(pages: Pages, profile: Profile, fmr: float) -> None:
    pages.heading("What the numbers mean", "section")
    pages.text(
        "Each face has a predicted miss rate (false non-match rate, FNMR). It is the share of faces of the "
        f"same measured quality that the face recognition program (recognizer) {profile.recognizer} failed "
        "to match to a good photograph of the same person, in the data that the prediction was calibrated "
        f"on: {profile.calibration or 'data that the profile does not describe'}. A lower rate means a more "
        "usable picture. The 95% interval shows how precisely those data fix the rate."
    )
    pages.heading("What they do not mean")
    for text in (
        "They are not evidence of identity. No face in this report was compared with any person's photograph "
        "to obtain them, and a low rate does not say who is shown.",
        f"They hold for one recognizer at one setting ({operating_point(profile, fmr)}). They are not the "
        "error rate of another recognizer, or of a human examiner.",
        "They are averages over many faces, not a certainty about this one. Footage, or people, unlike those "
        "in the calibration data may have other rates, and the interval does not allow for that.",
        "A false match rate (FMR) is for one comparison with one other person. It is neither the error of a "
        "database search nor the chance of having the wrong person.",
        "That no face was found does not show that nobody was there. Faces that are very small, turned away "
        "or covered are missed, and a track is the software's guess that faces belong together.",
    ):
        pages.text(text)


def add_heatmap(pages: Pages, ranking: RankedFaces, chosen: pd.DataFrame, show_fmr: bool) -> None:
    pages.heading("Quality and predicted error", "section", 125)
    profile, fmr, count = ranking.profile, ranking.fmr, ranking.face_count
    across, up = main_axes(profile)
    shown = ranking.table(slice(0, count, count // _MOST_POINTS + 1), profile.feature_names)
    # An average over all calibration faces would colour the chosen ones far worse than their own rates.
    held = len(chosen) > 0 and chosen["status"].iloc[0] == Status.OK
    through = chosen[profile.feature_names].to_numpy(float)[0] if held else None
    for rate in RATES[: 1 + show_fmr]:
        figure = heatmap_figure(profile, fmr, (rate,), through)
        if across != up and count:
            points = (
                part[profile.feature_names].to_numpy(float)[:, [across, up]] for part in (shown, chosen)
            )
            _mark_faces(figure.axes[0], *points)
        _add_figure(pages, figure, 100)
    pages.text(
        "The predicted rate over two measurements of quality, with any others "
        f"{'held as in face 1' if held else 'averaged'}. Dots are faces in the case, and numbers are the "
        "best of this report; any beyond the chart are drawn at its edge. Any hatched part had no "
        "calibration data. A face's own rate rests on all its measurements, so it may differ from the "
        "colour under it.",
        "caption",
    )


def _mark_faces(axes: Axes, others: np.ndarray, chosen: np.ndarray) -> None:
    limits = np.array([axes.get_xlim(), axes.get_ylim()]).T
    x, y = others.clip(*limits).T
    axes.scatter(x, y, s=5, color="white", edgecolors="black", lw=0.2, alpha=0.6)
    # The best is drawn last, so that no other hides it.
    ring = {"boxstyle": "circle,pad=0.25", "facecolor": "white"}
    for number, point in reversed(list(enumerate(chosen.clip(*limits)[:_MOST_NUMBERED], 1))):
        axes.annotate(str(number), point, ha="center", va="center", fontsize=7, bbox=ring)


def add_method(pages: Pages, profile: Profile, fmr: float, profile_sha256: str) -> None:
    pages.heading("Method", "section")
    labels = ", ".join((feature.label or feature.name).lower() for feature in profile.features)
    pages.text(
        "The software decoded the footage without changing it, found faces, and followed each from frame to "
        "frame as a track. Except where a source is listed as searched exhaustively, it looked for new "
        "faces at intervals and where the picture changed. For each face it used these measurements of "
        f"quality: {labels}."
    )
    pages.text(
        "A profile turns those measurements into a rate. To make it, the recognizer was run on labelled "
        "photographs, its errors were counted in groups of similar quality, and a Gaussian mixture was "
        "fitted to quality and error rate together, following the quality-performance model of Dutta, "
        "Veldhuis and Spreeuwers. A face unlike any in the calibration data is given no validated estimate. "
        "A limiting factor is a measurement that would lower the predicted rate if it alone were ideal."
    )
    pages.facts(
        [
            ("Profile", f"{profile.name} (method: {profile.method})"),
            ("Profile's SHA-256", Hash(profile_sha256)),
            ("Recognizer", f"{profile.recognizer}, with {operating_point(profile, fmr)}"),
            ("Calibration data", profile.calibration),
            ("Recalibrated on", profile.adjustment.sample if profile.adjustment else ""),
        ]
    )
    _add_validation(pages, profile)


def _add_validation(pages: Pages, profile: Profile) -> None:
    pages.heading("How well the profile's predictions held up", room_mm=125)
    if (tested := profile.validation) is None:
        pages.text("This profile records no validation. Its predictions have not been checked.")
        return
    pages.text(
        f"The predictions were checked on {tested.probes:,} pictures of {tested.subjects:,} people whom the "
        f"model was not fitted on, with the recognizer set for a false match rate of {percent(tested.fmr)}."
    )
    gap = tested.ranking_gap
    gap_meaning = "(0 is perfect, 1 is chance). It judges only how well the worst fifth is picked out"
    pages.facts(
        [
            (
                "Miss rate",
                f"{percent(tested.observed_fnmr)} observed, {percent(tested.predicted_fnmr)} predicted",
            ),
            ("Calibration error", f"{100 * tested.calibration_error:.1f} percentage points on average"),
            ("Ranking gap", "" if gap is None else f"{gap:.2f} {gap_meaning}"),
            ("Outside the range", f"{tested.outside_range:.1%} of the pictures"),
        ]
    )
    _add_figure(pages, reliability_figure(tested), 70)
    pages.text(
        "Each dot is a tenth of the pictures. On the dashed line, prediction and observation agree.",
        "caption",
    )


def _add_figure(pages: Pages, figure: Figure, height_mm: float) -> None:
    figure.savefig(file := io.BytesIO(), format="png", dpi=150)
    width, height = figure.get_size_inches()
    pages.pictures([(file.getvalue(), width / height)], height_mm)
