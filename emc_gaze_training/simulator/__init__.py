"""Rendered webcam heads with known gaze. Values are in metres, in the camera's optical frame."""

from emc_gaze_training.simulator.behaviour import Look, Moment, perform
from emc_gaze_training.simulator.lighting import Light, make_light
from emc_gaze_training.simulator.person import Person, make_person
from emc_gaze_training.simulator.pose import Expression, Pose, Truth
from emc_gaze_training.simulator.renderer import Frame, render
from emc_gaze_training.simulator.scene import Scene, make_scene
from emc_gaze_training.simulator.seating import Seat
from emc_gaze_training.simulator.sensor import Sensor
from emc_gaze_training.simulator.vectors import head_rotation

__all__ = [
    "Expression",
    "Frame",
    "Light",
    "Look",
    "Moment",
    "Person",
    "Pose",
    "Scene",
    "Seat",
    "Sensor",
    "Truth",
    "head_rotation",
    "make_light",
    "make_person",
    "make_scene",
    "perform",
    "render",
]
