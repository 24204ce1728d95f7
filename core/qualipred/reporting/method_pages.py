"""The parts of a report that explain it: the grades and rates, the heatmap, the method, and its checks."""

import io

import pandas as pd
from matplotlib.figure import Figure

from qualipred.case import entries
from qualipred.case.software import software_versions
from qualipred.case.store import Case
from qualipred.evaluation.figures import reliability_figure
from qualipred.faces.status import Status
from qualipred.performance.counts import RATES, percent
from qualipred.performance.profile import Profile
from qualipred.performance.wording import fmr_meaning, reference_photo
from qualipred.ranking import RankedFaces
from qualipred.reporting.disclosures import ENTRY_HEADER, ENTRY_WIDTHS_MM, entry_row
from qualipred.reporting.heatmap import MOST_MARKED, pictures_heatmap
from qualipred.reporting.pages import WIDTH_MM, Pages, PictureFile, sha256
from qualipred.reporting.person_pages import grade_mark
from qualipred.screening.grades import Grade, grade_caveat, limits_in_words, not_applied

_MOST_ENTRIES = 300
_ROUTINE = (entries.ResultsStored, entries.PredictionsStored, entries.TracksNumbered)


def _operating_point(ranking: RankedFaces) -> str:
    profile = ranking.profile
    fmr = profile.points.fmrs[profile.point(ranking.fmr)]
    return f"score threshold {profile.threshold(fmr):.4g}, set for a false match rate of {percent(fmr)}"


def add_meaning(pages: Pages, ranking: RankedFaces) -> None:
    profile, policy = ranking.profile, ranking.policy
    pages.heading("How to read the grades and rates")
    pages.text(
        f"{grade_caveat(policy)} A track or a person has the grade of its best face. A poor grade says "
        "nothing about who is shown, and does not rule anyone out.",
        sticky=True,
    )
    submit, marginal = (limits_in_words(each, ranking.columns) for each in (policy.limits, policy.marginal))
    pages.table(
        (36, 0),
        [
            [grade_mark(Grade.SUBMIT), "; ".join(filter(None, ["Has a validated estimate", submit])) + "."],
            [grade_mark(Grade.MARGINAL), f"Not fit to submit, but: {marginal or 'no further limit'}."],
            [grade_mark(Grade.UNSUITABLE), "Neither of those."],
        ],
    )
    if ranking.face_count and (ignored := not_applied(policy, ranking.columns)):
        pages.text(f"The policy also limits {', '.join(ignored)}. These were not measured, and not applied.")
    pages.text(
        "The risk of a missed match (false non-match rate, FNMR) is the share of faces of the same measured "
        f"quality that the face recognition program (recognizer) {profile.recognizer} is predicted to fail "
        f"to match to {reference_photo(profile, 'the same person')}. It is not the chance that a face goes "
        "undetected. The prediction was calibrated on "
        f"{profile.calibration or 'data that the profile does not describe'}.\n"
        f"{fmr_meaning(profile)}\n"
        "The figures in brackets are a 95% interval, which shows how precisely the calibration data fix the "
        "rate. Both rates are averages over many faces, and not a certainty about this one. Footage or "
        "people unlike the calibration data may have other rates, and the interval does not allow for that.\n"
        "The rates are not evidence of identity. They come from the quality of the picture, with no "
        "comparison, and a low rate does not say who is shown. They hold for one recognizer at one setting "
        f"({_operating_point(ranking)}), and not for another recognizer or for a human examiner."
    )


def add_heatmap(pages: Pages, ranking: RankedFaces, pictures: pd.DataFrame, show_fmr: bool) -> None:
    rated = pictures[pictures["status"] == Status.OK]
    if rated.empty or len(ranking.profile.features) < 2:
        return
    marked = rated.iloc[rated["owner"].duplicated().argsort(kind="stable")[:MOST_MARKED]]
    pages.heading("Quality and predicted error")
    for rate in RATES[: 1 + show_fmr]:
        _add_figure(pages, pictures_heatmap(ranking, marked, rate), 102)
    unmarked = "Pictures with no validated estimate are left out. " * (len(rated) < len(pictures))
    unmarked += f"There is room for {MOST_MARKED}, each person's best first." * (len(marked) < len(rated))
    pages.text(
        "The axes are the two measurements that most hold back this report's pictures. Each number is a "
        "picture's, and its shape is the grade: ● fit to submit, ▲ marginal, ✕ unsuitable. One beyond the "
        "chart is drawn at its edge. The colour is the prediction for a face whose other measurements are "
        "like those of the nearest pictures, so it only approximates a picture's own rate. Any hatched part "
        f"has no validated estimate. {unmarked}",
        "caption",
    )


