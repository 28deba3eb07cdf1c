"""A calibration point that is given in a TF frame, such as that of the robot's hand."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from std_msgs.msg import Header

from emc_gaze.calibration.routines.collection import Collection
from emc_gaze.errors import SettingsError
from emc_gaze.geometry.screen import Target
from emc_gaze.messages.decode import xyz_from_msg
from emc_gaze_ros.frames import FrameError, Frames


@dataclass(frozen=True)
class PointInFrame:
    frame: str
    target: Target  # Its position is in that frame.

    @classmethod
    def of_request(cls, request: Any) -> "PointInFrame | None":
        """For a `CollectTarget` request that names a frame. With no position, the point is the frame's origin."""
        if not request.frame_id:
            return None
        if not request.target.use_position and (request.target.point.x or request.target.point.y):
            raise SettingsError("frame_id is the frame of a position. A screen point takes none.")
        return cls(request.frame_id, Target(position_m=xyz_from_msg(request.target.position)))

    def place(self, collection: Collection, frames: Frames, header: Header) -> None:
        """Call it before each frame is fed, since the camera or the point may still be moving when it is asked for."""
        try:
            x, y, z = frames.lookup(self.frame, header).points(np.array(self.target.position_m)).tolist()
            collection.target, collection.unplaced = Target(position_m=(x, y, z)), ""
        except (FrameError, SettingsError) as error:
            collection.unplaced = str(error)
