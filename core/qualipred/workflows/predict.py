"""Error rates from a table of quality values alone."""

from pathlib import Path

import numpy as np
import pandas as pd

from qualipred.faces.status import Status
from qualipred.performance.feature_source import FeatureSource
from qualipred.performance.profile import RATE_COLUMNS, Profile
from qualipred.performance.table_predictions import Extras, further_columns, rows_to_predict
from qualipred.quality.imported import QualityTable
from qualipred.tables.reading import listed


def predict_table(
    profile: Profile,
    table: QualityTable,
    fmr: float | None = None,
    extras: Extras | None = None,
    reference: str | None = None,
    pairs: Path | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """A row for each of the table's, or for each of ``pairs``, best first, with notes on any gaps.

    A profile that models the reference too needs ``pairs``, or one ``reference`` image for all.
    """
    profile.check_assessor(table.assessor_identity)
    profile.point(fmr)
    source = FeatureSource.of(profile)
    table = table.without_stray_words([f.name for f in source.columns if table.has(f.name)])
    frame, quality, notes = rows_to_predict(source, table, reference, pairs)
    stated = frame.pop("status")
    message = frame.pop("message").where(stated != Status.OK, "")
    quality[stated != Status.OK] = np.nan
    prediction = profile.predict(quality, fmr)
    frame = frame.assign(**{name: getattr(prediction, name) for name in RATE_COLUMNS})
    frame["status"] = stated.where(
        stated != Status.OK, np.where(prediction.outside_range, Status.OUTSIDE_RANGE, Status.OK)
    )
    if profile.method == "paper":
        frame["clipped"] = prediction.clipped
        if prediction.clipped.any():
            notes.append(
                f"{prediction.clipped.sum():,} predictions left [0, 1]. They are clipped, and flagged so."
            )
    more = further_columns(profile, quality, fmr, extras or Extras())
    frame = pd.concat([frame, pd.DataFrame(more, index=frame.index)], axis=1)
    if len(gaps := np.flatnonzero(np.isnan(prediction.fnmr) & (stated == Status.OK))):
        names = np.array(profile.feature_names)
        message.loc[gaps] = [f"no value for {listed(names[np.isnan(quality[row])].tolist())}" for row in gaps]
        notes.append(
            f"{len(gaps):,} rows have a missing or failed value, and so no estimate: "
            f"{listed(frame['image'][gaps].tolist())}."
        )
    if (message != "").any():
        frame["message"] = message
    causes = frame["image"] + (" (" + message + ")").where(message != "", "")
    if len(failed := causes[stated != Status.OK]):
        notes.append(
            f"{len(failed):,} rows have no face or could not be read: {listed(failed.tolist(), width=300)}."
        )
    order = np.lexsort((prediction.fnmr, frame["status"].map(list(Status).index)))
    return frame.iloc[order].reset_index(drop=True), notes
