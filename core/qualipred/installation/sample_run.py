"""One run of the stored sample clip through the product, by the calls that the commands make."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from qualipred.case.footage import file_sha256
from qualipred.case.store import Case
from qualipred.errors import InputError
from qualipred.faces.alignment import LANDMARK_COLUMNS
from qualipred.faces.units import ScanSettings
from qualipred.media.frames import read_frames
from qualipred.media.sources import Source
from qualipred.performance.profile import RATE_COLUMNS, load_profile
from qualipred.progress import Progress, silent
from qualipred.recognizers.recognizer import load_recognizer
from qualipred.screening.policy import load_policy
from qualipred.shipped import resource
from qualipred.workflows.demo import sample_portrait
from qualipred.workflows.export import export_faces
from qualipred.workflows.rank_job import RankJob, run_rank_job
from qualipred.workflows.report import write_report
from qualipred.workflows.screen import screen, screening_table
from qualipred.workflows.verify import Verification, verify_file

SAMPLE = resource("check/sample.mp4")
PLACE_COLUMNS = ["x", "y", "w", "h", *LANDMARK_COLUMNS]

_FITTED = (
    "*.onnx",
    "analysers/*.onnx",
    "detector/*.json",
    "profiles/**/*.json",
    "recognizers/*.npz",
    "check/*.mp4",
)
_RECOGNIZERS = ("lgbphs", "gabor-jet", "isv", "clda", "pca")
_PORTRAIT_LANDMARKS = np.array([[224.0, 190], [308, 190], [266, 234], [228, 274], [304, 274]])


class SampleRun:
    """Each part is computed when it is first asked for, so that one failure does not hide the rest."""

    def __init__(self, folder: Path, models_dir: Path | None = None, progress: Progress = silent) -> None:
        self._folder, self._models_dir, self._progress = folder, models_dir, progress
        self._case = folder / "sample.qcase"

    def fitted_files(self) -> dict[str, str]:
        files = sorted(path for pattern in _FITTED for path in resource("").glob(pattern))
        return {path.relative_to(resource("")).as_posix(): file_sha256(path) for path in files}

    def decoded(self) -> dict[str, Any]:
        digest, frames = hashlib.sha256(), 0
        for frame in read_frames(Source(SAMPLE, "video")):
            digest.update(frame.bgr().tobytes())
            frames += 1
        return {"frames": frames, "pixels": digest.hexdigest()}

    @cached_property
    def faces(self) -> pd.DataFrame:
        """The ranking's columns that have stored answers. Making it also makes the case."""
        job = RankJob([SAMPLE], ScanSettings(models_dir=self._models_dir), case=self._case)
        ranked = run_rank_job(job, self._progress)
        if ranked.problems:
            raise InputError(ranked.problems[0])
        columns = [
            "frame",
            "track",
            *PLACE_COLUMNS,
            *ranked.faces.profile.feature_names,
            *RATE_COLUMNS,
            "grade",
        ]
        return ranked.table[columns].sort_values(["frame", "x"], ignore_index=True)

    def screened(self) -> dict[str, Any]:
        photo = self._folder / "portrait.png"
        Image.fromarray(sample_portrait()[..., ::-1]).save(photo)
        verdicts = screen([photo], load_policy("default"), load_profile(), models_dir=self._models_dir)
        row = screening_table(list(verdicts)).iloc[0]
        return {"verdict": str(row["verdict"]), "fnmr": float(row["fnmr"])}

    def scores(self) -> dict[str, float]:
        """Each built-in recognizer's score for the portrait against its mirror image."""
        portrait = sample_portrait()
        mirrored = _PORTRAIT_LANDMARKS[[1, 0, 2, 4, 3]] * (-1, 1) + (portrait.shape[1] - 1, 0)
        faces = (portrait, _PORTRAIT_LANDMARKS), (np.ascontiguousarray(portrait[:, ::-1]), mirrored)
        scores = {}
        for name in _RECOGNIZERS:
            recognizer = load_recognizer(name)
            templates = recognizer.embed(np.stack([recognizer.crop(*face) for face in faces]))
            scores[name] = float(recognizer.compare(templates[:1], templates[1:])[0, 0])
        return scores

    def exported(self) -> int:
        """The number of faces that an export of the case holds."""
        with self._opened_case() as case:
            export = export_faces(case, self._folder / "export", progress=self._progress)
        if export.problems:
            raise InputError(export.problems[0])
        return export.faces

    def report(self) -> bytes:
        with self._opened_case() as case:
            write_report(case, self._folder / "report.pdf", progress=self._progress)
        return (self._folder / "report.pdf").read_bytes()

    def verified(self) -> Verification:
        return verify_file(self._case, progress=self._progress, models_dir=self._models_dir)

    def long_path(self) -> tuple[int, bool]:
        """The length of a path past Windows' old limit, and whether the clip and a case work there."""
        folder = self._folder.joinpath(*["Überwachung 監視 " + "-" * 80] * 3)
        folder.mkdir(parents=True)
        (clip := folder / SAMPLE.name).write_bytes(SAMPLE.read_bytes())
        Case.open(folder / "empty.qcase", create=True).close()
        return len(str(clip)), sum(1 for _ in read_frames(Source(clip, "video"))) > 0

    def answers(self) -> dict[str, Any]:
        """What a later run must agree with, as JSON values."""
        return {
            "files": self.fitted_files(),
            "decoded": self.decoded(),
            "faces": self.faces.to_dict("list"),
            "screened": self.screened(),
            "scores": self.scores(),
            "exported": self.exported(),
        }

    def _opened_case(self) -> Case:
        if self.faces.empty:
            raise InputError("No face was found in the sample.")
        return Case.open(self._case)
