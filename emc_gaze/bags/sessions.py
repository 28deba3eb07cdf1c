"""A bag's labelled frames as training sessions."""

from collections.abc import Iterable
from dataclasses import replace

from emc_gaze.bags.playback import Frame, Item
from emc_gaze.calibration.events import Event
from emc_gaze.calibration.profile import Profile
from emc_gaze.geometry.screen import Screen
from emc_gaze.storage.samples import Sample
from emc_gaze.storage.session import Session

_Look = tuple[Screen, list[Sample]]


def sessions_of(items: Iterable[Item], subject: str, *, eye_pixels: bool) -> list[Session]:
    """One for each screen; in a bag that shows people together, one for each face id too. All get `subject`.

    A calibration's looks are taken from its fit, which leaves out those that were discarded or not believed.
    """
    looks: dict[tuple[float, bytes], _Look] = {}  # a second fit of the same looks must not add them again
    company = False
    for item in items:
        company |= isinstance(item, Frame) and len(item.gazes) > 1
        for screen, samples in _looks(item):
            face = samples[0].face
            kept = samples if eye_pixels else [sample.without_pixels() for sample in samples]
            looks[face.stamp_s, face.landmarks_px.tobytes()] = screen, kept
    groups: dict[tuple[Screen, int], list[Sample]] = {}
    for screen, samples in looks.values():
        group = groups.setdefault((screen, samples[0].face.face_id * company), [])
        index = group[-1].target_index + 1 if group else 0
        group += [replace(sample, target_index=index) for sample in samples]
    return [
        Session(subject=subject, screen=screen, samples=tuple(samples), traits={"source": "bag"})
        for (screen, _), samples in groups.items()
    ]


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
