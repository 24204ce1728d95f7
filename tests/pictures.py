"""Picture files for fixtures. On Windows, OpenCV's own calls cannot spell a path that is not ASCII."""

from pathlib import Path

import cv2
import numpy as np


def write_picture(path, pixels):
    cv2.imencode(Path(path).suffix, pixels)[1].tofile(path)


def read_picture(path):
    return cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
