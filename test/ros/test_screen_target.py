import numpy as np
import pytest
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from emc_gaze.geometry.screen import FACING_THE_PERSON_XYZW
from emc_gaze.geometry.transform import Transform
from emc_gaze_msgs import msg
from emc_gaze_ros.links import LATCHED
from emc_gaze_ros.messages.common import xyz_from_msg
from emc_gaze_ros.messages.transforms import transform_to_msg

pytestmark = pytest.mark.tf2


def test_a_screen_in_tf_carries_its_areas(app):
    path, header, center_m = app.folder / "areas.yaml", Header(frame_id="eye"), (0, 0.6, 0)
    path.write_text("targets:\n- {name: middle, screen_rect: [0.3, 0.3, 0.7, 0.7]}")
    tablet = transform_to_msg(Transform.of_pose(center_m, FACING_THE_PERSON_XYZW), header, "tablet")
    app.node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=[tablet]))
    raw = app.node.create_publisher(msg.Gazes, "gazes_raw", 1)
    attention, located = app.record(msg.Attentions, "attention"), app.record(msg.AttentionTargets, "attention/located")
    gaze = msg.Gaze(origin=Point(z=0.8), direction=Vector3(y=0.6, z=-0.8), radius_rad=0.05, has_point=True)
    gaze.point = msg.ScreenPoint(x=0.5, y=0.5)
    app.run("smoother", targets_file=path, screen_frame="tablet")
    app.until(
        lambda: attention and attention[-1].attentions[0].target == "middle" and located and located[-1].targets,
        lambda: raw.publish(msg.Gazes(header=header, gazes=[gaze])),
    )
    assert [target.name for target in located[-1].targets] == ["middle", "screen"]
    assert np.allclose([xyz_from_msg(target.pose.position) for target in located[-1].targets], center_m)
