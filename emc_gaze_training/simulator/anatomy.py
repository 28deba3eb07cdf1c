"""The shape of one person: skull, eyeballs and resting lids. Model frame, millimetres."""

from dataclasses import dataclass

import numpy as np

from emc_gaze.arrays import Array, unit
from emc_gaze_training.simulator.randomness import Random, Seed, sometimes, stream
from emc_gaze_training.simulator.template import EYE_SIDES, SKIN_VERTICES, Template
from emc_gaze_training.simulator.vectors import bell, smoothstep

_Range = tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class LidShape:
    """Ranges, in millimetres, from which one kind of eyelid is drawn."""

    # From the pupil's centre to the upper margin, looking straight ahead.
    clearance: _Range
    lower_lid_rise: _Range = (-0.3, 0.7)
    fold_drop: _Range = (0.0, 0.8)
    fullness: _Range = (-0.5, 1.0)
    epicanthus: _Range = (0.0, 0.2)
    recess: _Range = (-1.0, 1.0)
    brow_drop: _Range = (-0.5, 5.0)
    canthal_tilt: _Range = (-1.0, 1.2)
    # Not lengths: how dark the crease is, and how far the lashes point down in radians.
    crease: _Range = (0.3, 1.0)
    lash_droop: _Range = (-0.15, 0.2)


