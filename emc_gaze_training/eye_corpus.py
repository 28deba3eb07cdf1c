"""Packs of eye patches without landmarks: many people for the fine branch, at an eighth of a session's cost each."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from emc_gaze.errors import SettingsError
from emc_gaze.estimation.patches import PatchLayout
from emc_gaze.faces.face import Face
from emc_gaze.geometry.camera import Intrinsics
from emc_gaze.storage.samples import Sample
from emc_gaze.storage.session import Session
from emc_gaze_training.data.frames import Frames, join, session_frames, with_margin
from emc_gaze_training.data.pack import PACK_SUFFIX, save_pack
from emc_gaze_training.mesh_errors import ErringMesh
from emc_gaze_training.simulator.close_up import REACH_MM, eye_band, render_close_up
from emc_gaze_training.simulator.plans import plan_sitting
from emc_gaze_training.simulator.randomness import Random, stream
from emc_gaze_training.simulator.sitting import Shot
from emc_gaze_training.simulator.vectors import MM_PER_M

PEOPLE_PER_PACK = 50
_QUERIES = 15  # with the grid, one episode
_QUERY_ODDS = {"grid": 0, "moved": 1, "around": 1, "still": 0.7, "hidden": 0.5, "pursuit": 0.2}


def eye_frames(index: int, layout: PatchLayout, *, head: Path | None = None) -> Frames:
    """Person `index` of the training plan: a frame of each grid target, and some of the others."""
    stored = with_margin(layout)
    size_mm = np.array([stored.width_px, stored.height_px]) * layout.m_per_px * MM_PER_M
    if layout.anchor != "corners" or (size_mm > 2 * REACH_MM).any():
        raise SettingsError(f"Eyes alone serve small patches on the corners, not {layout}. Render whole sessions.")
    sitting = plan_sitting("training", index, head=head)
    person, camera, random = eye_band(sitting.person), sitting.scene.intrinsics, stream(sitting.person.seed, "eyes")
    rows = _chosen_rows(sitting.shots, random)
    mesh = ErringMesh(person, camera, random)
    assumed = camera if sitting.camera_known else Intrinsics.from_fov(camera.width_px, camera.height_px)
    samples, truths = [], []
    for row in rows:
        shot = sitting.shots[row]
        seen = render_close_up(replace(sitting.scene, light=shot.light), person, shot.pose, index=row)
        face = Face(landmarks_px=mesh.landmarks_px(seen), intrinsics=assumed, backend="", eye_region=seen.region)
        samples.append(Sample(face=face, target=shot.target, target_index=shot.target_index, phase=shot.phase))
        truths.append(seen.truth)
    names = ("origin_m", "direction", "eyes_visible")
    truth = {name: np.array([getattr(each, name) for each in truths]) for name in names}
    session = Session(subject=str(person.seed), screen=sitting.screen, samples=samples, truth=truth)
    return session_frames(session, [layout]).without_landmarks()


def _chosen_rows(shots: list[Shot], random: Random) -> list[int]:
    grid = {shot.target_index: row for row, shot in enumerate(shots) if shot.phase == "grid"}
    odds = np.array([_QUERY_ODDS[shot.phase] for shot in shots])
    return [*grid.values(), *sorted(random.choice(len(shots), _QUERIES, replace=False, p=odds / odds.sum()).tolist())]


def render_eye_packs(folder: Path, people: range, layout: PatchLayout, *, head: Path | None = None) -> Iterator[Path]:
    """Gives each pack once it is there. Those that exist are kept."""
    for start in range(0, len(people), PEOPLE_PER_PACK):
        group = people[start : start + PEOPLE_PER_PACK]
        path = folder / f"eyes-{group[0]:05d}-{group[-1]:05d}{PACK_SUFFIX}"
        if not path.exists():
            save_pack(join([eye_frames(index, layout, head=head) for index in group]), path, small=False)
        yield path