def add_method(pages: Pages, case: Case, ranking: RankedFaces) -> None:
    profile, chosen = ranking.profile, case.latest(entries.ProfileChosen)
    labels = "; ".join((feature.label or feature.name).lower() for feature in profile.features)
    pages.heading("Method")
    pages.text(
        "The software read the sources without changing them, found faces, and in video followed each as a "
        "track. A track is its guess that faces belong together. The rates rest on these estimates of each "
        f"face's quality: {labels}.\n"
        "A profile turns those into rates. To make it, the recognizer's errors on labelled pictures were "
        "counted, and a statistical model of error rate against quality was fitted to them, after the "
        "quality-performance model of Dutta, Veldhuis and Spreeuwers. A face unlike the calibration data is "
        "given no validated estimate. “What limits it” names the measurements that would most lower the "
        "predicted risk if each alone were ideal."
    )
    pages.facts(
        [
            ("Profile", f"{profile.name} (method: {profile.method})"),
            ("Profile's SHA-256", sha256(chosen.event.data if chosen else "")),
            ("Recognizer", f"{profile.recognizer}, with {_operating_point(ranking)}"),
            ("Recalibrated on", profile.adjustment.sample if profile.adjustment else ""),
        ]
    )
    with pages.together():
        _add_validation(pages, profile)


def _add_validation(pages: Pages, profile: Profile) -> None:
    pages.heading("How well the profile's predictions held up", 2)
    if (tested := profile.validation) is None:
        pages.text("This profile records no validation. Its predictions have not been checked.")
        return
    pages.text(
        f"The risks of a missed match were checked on {tested.probes:,} pictures of {tested.subjects:,} "
        "people, each predicted by a fit that left that person out, with the recognizer set for a false "
        f"match rate of {percent(tested.fmr)}. That check was made with the profile, against good photos, "
        "and not on this case's footage."
    )
    figures = [
        f"Missed matches, over good and poor pictures together: {percent(tested.observed_fnmr)} observed, "
        f"{percent(tested.predicted_fnmr)} predicted.",
        f"Calibration error: {100 * tested.calibration_error:.1f} percentage points on average.",
        f"Given no validated estimate: {tested.outside_range:.1%} of the pictures.",
        "Each dot is a tenth of the pictures. On the dashed line, prediction and observation agree.",
    ]
    pages.table((70, 0), [[_picture(reliability_figure(tested), 64), [*figures]]], ruled=False)


def add_checking(pages: Pages, case: Case) -> None:
    pages.heading("How to check this report")
    pages.text(
        "The case file keeps an audit trail of scans, decisions, comparisons and outputs. A hash (SHA-256) "
        "is a fingerprint that changes if one byte does, and each entry's hash covers all those before it. "
        "The hash at the foot of each page was the last when this report was written. With the case file "
        "and the footage, the command 'qualipred verify CASE --hash HASH' checks that hash, the sources and "
        "the exports, computes the pictured frames again, and names any difference. The SHA-256 of pixels "
        "is that of the whole decoded frame's red, green and blue bytes."
    )
    present = _versions(software_versions())
    scans = list(dict.fromkeys(_versions(entry.event.software) for entry in case.entries(entries.ScanBegan)))
    measurer, imported = case.measurer, case.latest(entries.QualityImported)
    pages.facts(
        [
            ("Case file", case.path.name),
            ("Sources searched with", [*scans]),
            ("Faces found by", measurer.detector if measurer else ""),
            ("Quality measured by", measurer.identity if measurer else ""),
            (
                "Imported values",
                f"{', '.join(imported.event.columns)}, from {imported.event.file}" if imported else "",
            ),
            ("Report written with", "The same software" if scans == [present] else present),
        ]
    )
    steps = [entry for entry in case.entries() if not isinstance(entry.event, _ROUTINE)]
    pages.heading("Audit trail", 2)
    pages.text(
        "Entries that only store the software's results are left out"
        + (f", and so are the first {len(steps) - _MOST_ENTRIES:,} others" if steps[_MOST_ENTRIES:] else "")
        + ". The command 'qualipred case log' gives them all. Times and users are as the computer gave them.",
        sticky=True,
    )
    pages.table(ENTRY_WIDTHS_MM, [entry_row(case, entry) for entry in steps[-_MOST_ENTRIES:]], ENTRY_HEADER)


def _versions(software: dict[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in software.items())


def _picture(figure: Figure, height_mm: float) -> PictureFile:
    figure.savefig(file := io.BytesIO(), format="png", dpi=170)
    return PictureFile.of_file(file.getvalue(), WIDTH_MM, height_mm)


def _add_figure(pages: Pages, figure: Figure, height_mm: float) -> None:
    pages.pictures([_picture(figure, height_mm)])
