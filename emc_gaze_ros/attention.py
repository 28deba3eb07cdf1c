"""The smoother node's attention, fixations and blinks. Each is worked out only while it has a reader."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from std_msgs.msg import Header

from emc_gaze.attention import AttentionTarget, AttentionTracker, BlinkTracker, FixationTracker, load_targets
from emc_gaze.attention.targets import checked_targets
from emc_gaze.errors import CalibrationError, ErrorCode, GazeError
from emc_gaze.gaze import Gaze
from emc_gaze.messages.decode import attention_targets_from_msg, stamp_s
from emc_gaze.settings import Settings
from emc_gaze_msgs import msg, srv
from emc_gaze_ros.links import ATTENTION, LATCHED, LOCATED_TARGETS, advertise
from emc_gaze_ros.messages.attention import (
    attention_event_to_msg,
    blink_to_msg,
    fixation_to_msg,
    targets_to_msg,
)
from emc_gaze_ros.messages.calibration import status_from_error
from emc_gaze_ros.options import Options
from emc_gaze_ros.stage import StageNode

_EVENT_DEPTH = 100  # Unlike a frame, a lost event is not made up for by the next.


class _Events:
    """A topic of starts and ends."""

    def __init__(self, node: StageNode, message_type: Any, topic: str, to_msg: Callable[[Any, Header], Any]) -> None:
        self._publisher, self._to_msg = advertise(node, message_type, topic, _EVENT_DEPTH), to_msg
        self._header = Header()

    @property
    def wanted(self) -> bool:
        return bool(self._publisher.get_subscription_count())

    def send(self, events: Iterable[object], header: Header | None = None) -> None:
        self._header = header or self._header
        for event in events:
            self._publisher.publish(self._to_msg(event, self._header))


class AttentionServer:
    def __init__(self, node: StageNode) -> None:
        self._node = node
        self._targets: tuple[AttentionTarget, ...] = ()
        self._focus, self._rests, self._lids = AttentionTracker(), FixationTracker(), BlinkTracker()
        self._attention, self._located = node.outlet(ATTENTION), node.outlet(LOCATED_TARGETS)
        self._events = _Events(node, msg.AttentionEvent, "attention/events", attention_event_to_msg)
        self._fixations = _Events(node, msg.Fixation, "fixations", fixation_to_msg)
        self._blinks = _Events(node, msg.Blink, "blinks", blink_to_msg)
        self._listed = advertise(node, msg.AttentionTargets, "attention/targets", LATCHED)
        node.create_service(srv.SetTargets, "attention/set_targets", partial(self._respond, self._set))
        node.create_service(srv.RemoveTargets, "attention/remove_targets", partial(self._respond, self._remove))

    def configure(self, settings: Settings, options: Options, *, keep_targets: bool = False) -> None:
        if not keep_targets:
            self._use(load_targets(options.targets_file) if options.targets_file else ())
        self._focus.settings = self._rests.settings = settings

    def see(self, gazes: list[Gaze], header: Header) -> None:
        attending = self._attention.wanted or self._events.wanted
        targets = self._locate(header) if attending or self._located.wanted else []
        self._located.send(targets, header)
        if attending:
            attentions, events = self._focus.update(gazes, stamp_s(header), targets)
            self._attention.send(attentions, header)
            self._events.send(events, header)
        else:
            self._focus.finish()
        if self._blinks.wanted:
            self._blinks.send(self._lids.update(gazes, stamp_s(header)), header)
        else:
            self._lids.finish()

    def see_steady(self, gazes: list[Gaze], header: Header) -> None:
        """The gazes in the frame that they were smoothed in."""
        if self._fixations.wanted:
            self._fixations.send(self._rests.update(gazes, stamp_s(header)), header)
        else:
            self._rests.finish()

    def end_fixations(self) -> None:
        self._fixations.send(self._rests.finish())

    def end_all(self) -> None:
        self._events.send(self._focus.finish())
        self._blinks.send(self._lids.finish())
        self.end_fixations()

    def _locate(self, header: Header) -> list[AttentionTarget]:
        """A target that TF cannot place is left out of this frame."""
        frames = {target.frame for target in self._targets} - {""}
        poses = {frame: self._node.locate(frame, header) for frame in frames}
        placed = [target.located(pose) for target in self._targets if (pose := poses.get(target.frame))]
        return [target for target in self._targets if not target.frame] + placed

    def _use(self, targets: Iterable[AttentionTarget]) -> None:
        self._targets = checked_targets(targets)
        self._listed.publish(targets_to_msg(list(self._targets), Header(stamp=self._node.get_clock().now().to_msg())))

    def _set(self, request: Any) -> None:
        added = attention_targets_from_msg(request)
        names = {target.name for target in added}
        self._use([target for target in self._targets if not (request.replace_all or target.name in names)] + added)

    def _remove(self, request: Any) -> None:
        if unknown := set(request.names) - {target.name for target in self._targets}:
            raise CalibrationError(
                ErrorCode.UNKNOWN_TARGET, f"There is no target {min(unknown)!r}. attention/targets lists them."
            )
        self._use(target for target in self._targets if target.name not in request.names)

    def _respond(self, handler: Callable[[Any], None], request: Any, response: Any) -> Any:
        try:
            if not self._node.active:
                raise CalibrationError(ErrorCode.INACTIVE, "The smoother node is not active.")
            handler(request)
            response.status.message = f"Targets: {len(self._targets)}."
        except GazeError as error:
            response.status = status_from_error(error)
        return response
