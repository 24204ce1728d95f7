"""The profiles on offer: the shipped ones, and the files that the user has added."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal
from threadpoolctl import threadpool_limits

from qualipred.errors import QualipredError
from qualipred.performance.profile import (
    DEFAULT_PROFILE,
    Profile,
    load_profile,
    profile_path,
    shipped_profiles,
)
from qualipred.windows import real_path
from qualipred_gui.services import Services

PROFILE_FILES = "Qualipred profile (*.json)"


class Library(QObject):
    changed = Signal()

    def __init__(self, session: Services) -> None:
        super().__init__(session)
        # Predictions are small products, whose extra threads would only spin on the cores that a scan needs.
        threadpool_limits(1, "blas")
        self._session = session
        self._loaded: dict[str, Profile] = {}
        self._earlier: dict[Path, Profile] = {}
        session.guards.append(lambda: session.recall("profiles"))
        names = sorted(shipped_profiles(), key=lambda name: name != DEFAULT_PROFILE)
        names += [str(path) for path in session.recall("profiles") if path.is_file()]
        session.jobs.lane(self).request(lambda: _load_all(names), self._arrived)

    def _arrived(self, outcome: tuple[dict[str, Profile], list[str]]) -> None:
        self._loaded = {**outcome[0], **self._loaded}
        for problem in outcome[1]:
            self._session.warn(problem)
        self.changed.emit()

    @property
    def profiles(self) -> list[Profile]:
        return list(self._loaded.values())

    def is_shipped(self, profile: Profile) -> bool:
        return profile in (self._loaded.get(profile.name), *self._earlier.values())

    def edition(self, profile: Profile, measured_by: str) -> Profile:
        """The profile or, for faces that an earlier assessor measured, the one shipped with that."""
        name = profile.name
        if measured_by in ("", profile.assessor_identity) or self._loaded.get(name) is not profile:
            return profile
        if (path := profile_path(name, measured_by)) == profile_path(name):
            return profile
        if path not in self._earlier:
            self._earlier[path] = load_profile(path)
        return self._earlier[path]

    def default(self) -> Profile:
        if DEFAULT_PROFILE not in self._loaded:
            self._loaded[DEFAULT_PROFILE] = load_profile()
        return self._loaded[DEFAULT_PROFILE]

    def remember(self, setting: str, profile: Profile) -> None:
        self._session.settings.setValue(setting, next(k for k, p in self._loaded.items() if p is profile))

    def remembered(self, setting: str) -> Profile:
        """Or the default, if there is none or it has gone."""
        default, key = self.default(), str(self._session.settings.value(setting, DEFAULT_PROFILE))
        try:
            self._loaded[key] = self._loaded.get(key) or load_profile(key)
        except QualipredError:
            return default
        return self._loaded[key]

    def entries(self) -> list[tuple[str, Profile]]:
        """Each profile by its name, with its file's where two share one."""
        names = [profile.name for profile in self.profiles]
        return [
            (
                profile.name
                + (f" ({Path(key).name})" if names.count(profile.name) > 1 and Path(key).suffix else ""),
                profile,
            )
            for key, profile in self._loaded.items()
        ]

    def add(self, path: Path) -> Profile:
        profile = self._loaded[str(real_path(path))] = load_profile(path)
        self._session.remember("profiles", path, most=30)
        self.changed.emit()
        return profile


def _load_all(names: list[str]) -> tuple[dict[str, Profile], list[str]]:
    profiles, problems = {}, []
    for name in names:
        try:
            profiles[name] = load_profile(name)
        except QualipredError as error:
            problems.append(str(error))
    return profiles, problems
