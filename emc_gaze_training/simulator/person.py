"""One identity, drawn from a seed."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.errors import SettingsError
from emc_gaze_training.simulator import props
from emc_gaze_training.simulator.anatomy import LID_SHAPES, Anatomy, make_anatomy
from emc_gaze_training.simulator.appearance import SKIN_TONES, Appearance, make_appearance
from emc_gaze_training.simulator.glasses import Glasses, make_glasses
from emc_gaze_training.simulator.hair import Lashes, make_fringe, make_lashes
from emc_gaze_training.simulator.lids import Lids, make_lids
from emc_gaze_training.simulator.randomness import Seed, pick, sometimes, stream
from emc_gaze_training.simulator.template import Template, load_template

_LID_ODDS = {"creased": 30, "hooded": 18, "monolid": 24, "narrow": 13, "deep_set": 15}


@dataclass(frozen=True, eq=False, kw_only=True)
class Person:
    """Everything about someone that stays the same from frame to frame."""

    seed: Seed
    # Groups for error breakdowns: skin_tone, lid_shape, glasses, age, make_up and fringe.
    traits: dict[str, str]
    template: Template
    anatomy: Anatomy
    appearance: Appearance
    lids: tuple[Lids, ...]
    lashes: Lashes
    fringe_mm: Array
    props: Array
    glasses: Glasses | None


def make_person(
    seed: Seed,
    *,
    head: Path | None = None,
    skin_tone: str | None = None,
    lid_shape: str | None = None,
    glasses: bool | None = None,
    plain: bool = False,
) -> Person:
    """Draw a person. Traits that are not given come from the seed, and giving one changes no other.

    `head` is the head model's folder. A `plain` person is young and has neither make-up nor a fringe.
    """
    for name, value, known in (("skin_tone", skin_tone, SKIN_TONES), ("lid_shape", lid_shape, tuple(LID_SHAPES))):
        if value is not None and value not in known:
            raise SettingsError(f"{name} must be one of {', '.join(known)}, not {value!r}.")
    random = stream(seed, "traits")
    drawn_tone, drawn_lids, drawn_glasses = random.choice(SKIN_TONES), pick(random, _LID_ODDS), random.random() < 1 / 3
    skin_tone, lid_shape = skin_tone or str(drawn_tone), lid_shape or drawn_lids
    tone = (SKIN_TONES.index(skin_tone) + random.random()) / len(SKIN_TONES)
    age, make_up, fringe = random.random() ** 2, sometimes(random, 0.25, 0.3, 1), random.random() < 0.22
    if plain:
        age, make_up, fringe = 0.1, 0.0, False

    template = load_template(head)
    anatomy = make_anatomy(template, seed, lid_shape=lid_shape, age=age)
    appearance = make_appearance(template, anatomy, seed, tone=tone, age=age, make_up=make_up)
    has_hair = bool(anatomy.scalp.any())
    meshes = [props.mouth(template, anatomy)]
    if has_hair and random.random() < (0.8 if make_up else 0.2):
        meshes.append(props.long_hair(anatomy, appearance.hair, random))
    wears_glasses = drawn_glasses if glasses is None else glasses
    return Person(
        seed=seed,
        traits={
            "skin_tone": skin_tone,
            "lid_shape": lid_shape,
            "glasses": "yes" if wears_glasses else "no",
            "age": "young" if age < 0.25 else "middle" if age < 0.6 else "old",
            "make_up": "yes" if make_up else "no",
            "fringe": "yes" if fringe and has_hair else "no",
        },
        template=template,
        anatomy=anatomy,
        appearance=appearance,
        lids=make_lids(template, anatomy, seed),
        lashes=make_lashes(template, anatomy, seed, make_up=make_up),
        fringe_mm=make_fringe(template, anatomy, seed) if fringe and has_hair else np.zeros((0, 3), np.float32),
        props=np.concatenate(meshes),
        glasses=make_glasses(template, anatomy, seed) if wears_glasses else None,
    )
