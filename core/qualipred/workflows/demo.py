"""A short synthetic clip, made from the public-domain portrait of Grace Hopper that matplotlib ships."""

import importlib.util
from pathlib import Path

import av
import numpy as np
import platformdirs
from numpy.typing import NDArray

from qualipred.media.images import read_image
from qualipred.media.sample import RATE, SIZE, sample_frames
from qualipred.output import atomic_output

SAMPLE_NOTE = "The sample is synthetic: one public-domain portrait, moved, blurred and relit. It is not CCTV."


def sample_clip() -> Path:
    """Make the clip in the user's cache, unless it is there."""
    path = platformdirs.user_cache_path("qualipred", appauthor=False) / "sample-1" / "synthetic-sample.mp4"
    if not path.is_file():
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_output(path) as temporary, av.open(temporary, "w") as container:
            options = {"preset": "veryfast", "crf": "21", "g": "25"}
            stream = container.add_stream("libx264", RATE, options, width=SIZE[0], height=SIZE[1])
            for picture in sample_frames(sample_portrait()):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
            container.mux(stream.encode(None))
    return path


def sample_portrait() -> NDArray[np.uint8]:
    # Found without importing matplotlib, which takes longer than making the clip.
    package = importlib.util.find_spec("matplotlib")
    assert package and package.origin
    return read_image(Path(package.origin).parent / "mpl-data" / "sample_data" / "grace_hopper.jpg")
