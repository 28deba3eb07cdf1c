"""A video or a bag through a tracker, timed from its first frame."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from emc_gaze.analysis.accuracy import Accuracy
from emc_gaze.analysis.study.folder import Files
from emc_gaze.arrays import Array
from emc_gaze.bags.playback import Playback
from emc_gaze.bags.reader import Bag
from emc_gaze.camera.sources import VideoSource
from emc_gaze.errors import SourceError
from emc_gaze.tracked import Frame, Marker, seen_by
from emc_gaze.tracker import Tracker


class Recording:
    """`notes` and `accuracy` are those of the latest playing that ran to the end."""

    def __init__(self, files: Files) -> None:
        self._files, self._path = files, files.recording.absolute()
        self.notes: list[str] = []
        self.accuracy: Accuracy | None = None  # by a bag's own calibrations and validations
        self.duration_s: float | None = None  # as the file states it
        if files.is_bag:
            with closing(Bag(self._path)) as bag:
                self.frame_count: int | None = bag.frame_count
        else:
            with closing(VideoSource(self._path)) as video:
                self.frame_count = video.frame_count
                self.duration_s = video.frame_count and video.frame_count / video.rate_hz

    def glance(self, tracker: Tracker, windows_s: Sequence[tuple[float, float]]) -> Iterator[Frame]:
        """The frames within `windows_s`, whose starts and ends both rise. The rest of a video is not tracked."""
        starts_s, end_s = [start_s for start_s, _ in windows_s], windows_s[-1][1]

        def is_wanted(time_s: float) -> bool:
            index = bisect_right(starts_s, time_s) - 1
            return index >= 0 and time_s <= windows_s[index][1]

        if self._files.is_bag:
            for item in self._bag(tracker, own_calibrations=False):
                if item.time_s > end_s:
                    return
                if isinstance(item, Frame) and is_wanted(item.time_s):
                    yield item
            return
        with closing(VideoSource(self._path)) as video:
            for number, shot in enumerate(video):
                if shot.position_s > end_s:
                    return
                if is_wanted(shot.position_s):
                    yield _tracked(tracker, number, shot.rgb, shot.position_s)

    def play(self, tracker: Tracker, *, own_calibrations: bool) -> Iterator[Frame | Marker]:
        if self._files.is_bag:
            yield from self._bag(tracker, own_calibrations=own_calibrations)
            return
        number = None
        with closing(VideoSource(self._path)) as video:
            for number, shot in enumerate(video):
                yield _tracked(tracker, number, shot.rgb, shot.position_s)
            self.notes = video.faults
        if number is None:
            raise SourceError(f"{video.name} holds no frame that can be decoded.")

    def _bag(self, tracker: Tracker, *, own_calibrations: bool) -> Iterator[Frame | Marker]:
        with closing(Bag(self._path)) as bag:
            playback = Playback(bag, tracker, recorded_profiles=own_calibrations)
            accuracy, start_s, under_way = Accuracy(playback), None, ""
            for item in playback:
                accuracy.see(item)
                if isinstance(item, Frame):
                    if start_s is None:
                        start_s = item.time_s
                        yield Marker(0.0, under_way)
                    yield replace(item, time_s=item.time_s - start_s, stamp_s=item.time_s - start_s)
                elif isinstance(item, Marker) and start_s is None:
                    under_way = item.name
                elif isinstance(item, Marker) and start_s is not None:
                    yield replace(item, time_s=item.time_s - start_s)
            self.notes = bag.notes + [
                f"{count} messages were passed over. {why}" for why, count in playback.problems.items()
            ]
            self.accuracy = accuracy if own_calibrations else None


def _tracked(tracker: Tracker, number: int, rgb: Array, time_s: float) -> Frame:
    step = tracker.pipeline.step(tracker.pipeline.find(rgb, time_s, tracker.intrinsics))
    return Frame(number=number, time_s=time_s, stamp_s=time_s, seen=seen_by(tracker, step.faces, step.gazes, step.raw))
