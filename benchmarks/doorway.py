"""The default profile on real CCTV: the doorway clip as it is, and digitally zoomed and sharpened.

Each person's reference is their best-rated frame, and people who have no good one are left out. It is from
the same walk, which flatters the FNMR: what is seen is a floor.

python -m benchmarks.doorway
"""

from collections.abc import Callable

import av
import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks.outcomes import good_faces, ranking, show, with_predictions
from benchmarks.peers import LightQNet
from qualipred.faces.alignment import LANDMARK_COLUMNS
from qualipred.faces.analyser import Analyser
from qualipred.media.frame import Frame
from qualipred.performance.profile import load_profile
from qualipred.quality.assessor import load_assessor
from training.data import SHARED
from training.samples import open_recognizer

CLIP = SHARED / "data" / "video" / "doorway.mp4"
_APART_FRAMES = 10
_GOOD_REFERENCE_FNMR = 0.15


def zoomed(bgr: NDArray) -> NDArray:
    small = cv2.resize(bgr, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    large = cv2.resize(small, bgr.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    return cv2.addWeighted(large, 2.5, cv2.GaussianBlur(large, (0, 0), 2), -1.5, 0)


def measured(alter: Callable[[NDArray], NDArray]) -> pd.DataFrame:
    """The clip's labelled faces, read as in a scan of video, with their templates and the peer's score."""
    analyser, assessor, recognizer, peer = (
        Analyser(),
        load_assessor(),
        open_recognizer("mobilefacenet"),
        LightQNet(),
    )
    labels, parts = pd.read_csv(CLIP.with_suffix(".csv")), []
    with av.open(CLIP) as container:
        for number, picture in enumerate(container.decode(video=0)):
            if len(rows := labels[labels["frame"] == number]):
                frame = Frame.from_array(alter(picture.to_ndarray(format="bgr24")))
                faces = analyser.from_boxes(frame.grey(), rows[["x", "y", "w", "h"]].to_numpy())
                crops = np.stack([recognizer.crop(frame.bgr(), points) for points in faces.landmarks])
                values = np.hstack([assessor.assess(frame, faces), faces.landmarks.reshape(-1, 10)])
                columns = [*(feature.name for feature in assessor.features), *LANDMARK_COLUMNS]
                parts.append(
                    rows.join(pd.DataFrame(values, rows.index, columns)).assign(
                        confidence=faces.confidence,
                        template=list(recognizer.embed(crops)),
                        lightqnet=-peer.scores(frame.bgr(), faces.landmarks),
                    )
                )
    return pd.concat(parts).query("confidence >= 0.5")


def main() -> None:
    cv2.setNumThreads(1)
    profile, plain, figures = load_profile(), measured(np.asarray), {}
    rated = with_predictions(plain, profile)
    best = rated[rated["ours"] < _GOOD_REFERENCE_FNMR].groupby("subject")["ours"].idxmin()
    for name, faces in (("as it is", plain), ("zoomed and sharpened", measured(zoomed))):
        faces = faces[faces["subject"].isin(best.index)]
        own = plain.loc[best[faces["subject"]]]
        scores = (np.stack(faces["template"]) * np.stack(own["template"])).sum(1)
        apart = np.abs(faces["frame"].to_numpy() - own["frame"].to_numpy()) >= _APART_FRAMES
        table = with_predictions(faces, profile).assign(missed=1.0 * (scores < profile.threshold()))[apart]
        figures[name] = ranking(table) | good_faces(table)
    show("The doorway clip", pd.DataFrame(figures))


if __name__ == "__main__":
    main()
