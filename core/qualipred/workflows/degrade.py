"""Degraded probes as files, for a lab to score with a recognizer that Qualipred cannot run."""

from pathlib import Path

import cv2
import pandas as pd

from qualipred.errors import InputError
from qualipred.faces.status import Status
from qualipred.output import atomic_folder, check_new_folder
from qualipred.progress import Progress, silent
from qualipred.study.comparisons import enrol, probes_of
from qualipred.study.degraded_copies import cctv_alterations
from qualipred.study.extraction import Extractor, StudySettings
from qualipred.study.labelled import read_labelled
from qualipred.tables.writing import write_table
from qualipred.windows import real_path

LIST_NAME = "images.csv"


def export_degraded(
    data: Path,
    folder: Path,
    copies: int = 2,
    settings: StudySettings | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Fill a new folder with the very probes that ``calibrate`` would make, and a list of all the images.

    Returns the samples table. The folder appears whole or not at all.
    """
    if real_path(folder).is_relative_to(real_path(data)):
        raise InputError(
            f"{folder} is inside {data}, where it would be read as a subject. Name a folder elsewhere."
        )
    check_new_folder(folder)
    labelled = read_labelled(data)
    with atomic_folder(folder) as partial:
        with Extractor(settings or StudySettings(), progress) as extractor:
            samples = enrol(extractor, labelled)
            planned = extractor.plan_copies(probes_of(samples), cctv_alterations(copies))
            if planned.empty:
                raise InputError(
                    f"{data} has no probe: a subject needs a second image with a face, beside its reference."
                )
            # Other tools often know an image by its file's name alone, so each name is unique.
            names = [
                f"{Path(row.path).stem[:80]}-{row.digest[:10]}-{row.alteration}.png"
                for row in planned.itertuples()
            ]
            for done, (name, row) in enumerate(zip(names, planned.itertuples(), strict=True)):
                progress("Writing degraded probes", done, len(planned))
                (partial / name).write_bytes(cv2.imencode(".png", extractor.picture(row)[0])[1].tobytes())
        listed = pd.concat([samples[samples["status"] == Status.OK], planned], ignore_index=True)
        listed["original"] = [str(real_path(path)) for path in listed["path"]]
        listed["path"] = [*listed["original"].iloc[: -len(names)], *names]
        write_table(listed[["path", "subject", "reference", "alteration", "original"]], partial / LIST_NAME)
    return pd.concat([samples, planned], ignore_index=True)
