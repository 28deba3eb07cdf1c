"""A person in a pose: the moved mesh and the turned eyes. Model frame, millimetres."""

from dataclasses import dataclass

import numpy as np

from emc_gaze.arrays import Array, unit
from emc_gaze_training.simulator import props
from emc_gaze_training.simulator.glasses import Glasses, make_glasses
from emc_gaze_training.simulator.person import Person
from emc_gaze_training.simulator.pose import Pose
from emc_gaze_training.simulator.randomness import stream
from emc_gaze_training.simulator.template import SKIN_VERTICES
from emc_gaze_training.simulator.vectors import FACING_CAMERA, MM_PER_M, rotation_between

NECK_PIVOT_MM = np.array([0, -70, -75], np.float32)
# The model's shapes behind each facial action. The lids' part in them is in lids.py.
_ACTIONS = {
    "smile": {"mouthSmile": 0.9, "cheekRaiser": 0.15, "mouthUpperUp": 0.2},
    "squint": {"browDown": 0.4, "noseSneer": 0.2},
    "brow_raise": {"browInnerUp": 0.9, "browOuterUp": 0.9},
    "frown": {"browDown": 1.0, "mouthFrown": 0.3},
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Figure:
    """What the rasteriser draws. Pairs hold the right eye, then the left."""

    person: Person
    pose: Pose
    # Turns model axes into optical axes.
    rotation: Array
    camera_mm: Array
    vertices_mm: Array
    # Each turns +z into that eye's optical axis.
    eye_rotations: Array
    # How far each upper lid has shut, from 0 to 1.
    lowered: Array
    glasses: Glasses | None
    props: Array

    def optical_from_model(self, points_mm: Array) -> Array:
        """Convert model points to the optical frame, in metres."""
        return np.asarray(points_mm @ self.rotation.T / MM_PER_M + self.pose.origin_m)

    def model_from_optical(self, points_m: Array) -> Array:
        """Convert optical points to the model frame, in millimetres."""
        return np.asarray((points_m - self.pose.origin_m) @ self.rotation * MM_PER_M)

    def seen_irises_mm(self) -> Array:
        """Return where the camera sees the centre of each limbus."""
        anatomy = self.person.anatomy
        depth_mm = np.sqrt(anatomy.eyeball_radius_mm**2 - anatomy.limbus_radius_mm**2)
        irises = anatomy.eye_centres_mm + self.eye_rotations[:, :, 2] * depth_mm
        if self.glasses is None:
            return np.asarray(irises)
        return np.array([self.glasses.apparent(eye, iris, self.camera_mm) for eye, iris in enumerate(irises)])


def make_figure(person: Person, pose: Pose) -> Figure:
    """Turn the eyes to the target, let the lids follow, and apply the expression and the neck's bend."""
    template, anatomy = person.template, person.anatomy
    rotation = pose.head_rotation @ FACING_CAMERA
    target_mm = (pose.looks_at_m - pose.origin_m) @ rotation * MM_PER_M
    glasses = make_glasses(template, anatomy, person.seed, dark=True) if pose.cover == "sunglasses" else person.glasses

    vertices = anatomy.vertices_mm.copy()
    eye_rotations, lowered = np.empty((2, 3, 3)), np.empty(2)
    for eye, (centre, lids) in enumerate(zip(anatomy.eye_centres_mm, person.lids, strict=True)):
        gaze = unit(target_mm - centre) if glasses is None else glasses.aim(eye, centre, target_mm)
        eye_rotations[eye] = rotation_between(anatomy.visual_axes[eye], gaze)
        vertices[lids.region], lowered[eye] = lids.follow(gaze, pose)

    skin = vertices[:SKIN_VERTICES]
    for action, shapes in _ACTIONS.items():
        if strength := float(getattr(pose.expression, action)):
            for name, weight in shapes.items():
                skin += template.both_sides(name)[:SKIN_VERTICES] * (weight * strength)
    if pose.expression.mouth_open:
        skin += template.shapes_mm["jawOpen"][:SKIN_VERTICES] * (0.45 * float(pose.expression.mouth_open))
    # The trunk takes a third of the head's turn.
    unturn = (0.67 * (FACING_CAMERA @ rotation - np.eye(3))).astype(np.float32)
    vertices += template.trunk_share[:, None] * ((vertices - NECK_PIVOT_MM) @ unturn)

    meshes = [person.props]
    if glasses is not None:
        meshes.append(props.glasses_arms(template, anatomy, glasses))
    if pose.cover == "hand":
        meshes.append(props.hand(person.appearance.skin, stream(person.seed, "hand")))
    if pose.cover == "object":
        meshes.append(props.held_object(stream(person.seed, "object")))
    return Figure(
        person=person,
        pose=pose,
        rotation=rotation,
        camera_mm=-pose.origin_m @ rotation * MM_PER_M,
        vertices_mm=vertices,
        eye_rotations=eye_rotations,
        lowered=lowered,
        glasses=glasses,
        props=np.concatenate(meshes),
    )
