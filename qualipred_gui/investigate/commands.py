"""Investigate's commands on the case and on the selected faces, and when each applies."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QRectF
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from qualipred.case.store import SUFFIX, Case, Mark
from qualipred.performance.profile import Profile
from qualipred.performance.wording import counted
from qualipred.ranking import is_foreign
from qualipred_gui.investigate import footage_forms, intake, outputs, people, report_form
from qualipred_gui.investigate.export_form import ExportForm
from qualipred_gui.investigate.investigation import Investigation
from qualipred_gui.investigate.viewer import Viewer
from qualipred_gui.widgets import dialogs
from qualipred_gui.widgets.controls import Action

_CASES = f"Qualipred case (*{SUFFIX})"
_Keys = QKeySequence.StandardKey


def recent_cases(model: Investigation) -> list[Path]:
    return [path for path in model.session.recall("cases") if path.is_file()]


class Commands(QObject):
    def __init__(self, parent: QWidget, model: Investigation, viewer: Viewer) -> None:
        super().__init__(parent)
        self._parent, self._model, self._viewer = parent, model, viewer
        self._needing_case: list[Action] = []

        def on_case(text: str, call: Callable[[QWidget, Investigation], object], keys: str = "") -> Action:
            self._needing_case.append(Action(self, text, partial(call, parent, model), keys))
            return self._needing_case[-1]

        self.new = Action(self, "&New case", lambda: model.use(None), _Keys.New)
        self.open_case = Action(self, "Open a &case…", self._open_case, "Ctrl+Alt+O")
        self.recent = QMenu("Recent cas&es", parent)
        self.recent.aboutToShow.connect(self._list_recent)
        self.add_with_options = Action(
            self, "Add footage &with options…", partial(footage_forms.add_with_options, parent, model)
        )
        self.save_as = Action(self, "&Save the case as…", self._save_as, _Keys.Save)
        self.details = on_case("Case &details…", report_form.edit_details)
        self.relink = on_case("Re&link missing footage…", footage_forms.relink)
        self.attach = on_case("Attach q&uality values…", footage_forms.attach_quality)
        self.export_table = on_case("Export the ranking as a &table…", outputs.export_table, "Ctrl+Shift+E")
        self.export_frames = on_case("E&xport frames…", ExportForm, "Ctrl+E")
        self.report = on_case("Write a &report…", report_form.make_report, "Ctrl+R")
        self.verify = on_case("&Verify the case", outputs.verify)
        self.trail = on_case("&Audit trail…", outputs.show_trail)
        self.footage = on_case("&Footage…", footage_forms.FootageList, "Ctrl+I")
        self.measure_again = Action(self, "&Measure every face again", partial(intake.repeat_scans, model))
        self.examine = Action(self, "&Examine this source again…", self._examine)
        self.camera = Action(self, "Camera and c&lock…", self._edit_camera)

        self.undo = Action(self, "&Undo", lambda: self._step("Undone", Case.undo), _Keys.Undo)
        self.redo = Action(self, "&Redo", lambda: self._step("Redone", Case.redo))
        self.redo.setShortcuts([QKeySequence("Ctrl+Y"), QKeySequence("Ctrl+Shift+Z")])
        self.flag = Action(self, "&Flag for export and report", self._flag, "F", "flag", checkable=True)
        self.name = Action(
            self,
            "&Name the person…",
            lambda: people.name_person(parent, model, model.chosen()),
            "N",
            "person",
        )
        self.split = Action(self, "&Split the track at this frame", self._split, "S")
        self.merge = Action(self, "Mer&ge the selected tracks", self._merge, "M")
        for signal in (model.case_changed, model.listed, model.selection_changed, model.decided):
            signal.connect(self._enable)
        model.footage_missing.connect(self._offer_relink)
        model.refused.connect(self._refused)
        self._enable()

    def _enable(self) -> None:
        model, face = self._model, self._model.selected
        complete = bool(model.ranking and model.ranking.complete)
        for action in self._needing_case:
            action.setEnabled(complete)
        for action in (self.new, self.save_as, self.measure_again):
            action.setEnabled(model.case is not None)
        for action in (self.examine, self.camera):
            action.setEnabled(face is not None)
        for action in (self.flag, self.name, self.split, self.merge):
            action.setEnabled(bool(complete and face and face.is_face))
        for action, verb, what in zip(
            (self.undo, self.redo), ("&Undo", "&Redo"), model.undoable, strict=True
        ):
            action.setText(f"{verb}: {what}" if what else verb)
            action.setEnabled(bool(what))

    def _step(self, verb: str, step: Callable[[Case], str]) -> None:
        """What is taken back may not be on show, so it is said."""
        self._model.decide(step, lambda what: self._model.session.tell(f"{verb}: {what}.") if what else None)

    def _open_case(self) -> None:
        if path := dialogs.ask_file(self._parent, "Open a case", _CASES):
            intake.open_case(self._model, path)

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in recent_cases(self._model):
            self.recent.addAction(
                Action(
                    self.recent, path.stem.replace("&", "&&"), partial(intake.open_case, self._model, path)
                )
            )
        if self.recent.isEmpty():
            self.recent.addAction("None yet").setEnabled(False)

    def _save_as(self) -> None:
        assert self._model.case
        if path := dialogs.ask_destination(
            self._parent, "Save the case as", self._model.case.path.name, _CASES
        ):
            self._model.save_as(path)

    def _offer_relink(self, missing: int) -> None:
        self._model.session.warn(
            f"{counted(missing, 'file')} of this case cannot be found as recorded. The ranking is intact. "
            "To see the pictures, connect the drive or say where the footage is now.",
            ("Find the footage…", self.relink.trigger),
        )

    def _refused(self, profile: Profile, words: str) -> None:
        if self._model.outdated(profile):
            self._offer_measuring(profile)
        elif is_foreign(profile):
            self._offer_attaching(profile)
        else:
            self._model.session.warn(words)

    def _offer_attaching(self, profile: Profile) -> None:
        self._model.session.warn(
            f"The profile '{profile.name}' predicts from another tool's values, which this case lacks: "
            f"{', '.join(profile.feature_names)}. Attach that tool's table, or choose another profile.",
            ("Attach the table…", partial(footage_forms.attach_quality, self._parent, self._model, profile)),
        )

    def _offer_measuring(self, profile: Profile) -> None:
        self._model.session.warn(
            f"The profile '{profile.name}' does not fit the way in which these faces were measured. To use "
            "it, the footage must be examined again. Your flags, notes and names are kept.",
            ("Measure again", partial(intake.repeat_scans, self._model, profile)),
        )

    def _examine(self) -> None:
        picture, source = self._viewer.picture, self._viewer.source
        assert source
        seen = (
            picture.to_screen().inverted()[0].mapRect(QRectF(picture.rect())).toRect() & picture.image.rect()
        )
        region = None if picture.fitted else (seen.x(), seen.y(), seen.width(), seen.height())
        footage_forms.examine_again(self._parent, self._model, [source], region)

    def _edit_camera(self) -> None:
        assert self._viewer.source
        footage_forms.edit_camera(self._parent, self._model, [self._viewer.source], self._viewer.shot)

    def _flag(self) -> None:
        faces = self._model.chosen()
        ids = [face.id for face in faces]
        # The button shows what the case holds, so it changes only once the flag is written.
        self.flag.setChecked(not self.flag.isChecked())

        def toggle(case: Case) -> bool:
            marks = case.marks()
            flagged = not all(marks.get(face, Mark()).flagged for face in ids)
            case.select(ids, flagged)
            return flagged

        self._model.decide(
            toggle, lambda flagged: self._model.keep_previews(faces) if flagged else None, reranks=False
        )

    def _split(self) -> None:
        face, ranking = self._model.selected, self._model.ranking
        assert face and ranking
        shown = self._viewer.place
        if shown and shown.frame != face["frame"]:
            self._model.session.tell("This track has no face in this frame. Step to one where it has.")
        elif ranking.of_track(face["track"])[0] == face.position:
            self._model.session.tell(
                "This is the track's first frame. Step to the first frame of the other person, then split."
            )
        else:
            self._change("The track is split at this frame.", lambda case: case.split_track(face.id))

    def _merge(self) -> None:
        ids = people.one_of_each_track(self._model.chosen())
        if len(ids) < 2:
            self._model.session.tell(
                "To merge tracks, first select two cards or more: hold Ctrl and click each."
            )
        else:
            self._change(f"{len(ids):,} tracks are now one.", lambda case: case.merge_tracks(ids))

    def _change(self, outcome: str, change: Callable[[Case], object]) -> None:
        self._model.decide(change, lambda _: self._model.session.tell(outcome))
