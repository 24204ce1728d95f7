"""What a case keeps on people: suggested groups and the examiner's splits of them, and reference photos."""

from collections.abc import Sequence
from dataclasses import replace

from qualipred.case import entries
from qualipred.case.decision_ledger import DecisionLedger
from qualipred.errors import InputError
from qualipred.people.references import Reference
from qualipred.performance.profile import Profile


class PeopleLedger(DecisionLedger):
    @property
    def grouping(self) -> entries.Entry[entries.TracksGrouped] | None:
        """The latest grouping, unless its faces have been set aside since."""
        entry = self.latest(entries.TracksGrouped)
        return entry if entry and entry.seq > self._history.measured_since else None

    def groups(self) -> list[Sequence[int]] | None:
        """The suggested groups and then the parts of later splits, as face ids. None before any grouping."""
        if not (grouping := self.grouping):
            return None
        return [
            *grouping.event.groups,
            *(part for parts in self.group_splits(grouping.seq) for part in parts),
        ]

    def group_splits(self, after: int = 0) -> list[list[list[int]]]:
        """Each split since an entry, as the face ids of its parts."""
        with self._lock:
            return [parts for seq, parts in self._history.decisions.group_splits.items() if seq > after]

    def split_group(self, group: int, parts: Sequence[Sequence[int]]) -> None:
        """Each part has one face for each of its tracks. No later grouping joins two parts."""
        faces = [face for part in parts for face in part]
        self._decide(entries.GroupSplit, "split a group", faces, group=group, sizes=tuple(map(len, parts)))

    def names(self) -> set[str]:
        """Every name that a track has been given, or that a reference photo has."""
        with self._lock:
            return {*self._history.decisions.persons.values(), *(each.name for each in self.references())} - {
                ""
            }

    def references(self) -> list[Reference]:
        with self._lock:
            return [reference for reference, _ in self._history.decisions.references.values()]

    @property
    def reference(self) -> Reference | None:
        """The photo that the rates are against. Without one they are against a good photo."""
        with self._lock:
            chosen = self._history.decisions.chosen_reference
            return next((each for each in self.references() if each.id == chosen), None)

    def against_reference(self, profile: Profile) -> Profile:
        """The profile with its rates against the chosen reference photo, or else against a good photo."""
        if not (reference := self.reference):
            return profile if profile.reference is None else replace(profile, reference=None)
        try:
            profile.check_assessor(reference.assessor)
            return profile.against(reference.features)
        except InputError as error:
            raise InputError(
                f"{error} The case's rates are against reference photo {reference.id}. To go back to a good "
                "photo, clear that under Reference photos, or run: qualipred case reference CASE --use none"
            ) from error

    def reference_picture(self, reference: Reference) -> bytes:
        """The head in the photo, as a PNG file."""
        with self._lock:
            return self.stored(
                self._history.decisions.references[self.find_reference(str(reference.id)).id][1]
            )

    def find_reference(self, label: str | None = None) -> Reference:
        """By its number, or by the person's name. With no label, the chosen photo or the only one."""
        known = self.references()
        if not known:
            raise InputError("The case has no reference photo. Add one with: qualipred case reference")
        if label is None and (self.reference or len(known) == 1):
            return self.reference or known[0]
        label = label or ""
        found = [each for each in known if label.strip() == str(each.id)]
        found = found or [each for each in known if label.strip().casefold() == each.name.casefold()]
        if len(found) != 1:
            listed = "; ".join(f"{each.id}, of {each.name}" for each in known)
            raise InputError(f"Give the number of one of the case's reference photos: {listed}.")
        return found[0]

    def add_reference(self, reference: Reference, picture: bytes) -> Reference:
        """Keep a measured photo, and return it with its number. One that the case has keeps its number."""
        with self._writing():
            added = [entry.event.reference for entry in self.entries(entries.ReferenceAdded)]
            numbers = [each.id for each in added if each.sha256 == reference.sha256]
            reference = replace(reference, id=(numbers or [len({each.id for each in added}) + 1])[0])
            if reference not in self.references():
                data = self._trail.put(picture)
                self._append(
                    entries.ReferenceAdded(what="add a reference photo", reference=reference, data=data)
                )
        return reference

    def rename_reference(self, reference: Reference, name: str) -> None:
        self.add_reference(replace(reference, name=name.strip()), self.reference_picture(reference))

    def choose_reference(self, reference: Reference | None) -> None:
        if reference != self.reference:
            self.log(
                entries.ReferenceChosen(
                    what="choose a reference photo", reference=reference.id if reference else None
                )
            )

    def remove_reference(self, reference: Reference) -> None:
        """The trail still shows that it was there, and any search with it."""
        self.log(entries.ReferenceRemoved(what="remove a reference photo", reference=reference.id))
