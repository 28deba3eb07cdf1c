"""Write the head template: the mean of rendered people's rigid landmarks, in their true head frames.

Usage: python -m tools.fit_head_template SESSION_FOLDER. The networks see landmarks through it, so retrain afterwards.
"""

import json
from pathlib import Path

import numpy as np
import typer

from emc_gaze.geometry import head
from emc_gaze.geometry.camera import Intrinsics
from emc_gaze.storage.session import load_session
from emc_gaze_training.data.frames import session_paths


def main(sessions: Path) -> None:
    shapes_m, rotations, centroids_m = [], [], []
    for session in map(load_session, session_paths([sessions])):
        camera = Intrinsics.from_fov(*session.traits["image_px"], fov_deg=session.traits["fov_deg"])  # type: ignore[misc]
        for row in np.flatnonzero(session.truth["eyes_visible"]):
            optical_from_view, points = head.rigid_in_view(session.samples[row].face.landmarks_px, camera)
            origin_m = session.truth["origin_m"][row] @ optical_from_view
            view_from_head = optical_from_view.T @ session.truth["head_rotation"][row]
            rigid_m = points * origin_m[2]
            shapes_m.append((rigid_m - rigid_m.mean(axis=0)) @ view_from_head)
            rotations.append(view_from_head[:2])
            centroids_m.append(rigid_m.mean(axis=0)[:2] - origin_m[:2])
    # The mesh's depth has no zero, but the centroid's swing as heads turn shows how far it lies from the eyes.
    centroid_m = np.linalg.lstsq(np.concatenate(rotations), np.concatenate(centroids_m), rcond=None)[0]
    template_m = np.mean(shapes_m, axis=0) + centroid_m
    path = Path(head.__file__).with_name("head_template.json")
    path.write_text(json.dumps({"rigid_m": template_m.round(5).tolist()}) + "\n")


if __name__ == "__main__":
    typer.run(main)
