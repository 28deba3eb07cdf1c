"""Poses and TF messages."""

from geometry_msgs import msg
from std_msgs.msg import Header

from emc_gaze.geometry.transform import Transform
from emc_gaze_ros.messages.common import xyz_from_msg, xyz_to_msg


def quaternion_to_msg(xyzw: tuple[float, float, float, float]) -> msg.Quaternion:
    x, y, z, w = xyzw
    return msg.Quaternion(x=x, y=y, z=z, w=w)


def pose_to_msg(position_m: tuple[float, float, float], xyzw: tuple[float, float, float, float]) -> msg.Pose:
    return msg.Pose(position=xyz_to_msg(msg.Point, position_m), orientation=quaternion_to_msg(xyzw))


def transform_to_msg(parent_from_child: Transform, header: Header, child_frame: str) -> msg.TransformStamped:
    transform = msg.Transform(
        translation=xyz_to_msg(msg.Vector3, parent_from_child.translation_m),
        rotation=quaternion_to_msg(parent_from_child.orientation_xyzw),
    )
    return msg.TransformStamped(header=header, child_frame_id=child_frame, transform=transform)


def transform_from_msg(message: msg.TransformStamped) -> Transform:
    turn = message.transform.rotation
    return Transform.of_pose(xyz_from_msg(message.transform.translation), (turn.x, turn.y, turn.z, turn.w))
