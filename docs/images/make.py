"""Make the guides' pictures from the synthetic sample: xvfb-run python -m docs.images.make"""

import gc
import tempfile
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from PySide6.QtWidgets import QApplication

from qualipred.workflows.demo import sample_portrait
from tests.gui.user import User


def keep(user: User, name: str) -> None:
    user.window.notices.clear()
    user.wait()
    path = Path(__file__).with_name(f"{name}.png")
    user.window.grab().save(str(path))
    with Image.open(path) as full:
        small = full.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3)
    small.save(path, optimize=True)


def write_retakes(folder: Path) -> Path:
    portrait = sample_portrait()
    tilt = cv2.getRotationMatrix2D((264, 212), 20, 1)
    takes = (
        cv2.warpAffine(portrait // 4, tilt, portrait.shape[1::-1], borderMode=cv2.BORDER_REPLICATE),
        cv2.GaussianBlur(portrait, (0, 0), 5),
        np.rot90(portrait),
        portrait,
    )
    folder.mkdir()
    for number, take in enumerate(takes, 1):
        cv2.imwrite(str(folder / f"sample-take{number}.jpg"), take)
    return folder


def main(folder: Path) -> None:
    user = User(folder)
    desk = user.launch(demo=True)
    user.window.choose_theme("light")
    user.tab("Measures")
    keep(user, "sample")

    user.window.choose_theme("dark")
    user.click("Flag")
    user.click("Compare")
    user.click_card(desk.ranked.cards, 1)
    user.tab("Trade-off")
    keep(user, "compare-frames")

    user.window.choose_theme("light")
    user.tab("Screen")
    user.drop(write_retakes(folder / "retakes"))
    user.click("Override a check")
    user.choose("Check", "Plain background")
    user.choose("Decision", "Exempt")
    user.fill("Reason", "An archive portrait")
    user.click("Record")
    cards = user.window.current.cards
    user.click_card(cards, [Path(row.source).stem for row in user.window.current.rows].index("sample-take2"))
    keep(user, "screen")

    user.tab("Inspect")
    keep(user, "compare-profiles")
    user.tab("Validation")
    keep(user, "validation")
    user.quit()


if __name__ == "__main__":
    application = QApplication([])
    gc.disable()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
