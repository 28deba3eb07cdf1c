"""Render the clips and the picture that the repository holds, each clip with its truth.

    python tools/render_clips.py [--head FOLDER] [--root FOLDER]

Needs the head model (`emc-gaze-train get-head`) and an `ffmpeg` with libx264 on the PATH.
"""

import json
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import cv2
import numpy as np
import typer

from emc_gaze.calibration.routines.patterns import grid
from emc_gaze.geometry.screen import Point, Screen
from emc_gaze_training.simulator import (
    Look,
    Person,
    Pose,
    Scene,
    Seat,
    Sensor,
    make_person,
    make_scene,
    perform,
    render,
)
from emc_gaze_training.simulator.plans import plan_sitting

REPOSITORY = Path(__file__).resolve().parents[1]
RATE_HZ = 30
# No plan has such seeds, so no training has seen these people.
SEED = "clips-13"
STRANGER_SEED = "clips-14"
SCREEN = Screen()
SEAT = Seat(origin_m=(0.0, 0.0, 0.48), head_deg=(0.0, -4.0, 0.0), follow=(0.08, 0.05))
# Point, then the head's yaw, pitch and roll.
QUERIES = [
    ((0.3, 0.3), (0.0, 0.0, 0.0)),
    ((0.75, 0.65), (-7.0, -3.0, 0.0)),
    ((0.2, 0.7), (8.0, -2.0, 3.0)),
    ((0.7, 0.25), (-3.0, 5.0, -3.0)),
    ((0.45, 0.55), (3.0, 0.0, 0.0)),
]
# Evenly spaced from 0 to 1, so 0.1, 0.5 and 0.9 are among them.
LOOK_COLUMNS, LOOK_ROWS = 21, 11

Shots = list[tuple[Pose, dict[str, Any]]]


def demo_shots() -> Shots:
    """The nine calibration targets, then five others while the head moves."""
    points: list[Point] = grid(9) + [point for point, _ in QUERIES]
    script = [Look(SCREEN.plane.position_m(point), 0.8) for point in grid(9)]
    script += [Look(SCREEN.plane.position_m(point), 0.96, turn_deg=turn_deg) for point, turn_deg in QUERIES]
    # People tend to blink as they shift their gaze.
    moments = perform(script, SEAT, seed=SEED, rate_hz=RATE_HZ, blinks_s=[2.42, 7.22])
    return [
        (
            moment.pose,
            {
                "stamp_s": moment.stamp_s,
                "phase": "grid" if moment.look_index < 9 else "moved",
                "target_index": moment.look_index,
                "target": points[moment.look_index],
                "movement": moment.movement,
            },
        )
        for moment in moments
    ]


def table_shots() -> Shots:
    """One frame for each look: a fine grid row by row, the centre while the head moves, and shut eyes."""
    seat, centre = replace(SEAT, follow=(0.0, 0.0)), (0.5, 0.5)
    points = [(x, y) for y in np.linspace(0, 1, LOOK_ROWS) for x in np.linspace(0, 1, LOOK_COLUMNS)]
    shots = [(seat.look(SCREEN.plane.position_m(point)), _label("still", point)) for point in points]
    for angle in np.linspace(0, 2 * np.pi, 12, endpoint=False):
        turn_deg = np.array([14 * np.cos(angle), 10 * np.sin(angle), 3 * np.sin(2 * angle)])
        shift_m = np.array([0.025 * np.cos(angle + 1), -0.012 * np.sin(angle), 0.025 * np.cos(2 * angle)])
        pose = seat.look(SCREEN.plane.position_m(centre), turn_deg=turn_deg, shift_m=shift_m)
        shots.append((pose, _label("moving", centre, turn_deg)))
    return [*shots, (seat.look(SCREEN.plane.position_m(centre), blink=1.0), _label("closed", centre))]


def stranger_shots() -> Shots:
    """One frame for each look of a coarser grid, from the same seat."""
    seat, steps = replace(SEAT, follow=(0.0, 0.0)), np.linspace(0.1, 0.9, 5)
    return [(seat.look(SCREEN.plane.position_m((x, y))), _label("still", (x, y))) for y in steps for x in steps]


def _label(pose: str, point: Point, turn_deg: Any = 0.0) -> dict[str, Any]:
    return {"pose": pose, "target": point, "head_deg": np.add(SEAT.head_deg, turn_deg)}


