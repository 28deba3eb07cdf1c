"""A bag's labelled frames as training sessions."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.bags.playback import Item
from emc_gaze.calibration.profiles.one_face import signature_of
from emc_gaze.calibration.profiles.profile import Profile
from emc_gaze.calibration.replay.events import Event
from emc_gaze.faces.likeness import SAME_FACE
from emc_gaze.geometry.screen import Screen
from emc_gaze.storage.samples import Sample
from emc_gaze.storage.session import Session

_OTHER_FACE = 0.35  # a likeness that no turn of the head explains
_Look = tuple[Screen, list[Sample]]


def sessions_of(items: Iterable[Item], subject: str, *, eye_pixels: bool) -> list[Session]:
    """One for each screen and person. All get `subject`.

    A calibration's looks are taken from its fit, which leaves out those that were discarded or not believed.
    """
    looks: dict[tuple[float, bytes], tuple[Screen, int, list[Sample]]] = {}  # A second fit must not add them again.
    people = _People()
    for item in items:
        if not (found := _looks(item)):
            continue
        person = people.number_of([sample for _, samples in found for sample in samples])
        for screen, samples in found:
            face = samples[0].face
            kept = samples if eye_pixels else [sample.without_pixels() for sample in samples]
            looks[face.stamp_s, face.landmarks_px.tobytes()] = screen, person, kept
    groups: dict[tuple[Screen, int], list[Sample]] = {}
    for screen, person, samples in looks.values():
        group = groups.setdefault((screen, person), [])
        index = group[-1].target_index + 1 if group else 0
        group += [replace(sample, target_index=index) for sample in samples]
    return [
        Session(subject=subject, screen=screen, samples=tuple(samples), traits={"source": "bag"})
        for (screen, _), samples in groups.items()
    ]


class _People:
    """Numbers the people of a bag. A new id is someone's if it looks like them."""

    def __init__(self) -> None:
        self._by_id: dict[int, int] = {}
        self._signatures: list[Array | None] = []

    def number_of(self, samples: list[Sample]) -> int:
        """`samples` are of one profile or one look."""
        face_id, signature = samples[0].face.face_id, signature_of(samples)
        known = [np.nan if signature is None or each is None else float(each @ signature) for each in self._signatures]
        # In a bag of an earlier release, an id may have passed to another face.
        if face_id in self._by_id and not known[self._by_id[face_id]] < _OTHER_FACE:
            return self._by_id[face_id]
        number = int(np.nanargmax([*known, SAME_FACE]))  # the last stands for someone new
        if number == len(known):
            self._signatures.append(signature)
        if face_id:  # Samples from a file have none.
            self._by_id[face_id] = number
        return number


def _looks(item: Item) -> list[_Look]:
    if isinstance(item, Profile):
        doubted = {fit.index for fit in item.targets if fit.suspect}
        samples = [sample for sample in item.samples if sample.target_index not in doubted]
    elif isinstance(item, Event) and item.kind in ("validation", "recording"):
        samples = list(item.samples)
    else:
        return []
    by_target: dict[tuple[str, int], list[Sample]] = {}
    for sample in samples:
        by_target.setdefault((sample.phase, sample.target_index), []).append(sample)
    return [(item.screen, look) for look in by_target.values()]
