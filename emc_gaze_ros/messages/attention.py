"""Attention targets, attention, fixations and blinks."""

import math

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, PoseStamped, Vector3
from std_msgs.msg import Header

from emc_gaze.attention import Attention, AttentionEvent, AttentionTarget, Blink, Fixation, JointAttention
from emc_gaze.gaze import Gaze
from emc_gaze.geometry.ray_pose import ray_pose
from emc_gaze_msgs import msg
from emc_gaze_ros.messages.common import xyz_to_msg
from emc_gaze_ros.messages.transforms import pose_to_msg


def targets_to_msg(targets: list[AttentionTarget], header: Header) -> msg.AttentionTargets:
    return msg.AttentionTargets(header=header, targets=[_target_to_msg(target) for target in targets])


def attentions_to_msg(attentions: list[Attention], header: Header) -> msg.Attentions:
    messages = [
        msg.Attention(
            face_id=attention.face_id,
            target=attention.target,
            probability=attention.probability,
            dwell_s=attention.dwell_s,
            mutual=attention.mutual,
            head_only=attention.head_only,
            candidates=[name for name, _ in attention.candidates],
            probabilities=[probability for _, probability in attention.candidates],
            shared_with=attention.shared_with,
        )
        for attention in attentions
    ]
    return msg.Attentions(header=header, attentions=messages)


def attentions_from_msg(message: msg.Attentions) -> list[Attention]:
    return [
        Attention(
            face_id=attention.face_id,
            target=attention.target,
            probability=attention.probability,
            dwell_s=attention.dwell_s,
            mutual=attention.mutual,
            head_only=attention.head_only,
            candidates=tuple(zip(attention.candidates, attention.probabilities, strict=False)),
            shared_with=tuple(attention.shared_with),
        )
        for attention in message.attentions
    ]


def attention_event_to_msg(event: AttentionEvent, header: Header) -> msg.AttentionEvent:
    return msg.AttentionEvent(header=header, target=event.target, **_span_to_msg(event))


def joint_attention_to_msg(joint: JointAttention, header: Header) -> msg.JointAttention:
    return msg.JointAttention(header=header, target=joint.target, face_ids=joint.face_ids, **_times_to_msg(joint))


def ray_to_msg(gaze: Gaze, header: Header) -> PoseStamped:
    pose = ray_pose(gaze)
    return PoseStamped(header=header, pose=pose_to_msg(pose.position_m, pose.orientation_xyzw))


def blink_to_msg(blink: Blink, header: Header) -> msg.Blink:
    return msg.Blink(header=header, **_span_to_msg(blink))


def fixation_to_msg(fixation: Fixation, header: Header) -> msg.Fixation:
    x, y = fixation.point or (math.nan, math.nan)
    return msg.Fixation(
        header=header,
        origin=xyz_to_msg(Point, fixation.origin),
        direction=xyz_to_msg(Vector3, fixation.direction),
        has_point=fixation.point is not None,
        point=msg.ScreenPoint(x=x, y=y),
        **_span_to_msg(fixation),
    )


def _span_to_msg(event: AttentionEvent | Blink | Fixation) -> dict[str, object]:
    return {"face_id": event.face_id, **_times_to_msg(event)}


def _times_to_msg(event: AttentionEvent | Blink | Fixation | JointAttention) -> dict[str, object]:
    sec, nanosec = divmod(round(event.start_s * 1e9), 10**9)
    start = Time(sec=sec, nanosec=nanosec)
    return {"ended": event.ended, "start": start, "duration_s": event.duration_s}


def _target_to_msg(target: AttentionTarget) -> msg.AttentionTarget:
    width_m, height_m = target.size_m or (0.0, 0.0)
    return msg.AttentionTarget(
        name=target.name,
        frame_id=target.frame,
        pose=pose_to_msg(target.position_m, target.orientation_xyzw),
        radius_m=target.radius_m,
        width_m=width_m,
        height_m=height_m,
        screen_polygon=[msg.ScreenPoint(x=x, y=y) for x, y in target.screen_polygon],
    )
