"""The two fields that every study of labelled photos starts with: where they are, and the recognizer."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from qualipred.windows import real_path
from qualipred_gui.session import Session
from qualipred_gui.widgets import dialogs
from qualipred_gui.widgets.controls import Choice, button, holder, row

ONNX = "ONNX model (*.onnx)"


def photos_field(parent: QWidget) -> dialogs.PathField:
    hint = "A folder, or a table with the columns path and subject"
    return dialogs.PathField("Photos", hint, lambda: dialogs.ask_folder(parent, "A folder of photos"))


def copies_choice(default: int = 2, least: int = 0) -> Choice:
    choice = Choice("CCTV-like copies")
    choice.offer(
        [(f"{count} for each photo" if count else "None", count) for count in range(least, 7)], default
    )
    return choice


class LabelledFields:
    def __init__(self, parent: QWidget, session: Session) -> None:
        self._parent, self._session = parent, session
        self.photos = photos_field(parent)
        self.recognizer = Choice("Recognizer", letters=16)
        self._offer()
        self.rows = [
            ("Photos", self.photos),
            (
                "Recognizer",
                holder(row(self.recognizer, button("Your ONNX model…", self._browse), grow=self.recognizer)),
            ),
        ]

    def _offer(self) -> None:
        # ONNX Runtime is slow to load, and most sessions never get here.
        from qualipred.recognizers.recognizer import recognizer_names

        own = [(path.name, path) for path in self._session.recall("recognizers") if path.is_file()]
        self.recognizer.offer(
            [*own, *((name, name) for name in recognizer_names())], own[0][1] if own else "lgbphs"
        )

    def _browse(self) -> None:
        if path := dialogs.ask_file(self._parent, "A face recognizer", ONNX):
            self._session.remember("recognizers", path)
            self._offer()
            self.recognizer.show_value(real_path(path))

    def values(self) -> tuple[Path, str | Path]:
        return self.photos.existing(), self.recognizer.value
