"""Which profile belongs to which face."""

from collections.abc import Mapping

from emc_gaze.calibration.profile import Profile

_MAX_ABSENT = 4  # enough to save a profile just after its owner has left; each is megabytes of someone's face


class Bindings:
    """While only one face has been seen at a time, the profile follows it, even away and back.

    Once two have been seen together, a profile stays with the id that it is bound to: nothing here recognises people,
    and someone else's profile is worse than none.
    """

    def __init__(self) -> None:
        self._by_id: dict[int, Profile] = {}
        self._latest: Profile | None = None
        self.follows = True
        self.pending = False  # the latest profile has not found its face yet
        self.present: list[int] = []

    def see(self, face_ids: list[int]) -> None:
        """Note the faces of the current frame, largest first."""
        self.present = face_ids
        if len(face_ids) > 1:
            self.follows = False
        elif face_ids and self._latest is not None:
            if self.follows:
                self._by_id, self.pending = {face_ids[0]: self._latest}, False
            elif self.pending and face_ids[0] not in self._by_id:
                self.bind(self._latest)

    def bind(self, profile: Profile, face_id: int | None = None) -> None:
        """Use `profile` for `face_id`; by default for the largest face in view, or else the next to come alone."""
        if face_id is None and self.present:
            face_id = self.present[0]
        self._latest, self.pending = profile, face_id is None
        if face_id is None:
            self.follows |= not self._by_id
            return
        others = [other for other in self._by_id if other != face_id]
        self.follows = self.present == [face_id] and (self.follows or not others)
        self._by_id[face_id] = profile
        for absent in [other for other in others if other not in self.present][:-_MAX_ABSENT]:
            del self._by_id[absent]

    def swap(self, old: Profile, new: Profile) -> None:
        """Use `new` wherever `old` is in use."""
        self._by_id = {face_id: new if profile is old else profile for face_id, profile in self._by_id.items()}
        if self._latest is old:
            self._latest = new

    def unbind(self, face_id: int | None = None) -> None:
        """Drop one face's profile, or all of them."""
        if face_id is None:
            self._by_id, self._latest = {}, None
        elif self._by_id.pop(face_id, None) is self._latest:
            self._latest = None

    def profile(self, face_id: int | None = None) -> Profile | None:
        """A face's profile; by default the one that was bound last."""
        return self._latest if face_id is None else self._by_id.get(face_id)

    def in_view(self) -> Profile | None:
        """The largest face's profile; with nobody in view, the one that was bound last."""
        return self.profile(next(iter(self.present), None))

    def owners(self, max_absent: int = _MAX_ABSENT) -> dict[Profile, list[int]]:
        """Each profile in use with its faces. Of the faces that have left, only the last `max_absent` count."""
        absent = [face_id for face_id in self._by_id if face_id not in self.present]
        owners: dict[Profile, list[int]] = {} if self._latest is None else {self._latest: []}
        for face_id, profile in self._by_id.items():
            if face_id not in absent[:-max_absent]:
                owners.setdefault(profile, []).append(face_id)
        return owners

    def restore(self, by_id: Mapping[int, Profile], latest: Profile | None, *, follows: bool, pending: bool) -> None:
        self._by_id, self._latest, self.follows, self.pending = dict(by_id), latest, follows, pending
