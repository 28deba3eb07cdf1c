"""The parameters that only the nodes have. The others are the fields of `emc_gaze.Settings`."""

from dataclasses import dataclass

from emc_gaze.geometry.screen import FACING_THE_PERSON_XYZW, Screen
from emc_gaze.settings import PRESETS, setting
from emc_gaze.web.settings import WebSettings
from emc_gaze_ros.graph import ALL_NODES

_EVERY_NODE = " ".join(spec.name for spec in ALL_NODES)
_SCREEN_NODES = "calibration smoother"


@dataclass(frozen=True, kw_only=True)
class Options(WebSettings):
    autostart: bool = setting(True, _EVERY_NODE, "Whether the node configures and activates itself.")
    network: str = setting(
        "auto",
        _EVERY_NODE,
        "Whether topics and services reach other machines. auto: only if ROS_DOMAIN_ID is set.",
        among=("auto", "local", "open"),
    )
    preset: str = setting(
        "default",
        "landmarks estimator calibration smoother",
        "A named set of defaults for the other parameters.",
        among=tuple(PRESETS),
    )

    source: str = setting("0", "camera", "Camera index, device, video file or URL.")
    loop: bool = setting(False, "camera player", "Whether a video file or a bag starts again at its end.")
    width_px: int = setting(640, "camera", "Image width to ask of a camera.", within=(32, 4096))
    height_px: int = setting(480, "camera", "Image height to ask of a camera.", within=(32, 4096))
    rate_hz: float = setting(30.0, "camera", "Frame rate to ask of a camera.", within=(1.0, 240.0))
    latency_s: float = setting(
        0.0, "camera", "Time from exposure until a frame arrives. It is taken off the stamp.", within=(0.0, 5.0)
    )
    file_stamps: bool = setting(
        False, "camera", "Whether a video file's frames are stamped with their times in the file, not the clock's."
    )
    frame_id: str = setting("camera_optical_frame", "camera", "The camera's optical frame, for every header.")

    image_topic: str = setting(
        "",
        "landmarks web hri debug",
        "An existing driver's images, in place of the camera node. A name may end in /compressed.",
    )
    camera_info_topic: str = setting("", "landmarks", "The CameraInfo topic. Empty: camera_info beside the images.")
    reliable_images: bool = setting(
        False,
        "landmarks web hri debug",
        "Whether to insist on reliable delivery of image_topic. Otherwise it is as the publisher offers.",
    )

    screen_width_px: int = setting(1920, _SCREEN_NODES, "The screen's width.", within=(1, 100_000))
    screen_height_px: int = setting(1080, _SCREEN_NODES, "The screen's height.", within=(1, 100_000))
    screen_width_m: float = setting(0.0, _SCREEN_NODES, "The screen's width; 0 if unknown.", within=(0.0, 100.0))
    screen_height_m: float = setting(0.0, _SCREEN_NODES, "The screen's height; 0 if unknown.", within=(0.0, 100.0))
    screen_center_m: tuple[float, float, float] = setting(
        (0.0, 0.0, 0.0), _SCREEN_NODES, "The screen's centre in the optical frame. All zero: just under the camera."
    )
    screen_orientation_xyzw: tuple[float, float, float, float] = setting(
        FACING_THE_PERSON_XYZW,
        _SCREEN_NODES,
        "Turns the screen's axes (the viewer's right, down, away) into the optical frame.",
    )
    screen_frame: str = setting(
        "", _SCREEN_NODES, "A TF frame at the screen's centre, with the screen's axes. It replaces the two above."
    )
    profile: str = setting("", "calibration", "A saved profile to load at configure time, by name or path.")
    web: bool = setting(False, "calibration", "Whether the tracker also runs the web node.")
    hri: bool = setting(False, "calibration", "Whether the tracker also runs the hri node.")
    debug: bool = setting(False, "calibration", "Whether the tracker also runs the debug node.")

    fixed_frame: str = setting("", "smoother", "A TF frame that stands still while the camera moves, to smooth in.")
    targets_file: str = setting("", "smoother", "A YAML file of attention targets.")

    humans_namespace: str = setting("/humans", "hri", "Where the topics of REP-155 are.")

    bag: str = setting("", "player", "The bag to play: its folder, or one .mcap or .db3 file.")
    bag_topic: str = setting("", "player", "The bag's faces or images. Empty: its faces, or else its only image topic.")
    bag_rate: float = setting(
        1.0, "player", "Playing speed. 0 waits for each frame's gaze, so that none is lost.", within=(0.0, 100.0)
    )

    @property
    def screen(self) -> Screen:
        return Screen(
            width_px=self.screen_width_px,
            height_px=self.screen_height_px,
            width_m=self.screen_width_m or None,
            height_m=self.screen_height_m or None,
            center_m=self.screen_center_m if any(self.screen_center_m) else None,
            orientation_xyzw=self.screen_orientation_xyzw,
        )