def write_clip(path: Path, scene: Scene, person: Person, shots: Shots, encoder_options: Sequence[str]) -> None:
    """Write an H.264 file and, beside it, a JSON file with a row for each frame."""
    size = f"{scene.intrinsics.width_px}x{scene.intrinsics.height_px}"
    command = ["ffmpeg", "-y", "-v", "error", "-f", "rawvideo", "-pix_fmt", "rgb24", "-s", size, "-r", str(RATE_HZ)]
    command += ["-i", "-", "-c:v", "libx264", "-pix_fmt", "yuv420p", *encoder_options, "-movflags", "+faststart"]
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels, rows = bytearray(), []
    for index, (pose, label) in enumerate(shots):
        frame = render(scene, [(person, pose)], index=index)
        truth = frame.truths[0]
        pixels += frame.rgb.tobytes()
        row = label | {
            "point": SCREEN.plane.intersect(truth.origin_m, truth.direction),
            "origin_m": truth.origin_m,
            "direction": truth.direction,
            "eyes_visible": truth.eyes_visible,
            "blink": pose.blink,
        }
        rows.append(json.dumps({name: _rounded(value) for name, value in row.items()}))
    subprocess.run([*command, str(path)], input=pixels, check=True)

    screen = replace(SCREEN, width_m=SCREEN.size_m[0], height_m=SCREEN.size_m[1])
    header = {"rate_hz": RATE_HZ, "screen": asdict(screen), "intrinsics": asdict(scene.intrinsics)}
    lines = ",\n".join(rows)
    path.with_suffix(".json").write_text(f'{json.dumps(header)[:-1]}, "frames": [\n{lines}\n]}}\n')


def _rounded(value: Any) -> Any:
    return np.round(value, 5).tolist() if isinstance(value, float | tuple | np.ndarray) else value


def write_contact_sheet(path: Path, head: Path | None) -> None:
    """Write one face each of the first training people."""
    tiles = []
    for index in range(21):
        sitting = plan_sitting("training", index, head=head)
        shot = next(shot for shot in sitting.shots if shot.phase == "moved")
        frame = render(sitting.scene, [(sitting.person, shot.pose)])
        landmarks_px = frame.truths[0].landmarks_px
        scale = 92 / np.ptp(landmarks_px, axis=0).max()
        shift_px = np.array([70, 100]) - scale * landmarks_px.mean(axis=0)
        tiles.append(
            cv2.warpAffine(frame.rgb, np.c_[scale * np.eye(2), shift_px], (140, 170), borderMode=cv2.BORDER_REPLICATE)
        )
    sheet = np.vstack([np.hstack(tiles[start : start + 7]) for start in range(0, len(tiles), 7)])
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), cv2.cvtColor(sheet, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 80])


def main(
    head: Annotated[Path | None, typer.Option(help="Folder with ict_light.npz, in place of the cache.")] = None,
    root: Annotated[Path, typer.Option(help="Where to write.")] = REPOSITORY,
) -> None:
    """Render the demo clip, two people's tables of looks for tests, and the docs' contact sheet."""
    if shutil.which("ffmpeg") is None:
        raise SystemExit("This needs ffmpeg with libx264 on the PATH: OpenCV's own encoder has no quality setting.")
    person = make_person(SEED, head=head, skin_tone="light", lid_shape="creased", glasses=False, plain=True)
    scene = replace(make_scene(SEED, screen=SCREEN, light="even"), sensor=Sensor(blur_px=0.55, noise_levels=1.2))
    write_clip(root / "emc_gaze/assets/demo.mp4", scene, person, demo_shots(), ["-crf", "17", "-g", "60"])
    # A constant quantiser and no B-frames give each look the same quality.
    even_quality = ["-qp", "19", "-bf", "0", "-g", "21"]
    write_clip(root / "test/data/looks.mp4", scene, person, table_shots(), even_quality)
    stranger = make_person(STRANGER_SEED, head=head, skin_tone="light", lid_shape="creased", glasses=False, plain=True)
    write_clip(root / "test/data/stranger.mp4", scene, stranger, stranger_shots(), even_quality)
    write_contact_sheet(root / "docs/images/simulator.jpg", head)


if __name__ == "__main__":
    typer.run(main)
