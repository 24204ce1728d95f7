"""The two fields that every study of labelled photos starts with: where they are, and the recognizer."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from qualipred.errors import InputError
from qualipred_gui.session import Session
from qualipred_gui.widgets import dialogs
from qualipred_gui.widgets.controls import Choice, button, holder, row

ONNX = "ONNX model (*.onnx)"


class LabelledFields:
    def __init__(self, parent: QWidget, session: Session) -> None:
        self._parent, self._session = parent, session
        self.folder, folder_row = dialogs.path_field(
            "Photos", lambda: dialogs.ask_folder(parent, "A folder of photos")
        )
        self.folder.setPlaceholderText("A folder, or a table with the columns path and subject")
        self.recognizer = Choice("Recognizer", letters=16)
        self._offer()
        self.rows = [
            ("Photos", folder_row),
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
            self.recognizer.show_value(path.resolve())

    def values(self) -> tuple[Path, str | Path]:
        path = dialogs.typed_path(self.folder)
        if path is None or not path.exists():
            raise InputError(f"{path} does not exist." if path else "Choose the folder of photos.")
        return path, self.recognizer.value
