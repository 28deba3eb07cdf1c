"""The smoother node: the tracker's output, and what follows from it."""

import time

from geometry_msgs.msg import PoseStamped
from std_msgs.msg import Header

from emc_gaze.clock import MAX_GAP_S
from emc_gaze.filters.smoother import Smoother
from emc_gaze.gaze import Gaze
from emc_gaze.settings import Settings
from emc_gaze_ros.attention import AttentionServer
from emc_gaze_ros.links import GAZE, GAZES, RAW_GAZES, Handover, advertise
from emc_gaze_ros.messages.attention import ray_to_msg
from emc_gaze_ros.options import Options
from emc_gaze_ros.stage import StageNode


class SmootherNode(StageNode):
    def __init__(self, name: str, handover: Handover) -> None:
        super().__init__(name, handover)
        self._gaze, self._gazes = self.outlet(GAZE), self.outlet(GAZES)
        self._ray = advertise(self, PoseStamped, "gaze/pose", GAZES.depth)
        self._attention = AttentionServer(self)
        self._was_fixed = False
        self._heard_s = 0.0

    def configure(self) -> None:
        self._attention.configure(self.settings, self.options)
        self._smoother = Smoother(self.settings)

    def change(self, settings: Settings, options: Options) -> None:
        self._attention.configure(settings, options, keep_targets=options.targets_file == self.options.targets_file)
        self._smoother.settings = settings

    def activate(self) -> None:
        self.listen(RAW_GAZES, self._on_gazes)
        self.every(MAX_GAP_S, self._end_events_if_silent)
        self._attention.activate()

    def _on_gazes(self, raw: list[Gaze], header: Header) -> None:
        self._heard_s, fixed_frame = time.monotonic(), self.options.fixed_frame
        optical_from_fixed = self.locate(fixed_frame, header) if fixed_frame else None
        if bool(optical_from_fixed) != self._was_fixed:  # What the filters hold is in the other frame.
            self._smoother, self._was_fixed = Smoother(self.settings), not self._was_fixed
            self._attention.end_fixations()
        if optical_from_fixed:
            steady = self._smoother.update(list(map(optical_from_fixed.inverse.gaze, raw)))
            steady_header = Header(stamp=header.stamp, frame_id=fixed_frame)
            gazes = list(map(optical_from_fixed.gaze, steady))
        else:
            gazes = steady = self._smoother.update(raw)
            steady_header = header
        for gaze in gazes:
            self._gaze.send(gaze, header)
        self._gazes.send(gazes, header)
        # A pose cannot say whose it is, or that it is not valid.
        if gazes and gazes[0].valid and self._ray.get_subscription_count():
            self._ray.publish(ray_to_msg(gazes[0], header))
        self._attention.see(gazes, header)
        self._attention.see_steady(steady, steady_header)

    def _end_events_if_silent(self) -> None:
        """A robot must not go on believing in eye contact after its camera has stopped."""
        if time.monotonic() - self._heard_s > MAX_GAP_S:
            self._attention.end_all()
