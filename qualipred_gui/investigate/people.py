"""Naming the person in a track."""

from PySide6.QtWidgets import QComboBox, QWidget

from qualipred.performance.wording import counted
from qualipred_gui.investigate.investigation import Investigation
from qualipred_gui.investigate.ranking import Row
from qualipred_gui.widgets import dialogs


def one_of_each_track(faces: list[Row]) -> list[int]:
    return list({face["track"]: face.id for face in faces}.values())


def name_person(parent: QWidget, model: Investigation, faces: list[Row]) -> None:
    assert model.listing
    ranking, ids = model.listing.ranking, one_of_each_track(faces)
    basis = ""
    if model.listing.grouped and model.listing.mode == "people":
        # A person's card stands for all their tracks, so naming a suggested group confirms it.
        people = list(filter(None, (ranking.person_at(face.position) for face in faces)))
        ids = [face for each in people for face in ranking.ids[each.track_positions].tolist()] or ids
        if model.case and (suggested := [each for each in people if each.suggested]):
            from qualipred.workflows.people import confirmation_basis

            basis = confirmation_basis(model.case, suggested)
    name = QComboBox(editable=True)
    name.addItems(sorted(ranking.people))
    name.setCurrentText(faces[0]["person"])

    def apply() -> None:
        text = name.currentText()
        model.decide(lambda case: case.name_person(ids, text, basis if text.strip() else ""))

    advice = (
        "Any label will do, such as “Person A”. Tracks with the same name, in any file, are ranked, "
        f"exported and reported together. This names {counted(len(ids), 'track')}; an empty name takes the "
        "name away."
    )
    dialogs.Form(parent, "Name the person", advice, [("Name", name)], "Name", apply)
