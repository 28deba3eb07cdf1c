"""The smoother node's attention, fixations and blinks. Each is worked out only while it has a reader."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from std_msgs.msg import Header, String

from emc_gaze.attention import (
    AttentionEvent,
    AttentionTarget,
    AttentionTracker,
    BlinkTracker,
    FixationTracker,
    JointAttentionTracker,
    in_trial,
    load_targets,
)
from emc_gaze.attention.screen import with_screen
from emc_gaze.attention.targets import checked_targets
from emc_gaze.errors import CalibrationError, ErrorCode, GazeError
from emc_gaze.gaze import Gaze
from emc_gaze.geometry.screen import Screen
from emc_gaze.messages.decode import attention_targets_from_msg, stamp_s
from emc_gaze.settings import Settings
from emc_gaze_msgs import msg, srv
from emc_gaze_ros.links import ATTENTION, LATCHED, LOCATED_TARGETS, advertise
from emc_gaze_ros.messages.attention import (
    attention_event_to_msg,
    blink_to_msg,
    fixation_to_msg,
    joint_attention_to_msg,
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
        self._trial = ""
        self._joint = JointAttentionTracker()
        self._focus, self._rests, self._lids = AttentionTracker(), FixationTracker(), BlinkTracker()
        self._attention, self._located = node.outlet(ATTENTION), node.outlet(LOCATED_TARGETS)
        self._events = _Events(node, msg.AttentionEvent, "attention/events", attention_event_to_msg)
        self._joint_events = _Events(node, msg.JointAttention, "attention/joint", joint_attention_to_msg)
        self._fixations = _Events(node, msg.Fixation, "fixations", fixation_to_msg)
        self._blinks = _Events(node, msg.Blink, "blinks", blink_to_msg)
        self._listed = advertise(node, msg.AttentionTargets, "attention/targets", LATCHED)
        node.create_service(srv.SetTargets, "attention/set_targets", partial(self._respond, self._set))
        node.create_service(srv.RemoveTargets, "attention/remove_targets", partial(self._respond, self._remove))

    def configure(self, settings: Settings, options: Options, *, keep_targets: bool = False) -> None:
        if not keep_targets:
            self._use(load_targets(options.targets_file, options.screen) if options.targets_file else ())
        elif options.targets_file and _pixels(options) != _pixels(self._node.options):
            self._add([*load_targets(options.targets_file, options.screen)])
        is_given = options.screen != Screen() or options.screen_frame
        self._screen, self._screen_frame = options.screen if is_given else None, options.screen_frame
        self._focus.settings = self._rests.settings = settings

    def activate(self) -> None:
        self._trial = ""
        self._node.subscribe(String, "trial", self._on_trial, _EVENT_DEPTH)
        self._node.while_active.callback(self.end_all)

    def see(self, gazes: list[Gaze], header: Header) -> None:
        attending = self._attention.wanted or self._events.wanted or self._joint_events.wanted
        targets = self._locate(header) if attending or self._located.wanted else []
        self._located.send(targets, header)
        if attending:
            attentions, events = self._focus.update(gazes, stamp_s(header), targets, self._trial)
            self._attention.send(attentions, header)
            self._tell(events, header)
        else:
            self._tell(self._focus.finish())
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
        self._tell(self._focus.finish())
        self._blinks.send(self._lids.finish())
        self.end_fixations()

    def _on_trial(self, message: String) -> None:
        self._trial = message.data

    def _tell(self, events: list[AttentionEvent], header: Header | None = None) -> None:
        self._events.send(events, header)
        self._joint_events.send(self._joint.update(events, stamp_s(header) if header else 0.0), header)

    def _locate(self, header: Header) -> list[AttentionTarget]:
        """A target that TF cannot place is left out of this frame."""
        targets = with_screen(in_trial(self._targets, self._trial), self._screen, self._screen_frame)
        frames = {target.frame for target in targets} - {""}
        poses = {frame: self._node.locate(frame, header) for frame in frames}
        placed = [target.located(pose) for target in targets if (pose := poses.get(target.frame))]
        return [target for target in targets if not target.frame] + placed

    def _use(self, targets: Iterable[AttentionTarget]) -> None:
        self._targets = checked_targets(targets)
        self._listed.publish(targets_to_msg(list(self._targets), Header(stamp=self._node.get_clock().now().to_msg())))

    def _add(self, added: list[AttentionTarget]) -> None:
        names = {target.name for target in added}
        self._use([target for target in self._targets if target.name not in names] + added)

    def _set(self, request: Any) -> None:
        (self._use if request.replace_all else self._add)(attention_targets_from_msg(request))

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


def _pixels(options: Options) -> tuple[int, int]:
    return options.screen_width_px, options.screen_height_px
