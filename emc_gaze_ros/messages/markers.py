"""Heads, gaze rays and attention targets as RViz markers."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Vector3
from numpy.typing import ArrayLike
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from emc_gaze.attention import Attention, AttentionTarget
from emc_gaze.attention.targets import WHOLE_SCREEN, with_camera
from emc_gaze.gaze import Gaze
from emc_gaze_ros.messages.common import xyz_to_msg
from emc_gaze_ros.messages.transforms import pose_to_msg

_GREEN = ColorRGBA(r=0.27, g=0.9, b=0.55, a=0.9)
_ORANGE = ColorRGBA(r=1.0, g=0.6, b=0.24, a=0.9)
_GREY = ColorRGBA(r=0.7, g=0.7, b=0.75, a=0.6)
_WHITE = ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)
_RAY_M = 0.5
_ARROW_M = (0.008, 0.025, 0.04)  # the shaft's width, the head's width and its length
_HEAD_M = 0.15
_POINT_M = 0.02
_LINE_M = 0.004
_TEXT_M = 0.04
_UP = np.array([0, -1, 0])


def markers_to_msg(
    gazes: Sequence[Gaze], attentions: Sequence[Attention], targets: Sequence[AttentionTarget], header: Header
) -> MarkerArray:
    """Each array replaces the last, and fades by itself when the frames stop."""
    by_face = {each.face_id: each.target for each in attentions}
    markers = [marker for gaze in gazes for marker in _person(gaze, by_face.get(gaze.face_id, ""))]
    markers += [marker for each in with_camera(targets) for marker in _target(each, each.name in by_face.values())]
    for number, marker in enumerate(markers):
        marker.header, marker.id, marker.lifetime = header, number, Duration(sec=1)
    return MarkerArray(markers=[Marker(header=header, action=Marker.DELETEALL), *markers])


def _person(gaze: Gaze, target: str) -> Iterator[Marker]:
    ends = [xyz_to_msg(Point, gaze.origin + reach_m * gaze.direction) for reach_m in (0, _RAY_M)]
    yield _marker("rays", Marker.ARROW, _ARROW_M, _GREEN if gaze.valid else _ORANGE, points=ends)
    centre_m = gaze.origin - gaze.head_direction * _HEAD_M / 2
    yield _at(centre_m, _marker("heads", Marker.SPHERE, [_HEAD_M] * 3, _GREY))
    yield _label(f"{gaze.face_id}\n{target}".strip(), centre_m + _UP * _HEAD_M)


def _target(target: AttentionTarget, attended: bool) -> Iterator[Marker]:
    if target.screen_polygon:
        corners = [xyz_to_msg(Point, corner_m) for corner_m in target.corners_m]
        colour = _GREEN if attended else _GREY
        yield _marker("targets", Marker.LINE_STRIP, (_LINE_M, 0, 0), colour, points=[*corners, corners[0]])
        # The screen's own name goes under it, clear of its areas' names.
        is_whole = target.screen_polygon == WHOLE_SCREEN
        under_m = target.corners_m[2:].mean(axis=0) - _UP * _TEXT_M
        yield _label(target.name, under_m if is_whole else target.corners_m.mean(axis=0))
        return
    size_m = (*target.size_m, 0.002) if target.size_m else [max(2 * target.radius_m, _POINT_M)] * 3
    kind, pose = (
        Marker.CUBE if target.size_m else Marker.SPHERE,
        pose_to_msg(target.position_m, target.pose.orientation_xyzw),
    )
    yield _marker("targets", kind, size_m, _GREEN if attended else _GREY, pose=pose)
    yield _label(target.name, target.position_m + _UP * (target.radius_m + _TEXT_M))


def _label(text: str, position_m: ArrayLike) -> Marker:
    return _at(position_m, _marker("labels", Marker.TEXT_VIEW_FACING, (0, 0, _TEXT_M), _WHITE, text=text))


def _marker(group: str, kind: int, size_m: ArrayLike, colour: ColorRGBA, **fields: Any) -> Marker:
    return Marker(ns=group, type=kind, scale=xyz_to_msg(Vector3, size_m), color=colour, **fields)


def _at(position_m: ArrayLike, marker: Marker) -> Marker:
    marker.pose.position = xyz_to_msg(Point, position_m)
    return marker
