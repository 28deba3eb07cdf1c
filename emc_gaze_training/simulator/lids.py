"""How one person's lids follow their gaze, and how they blink. Model frame, millimetres."""

from dataclasses import dataclass

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze_training.simulator.anatomy import Anatomy, keep_off_eyeball, opening_mm
from emc_gaze_training.simulator.pose import Pose
from emc_gaze_training.simulator.randomness import Seed, stream
from emc_gaze_training.simulator.template import EYE_SIDES, Template
from emc_gaze_training.simulator.vectors import smoothstep

# From the eye's centre of rotation to the pupil as the cornea shows it.
_PUPIL_ARM_MM = 10.5


@dataclass(frozen=True, kw_only=True)
class LidHabits:
    """The share of the pupil's travel that each lid follows."""

    upper_down: float
    upper_up: float
    lower_down: float
    lower_up: float
    sideways: float
    # Some people's lids also sink, or lift, as the chin rises.
    mm_per_head_pitch_deg: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Lids:
    """The lids of one eye."""

    side: int
    region: Array
    resting_mm: Array
    shut_mm: Array
    # Upper down, upper up, lower down and lower up, per millimetre of the margin; then looking in and out.
    moves_mm: Array
    # The margins' resting heights over the pupil.
    upper_mm: float
    lower_mm: float
    window_centre_mm: Array
    window_radius_mm: float
    habits: LidHabits

    def follow(self, gaze: Array, pose: Pose) -> tuple[Array, float]:
        """Return the region's vertices for a unit gaze direction, and how far the upper lid has shut, from 0 to 1."""
        habits, expression = self.habits, pose.expression
        pupil = _PUPIL_ARM_MM * float(gaze[1])
        head_pitch_deg = float(np.degrees(np.arcsin(np.clip(pose.head_rotation[1, 2], -1, 1))))
        upper = pupil * (habits.upper_up if pupil > 0 else habits.upper_down)
        upper += pose.lid_offset_mm + habits.mm_per_head_pitch_deg * head_pitch_deg
        upper += 0.9 * expression.brow_raise - 1.5 * expression.squint - 0.5 * expression.frown - 0.4 * expression.smile
        lower = pupil * (habits.lower_up if pupil > 0 else habits.lower_down)
        lower += 1.9 * expression.squint + 1.3 * expression.smile
        # Whatever else they do, people keep enough of the pupil clear to see.
        upper = min(max(upper, pupil + 1.0 - self.upper_mm), 5.5)
        lower = max(min(lower, pupil - 1.7 - self.lower_mm), -5.0)
        outward = float(gaze[0]) * self.side / 0.57 * habits.sideways
        weights = np.maximum([-upper, upper, -lower, lower, -outward, outward], 0).astype(np.float32)

        opened = self.resting_mm + np.tensordot(weights, self.moves_mm, 1)
        moved = opened + pose.blink * (self.shut_mm - opened)
        lowered = min(max(-upper / (self.upper_mm - self.lower_mm), 0.0), 1.0)
        vertices = keep_off_eyeball(moved, self.resting_mm, self.window_centre_mm, self.window_radius_mm)
        return vertices, lowered + pose.blink * (1 - lowered)


def make_lids(template: Template, anatomy: Anatomy, seed: Seed) -> tuple[Lids, ...]:
    """Draw a person's lid habits and fit the model's lid shapes to their eyes."""
    random = stream(seed, "lids")
    habits = LidHabits(
        upper_down=random.uniform(0.6, 1.1),
        upper_up=random.uniform(0.55, 1.05),
        lower_down=random.uniform(0.15, 0.6),
        lower_up=random.uniform(0.15, 0.5),
        sideways=random.uniform(0.1, 0.9),
        mm_per_head_pitch_deg=random.normal(-0.004, 0.01),
    )
    return tuple(_fit(template, anatomy, eye, habits) for eye in range(2))


def _fit(template: Template, anatomy: Anatomy, eye: int, habits: LidHabits) -> Lids:
    region, resting = template.lid_regions[eye], anatomy.vertices_mm
    pupil_x, pupil_y, _ = anatomy.eye_centres_mm[eye]
    lower_mm, upper_mm = opening_mm(template, resting, eye, pupil_x)
    fade = smoothstep(24, 14, np.minimum(template.along_upper_mm, template.along_lower_mm))[:, None]
    upper_share = template.upper_share[:, None]

    def shape(name: str) -> Array:
        return np.asarray(template.shapes_mm[f"{name}_{'RL'[eye]}"] * fade)

    def per_margin_mm(move: Array, margin: Array) -> Array:
        return np.asarray(move / abs(move[margin[len(margin) // 2 + 1], 1]))

    upper_margin, lower_margin = template.upper_margins[eye], template.lower_margins[eye]
    moves = [
        per_margin_mm(shape("eyeLookDown") * upper_share, upper_margin),
        per_margin_mm(shape("eyeLookUp") * upper_share, upper_margin),
        per_margin_mm(shape("eyeLookDown") * (1 - upper_share), lower_margin) * [1, 1, 0.5],
        per_margin_mm((shape("eyeLookUp") + shape("cheekSquint")) * (1 - upper_share), lower_margin),
        shape("eyeLookIn"),
        shape("eyeLookOut"),
    ]
    blinked = resting + shape("eyeBlink") * [0.4, (upper_mm - lower_mm) / 10, 1]
    return Lids(
        side=EYE_SIDES[eye],
        region=region,
        resting_mm=resting[region],
        shut_mm=_seal(template, blinked, eye)[region].astype(np.float32),
        moves_mm=np.array([move[region] for move in moves], np.float32),
        upper_mm=upper_mm - pupil_y,
        lower_mm=lower_mm - pupil_y,
        window_centre_mm=anatomy.window_centres_mm[eye].astype(np.float32),
        window_radius_mm=float(anatomy.window_radii_mm[eye]),
        habits=habits,
    )


def _seal(template: Template, vertices: Array, eye: int) -> Array:
    """Lay the upper margin on the lower one: the model's blink fits only its mean head."""
    side = EYE_SIDES[eye]
    upper, lower = vertices[template.upper_margins[eye]], vertices[template.lower_margins[eye]]
    share = smoothstep(0.3, 0.7, template.upper_share) * smoothstep(13, 2, template.along_upper_mm)
    sealed = vertices.copy()
    for axis, overlap_mm in ((1, -0.5), (2, 0.5)):
        gap = np.interp(side * upper[:, 0], side * lower[:, 0], lower[:, axis]) + overlap_mm - upper[:, axis]
        sealed[:, axis] += share * np.interp(side * vertices[:, 0], side * upper[:, 0], gap)
    return np.asarray(sealed)