LID_SHAPES = {
    "creased": LidShape(clearance=(2.9, 5.0)),
    "hooded": LidShape(clearance=(2.3, 3.7), fold_drop=(2.0, 3.8), fullness=(1.2, 2.6), crease=(0.1, 0.6)),
    "monolid": LidShape(
        clearance=(2.0, 3.5),
        lower_lid_rise=(0.0, 1.1),
        fold_drop=(1.0, 2.4),
        fullness=(1.8, 3.2),
        epicanthus=(0.9, 2.0),
        recess=(-4.0, -1.5),
        brow_drop=(-1.5, 2.0),
        canthal_tilt=(0.3, 2.2),
        crease=(0.0, 0.1),
        lash_droop=(0.2, 0.6),
    ),
    "narrow": LidShape(clearance=(1.8, 2.8), lower_lid_rise=(0.7, 1.6), fullness=(0.0, 1.8), crease=(0.0, 0.7)),
    "deep_set": LidShape(
        clearance=(2.6, 4.2), fullness=(-1.2, 0.3), recess=(2.0, 4.5), brow_drop=(2.0, 6.0), canthal_tilt=(-1.4, 0.6)
    ),
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Anatomy:
    """A resting head, with the origin midway between the eyeball centres. Pairs hold the right eye, then the left."""

    vertices_mm: Array
    normals: Array
    # Per vertex: 1 where the scalp has hair.
    scalp: Array
    eye_centres_mm: Array
    # Where each fovea looks when the optical axis is +z. The angle between the two is kappa.
    visual_axes: Array
    eyeball_radius_mm: float
    limbus_radius_mm: float
    cornea_radius_mm: float
    pupil_radius_mm: float
    # ICT's eyeballs are 15.4 mm in radius. They remain only as windows through which the real eye is ray traced.
    window_centres_mm: Array
    window_radii_mm: Array
    crease: float
    lash_droop_rad: float


def make_anatomy(template: Template, seed: Seed, *, lid_shape: str, age: float) -> Anatomy:
    """Draw a head. `age` runs from 0, a young adult, to 1."""
    random = stream(seed, "anatomy")
    shape = LID_SHAPES[lid_shape]
    modes = template.identity_modes_mm
    vertices: Array = template.vertices_mm.copy()
    vertices += np.tensordot(random.standard_normal(len(modes), dtype=np.float32), modes, 1)
    for name in ("mouthSmile", "browDown", "browInnerUp", "eyeSquint", "cheekSquint"):
        vertices += template.both_sides(name) * random.uniform(0, 0.5) ** 2
    _recess_eyes(template, vertices, random.uniform(*shape.recess))
    _lower_brows(template, vertices, random.uniform(*shape.brow_drop))

    radius_mm = random.normal(12, 0.4)
    window_centres, window_radii = _round_eyeballs(template, vertices)
    centres = window_centres + np.c_[np.multiply(EYE_SIDES, 0.4), [0, 0], window_radii - radius_mm + 0.35]
    offset_mm = random.normal(0, 0.3)
    for eye in range(2):
        # ICT's identity modes move the ball against the lids, so seat the pupil in the opening again.
        lower, upper = opening_mm(template, vertices, eye, centres[eye, 0])
        centres[eye, 1] = lower + 0.57 * (upper - lower) + offset_mm
    centres[:, 1] = 0.7 * centres[:, 1].mean() + 0.3 * centres[:, 1]
    _shape_lids(template, vertices, centres, shape, age, random)

    scalp = _scalp(template, age, random)
    padding = scalp
    for _ in range(4):
        padding = template.smoothing @ padding
    vertices += template.normals(vertices) * (padding * random.uniform(4, 15))[:, None]

    kappa_across, kappa_up = np.radians([random.normal(4.5, 1.5), random.normal(1.5, 1.2)])
    axes = [[-side * (kappa_across + random.normal(0, 0.01)), kappa_up, 1] for side in EYE_SIDES]
    origin = centres.mean(axis=0)
    return Anatomy(
        vertices_mm=(vertices - origin).astype(np.float32),
        normals=template.normals(vertices),
        scalp=scalp,
        eye_centres_mm=centres - origin,
        visual_axes=unit(np.array(axes)),
        eyeball_radius_mm=radius_mm,
        limbus_radius_mm=random.normal(5.85, 0.25),
        cornea_radius_mm=random.normal(7.8, 0.25),
        pupil_radius_mm=random.uniform(1.3, 2.4) - 0.2 * age,
        window_centres_mm=window_centres - origin,
        window_radii_mm=window_radii,
        crease=random.uniform(*shape.crease),
        lash_droop_rad=random.uniform(*shape.lash_droop),
    )


def opening_mm(template: Template, vertices_mm: Array, eye: int, x_mm: float) -> tuple[float, float]:
    """Return the heights of one eye's lower and upper lid margins at `x_mm`."""
    side = EYE_SIDES[eye]
    lower, upper = vertices_mm[template.lower_margins[eye]], vertices_mm[template.upper_margins[eye]]
    return (
        float(np.interp(side * x_mm, side * lower[:, 0], lower[:, 1])),
        float(np.interp(side * x_mm, side * upper[:, 0], upper[:, 1])),
    )


def keep_off_eyeball(moved_mm: Array, resting_mm: Array, centre_mm: Array, radius_mm: float) -> Array:
    """Push lid vertices out of the eyeball, which a straight blend between two shapes would cut through."""
    least = np.minimum(np.linalg.norm(resting_mm - centre_mm, axis=1), radius_mm + 1.2)
    offsets = moved_mm - centre_mm
    return np.asarray(centre_mm + offsets * np.maximum(least / np.linalg.norm(offsets, axis=1), 1)[:, None])


def _recess_eyes(template: Template, vertices: Array, recess_mm: float) -> None:
    """Set the eyes deeper under the brow or, when negative, bring them level with it."""
    share = smoothstep(17, 4, np.minimum(template.to_upper_mm, template.to_lower_mm))
    share[SKIN_VERTICES:] = 1
    vertices[:, 2] -= recess_mm * share


def _lower_brows(template: Template, vertices: Array, drop_mm: float) -> None:
    _, y, z = template.vertices_mm.T
    share = (
        smoothstep(40, 54, y)
        * smoothstep(95, 60, y)
        * smoothstep(55, 80, z)
        * smoothstep(2, 11, template.along_upper_mm)
    )
    vertices[:SKIN_VERTICES, 1] -= drop_mm * share[:SKIN_VERTICES]


def _round_eyeballs(template: Template, vertices: Array) -> tuple[Array, Array]:
    """Make each eyeball a sphere without a corneal bulge, and return their centres and radii."""
    centres, radii = [], []
    for ball in template.eyeballs:
        depth = template.vertices_mm[ball, 2]
        sclera = vertices[ball[depth < depth.max() - 5]].astype(float)
        fit = np.linalg.lstsq(np.c_[2 * sclera, np.ones(len(sclera))], (sclera**2).sum(axis=1), rcond=None)[0]
        centre = fit[:3]
        radius = np.sqrt(fit[3] + centre @ centre) - 0.15
        vertices[ball] = centre + unit(vertices[ball] - centre) * radius
        centres.append(centre)
        radii.append(radius)
    return np.array(centres), np.array(radii)


def _shape_lids(
    template: Template, vertices: Array, centres: Array, shape: LidShape, age: float, random: Random
) -> None:
    clearance = random.uniform(*shape.clearance) - 0.3 * age
    rise, tilt = random.uniform(*shape.lower_lid_rise), random.uniform(*shape.canthal_tilt) - 0.6 * age
    fold_drop = random.uniform(*shape.fold_drop) + age * random.uniform(0, 1.2)
    fullness, epicanthus = random.uniform(*shape.fullness), random.uniform(*shape.epicanthus)
    bags = sometimes(random, 0.3, 0.3, 1.2) + age * random.uniform(0.3, 1.5)
    for eye, side in enumerate(EYE_SIDES):
        region = template.lid_regions[eye]
        across = np.abs(template.vertices_mm[region, 0])
        above, below = template.along_upper_mm[region], template.along_lower_mm[region]
        upper = template.upper_share[region]
        # The lids' hidden inner faces must not be drawn out with the skin.
        outer = smoothstep(-0.6, 0.2, _height_over_margin(template, eye))
        arch = np.clip(1 - ((across - 32) / 14) ** 2, 0, 1)
        fold = upper * outer * smoothstep(1.5, 6, above) * smoothstep(20, 7, above) * bell(across, 35, 16)
        medial = upper * bell(across, 20, 4.5) * smoothstep(9, 1, above)

        lower_mm, upper_mm = opening_mm(template, vertices, eye, centres[eye, 0])
        lift = centres[eye, 1] + clearance + random.normal(0, 0.2) - upper_mm
        lid_rise = min(rise, centres[eye, 1] - 3.9 - lower_mm)
        shift = np.zeros((len(region), 3))
        shift[:, 1] = arch * (
            lift * upper * smoothstep(14, 1, above) + lid_rise * (1 - upper) * smoothstep(12, 1, below)
        )
        shift[:, 1] += tilt * np.clip((across - 32) / 13, -1.2, 1.2) * smoothstep(18, 3, np.minimum(above, below))
        shift[:, 1] -= fold_drop * fold + 0.75 * epicanthus * medial
        shift[:, 2] = fullness * fold + epicanthus * medial
        shift[:, 2] += bags * (1 - upper) * outer * bell(below, 6.5, 3.2) * bell(across, 32, 12)
        shift[:, 0] = side * epicanthus * 0.7 * bell(across, 18.5, 3.5) * smoothstep(7, 1, np.minimum(above, below))

        ball = vertices[template.eyeballs[eye]]
        centre = (ball.min(axis=0) + ball.max(axis=0)) / 2
        radius = float(np.linalg.norm(ball - centre, axis=1).mean())
        vertices[region] = keep_off_eyeball(vertices[region] + shift, vertices[region], centre, radius)


def _height_over_margin(template: Template, eye: int) -> Array:
    """Return how far each lid vertex of the mean head stands out from the eyeball, less the margin's 1 mm."""
    centre = np.array([EYE_SIDES[eye] * 31.08, 36.04, 78.96])
    return np.asarray(np.linalg.norm(template.vertices_mm[template.lid_regions[eye]] - centre, axis=1) - 16.4)


def _scalp(template: Template, age: float, random: Random) -> Array:
    x, y, z = template.vertices_mm.T
    across = np.abs(x)
    hairline = random.uniform(90, 112) + 8 * age - smoothstep(35, 75, across) * random.uniform(30, 45)
    hairline = hairline - smoothstep(55, 15, z) * 12 - smoothstep(10, -20, z) * 90
    ears = smoothstep(76, 79, across) * smoothstep(62, 56, y)
    hair = smoothstep(-3, 5, y - hairline + random.normal(0, 1.5, len(y))) * (1 - ears)
    hair[SKIN_VERTICES:] = 0
    bald = random.random() < 0.04 + 0.12 * age
    return np.asarray(hair * (not bald), np.float32)
