"""Keeps a bag's wrong labels out of training: its looks are judged as a live calibration or recording is."""

from collections.abc import Iterable, Iterator

from emc_gaze.bags.playback import Item
from emc_gaze.calibration.fit.following import eyes_followed
from emc_gaze.calibration.profiles.profile import Profile
from emc_gaze.calibration.replay.events import Event
from emc_gaze.calibration.routines.recording import part_of
from emc_gaze.estimation import GazeModel, read_still


def only_followed(items: Iterable[Item], model: GazeModel, notes: list[str]) -> Iterator[Item]:
    """`items`, less the profiles, validations and recordings that the eyes did not follow. Each adds to `notes`."""

    def judged(part: list[Event]) -> list[Event]:
        frames = [(sample, read_still(model, sample.face)) for event in part for sample in event.samples]
        if not part or eyes_followed(part[0].screen, frames):
            return part
        notes.append(f"Left out {len(frames)} frames of a {part[0].kind}: the eyes did not follow the targets.")
        return []

    part: list[Event] = []
    for item in items:
        if isinstance(item, Profile):
            yield from judged(part)
            part = []
            if item.followed:
                yield item
            else:
                notes.append("Left out a calibration: the eyes did not follow the targets.")
        elif isinstance(item, Event) and item.kind in ("validation", "recording") and item.samples:
            if part and not _continues(part[-1], item):
                yield from judged(part)
                part = []
            part.append(item)
        else:
            yield item
    yield from judged(part)


def _continues(last: Event, event: Event) -> bool:
    same_run = event.kind == last.kind and event.step > last.step
    return same_run and part_of(event.samples[0]) == part_of(last.samples[0])
