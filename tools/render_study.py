"""Render the bundled example study: three people's videos and logs, two stimuli, and the areas on them.

    python tools/render_study.py [--head FOLDER] [--out FOLDER]

Needs the head model (`emc-gaze-train get-head`).
"""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import av
import typer
from PIL import Image, ImageDraw

from emc_gaze.calibration.routines.patterns import grid
from emc_gaze.geometry.screen import Point, Screen
from emc_gaze_training.simulator import Look, Seat, Sensor, make_person, make_scene, perform, render

FOLDER = Path(__file__).resolve().parents[1] / "emc_gaze/assets/example"
RATE_HZ = 24
SCREEN = Screen(width_m=0.34)
DOT_S, TRIAL_S, PAUSE_S = 0.9, 4.0, 0.5
VALIDATION = [(0.25, 0.3), (0.75, 0.7), (0.75, 0.3), (0.25, 0.7)]
TARGETS = """\
targets:
- {name: round robot, screen_rect: [0.08, 0.12, 0.40, 0.92], trials: [two robots]}
- {name: square robot, screen_rect: [0.60, 0.12, 0.92, 0.92], trials: [two robots]}
- {name: robot, screen_rect: [0.36, 0.04, 0.64, 0.52], trials: [handover]}
- {name: cup, screen_rect: [0.06, 0.58, 0.30, 0.94], trials: [handover]}
- {name: cone, screen_polygon: [[0.82, 0.50], [0.97, 0.94], [0.67, 0.94]], trials: [handover]}
"""
# Places that draw the eye.
ROUND, ROUND_CHEST, SQUARE, SQUARE_CHEST = (0.24, 0.33), (0.24, 0.68), (0.76, 0.33), (0.76, 0.68)
ROBOT, CUP, CONE = (0.5, 0.22), (0.18, 0.76), (0.82, 0.8)
AWAY = (2.6, 0.3)  # toward somebody beside the screen


@dataclass(frozen=True)
class Sitter:
    name: str
    skin_tone: str
    glasses: bool
    light: str
    distance_m: float
    log_ahead_s: float  # how much later the log's clock reads than the video's
    paths: dict[str, list[tuple[Point, float]]]  # by trial: each place, and its share of the time


SITTERS = [
    Sitter(
        "p01", "light", False, "even", 0.48, 0.0,
        {
            "two robots": [(ROUND, 3), (SQUARE, 2), (ROUND, 3), (ROUND_CHEST, 2)],
            "handover": [(ROBOT, 3), (CUP, 3), (ROBOT, 2), (CONE, 2)],
        },
    ),
    Sitter(
        "p02", "dark", False, "side", 0.52, 0.3,
        {
            "two robots": [(SQUARE, 2), (SQUARE_CHEST, 2), (ROUND, 4), (ROUND_CHEST, 2)],
            "handover": [(ROBOT, 2), (CONE, 2), (CUP, 4), (ROBOT, 2)],
        },
    ),
    Sitter(
        "p03", "medium", True, "overhead", 0.56, -0.15,
        {
            "two robots": [(ROUND, 3), (AWAY, 5), (SQUARE, 2)],
            "handover": [(CUP, 3), (ROBOT, 4), (CUP, 3)],
        },
    ),
]  # fmt: skip


def script(sitter: Sitter) -> Iterator[tuple[list[Look], tuple[object, ...] | None]]:
    """Each step's looks, and its row of the log without the times."""

    def look(point: Point, duration_s: float) -> Look:
        turn_deg = (-62.0 if point == AWAY else 0.0, 0.0, 0.0)
        return Look(SCREEN.plane.position_m(point), duration_s, turn_deg=turn_deg)

    pause = [look((0.5, 0.5), PAUSE_S)], None
    yield pause
    for kind, points in (("calibration", grid(9)), ("validation", VALIDATION)):
        for x, y in points:
            yield [look((x, y), DOT_S)], (kind, "", round(x, 4), round(y, 4), "")
    for trial, path in sitter.paths.items():
        yield pause
        total = sum(share for _, share in path)
        looks = [look(point, TRIAL_S * share / total) for point, share in path]
        yield looks, ("trial", trial, "", "", f"stimuli/{trial.replace(' ', '_')}.png")
    yield pause


def write_log(path: Path, sitter: Sitter) -> None:
    with path.open("w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["start_s", "end_s", "kind", "name", "x", "y", "stimulus"])
        end_s = sitter.log_ahead_s
        for looks, row in script(sitter):
            start_s, end_s = end_s, end_s + sum(look.duration_s for look in looks)
            if row:
                table.writerow([round(start_s, 3), round(end_s, 3), *row])


def write_video(path: Path, sitter: Sitter, head: Path | None) -> None:
    seed = f"study-{sitter.name}"  # No plan has such a seed, so no training has seen these people.
    person = make_person(seed, head=head, skin_tone=sitter.skin_tone, glasses=sitter.glasses, plain=True)
    scene = replace(make_scene(seed, screen=SCREEN, light=sitter.light), sensor=Sensor(blur_px=0.55, noise_levels=1.2))
    seat = Seat(origin_m=(0.0, 0.0, sitter.distance_m), head_deg=(0.0, -4.0, 0.0), follow=(0.08, 0.05))
    moments = perform([look for looks, _ in script(sitter) for look in looks], seat, seed=seed, rate_hz=RATE_HZ)
    with av.open(str(path), "w", options={"movflags": "+faststart"}) as container:
        stream = container.add_stream("libx264", RATE_HZ, {"crf": "24", "g": "240"})
        stream.width, stream.height = scene.intrinsics.width_px, scene.intrinsics.height_px
        for index, moment in enumerate(moments):
            rgb = render(scene, [(person, moment.pose)], index=index).rgb
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, "rgb24")))
        container.mux(stream.encode())


def _robot(draw: ImageDraw.ImageDraw, x: int, top: int, colour: str, corner: int) -> None:
    draw.line([x, top - 50, x, top], "#5b6472", 10)
    draw.ellipse([x - 18, top - 80, x + 18, top - 44], colour)
    draw.rounded_rectangle([x - 230, top + 330, x + 230, top + 400], 35, "#8d96a5")
    draw.rectangle([x - 30, top + 240, x + 30, top + 310], "#5b6472")
    draw.rounded_rectangle([x - 160, top + 290, x + 160, top + 700], corner, colour)
    draw.rounded_rectangle([x - 60, top + 440, x + 60, top + 560], corner, "white")
    draw.rounded_rectangle([x - 170, top, x + 170, top + 260], corner, colour)
    draw.rounded_rectangle([x - 130, top + 40, x + 130, top + 215], corner, "#222a38")
    for eye in (x - 58, x + 58):
        draw.rounded_rectangle([eye - 26, top + 85, eye + 26, top + 137], min(corner, 26), "white")
    draw.rounded_rectangle([x - 40, top + 168, x + 40, top + 180], 6, "white")


def write_stimuli(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    pictures = {name: Image.new("RGB", (1920, 1080), "#eef0f3") for name in ("two_robots", "handover")}
    pair, table = map(ImageDraw.Draw, pictures.values())
    _robot(pair, 461, 235, "#5f9ea8", 130)
    _robot(pair, 1459, 235, "#7f86b8", 8)
    _robot(table, 960, 140, "#5f9ea8", 130)
    table.rectangle([0, 600, 1920, 1080], "#d9cbb6")
    table.ellipse([390, 750, 520, 890], outline="#6d8fc4", width=26)
    table.rounded_rectangle([230, 700, 440, 950], 30, "#6d8fc4")
    table.polygon([(1574, 660), (1720, 960), (1428, 960)], "#79a878")
    for name, picture in pictures.items():
        picture.resize((960, 540), Image.Resampling.LANCZOS).quantize(64).save(folder / f"{name}.png", optimize=True)


def main(
    head: Annotated[Path | None, typer.Option(help="Folder with ict_light.npz, in place of the cache.")] = None,
    out: Annotated[Path, typer.Option(help="Where to write.")] = FOLDER,
) -> None:
    """Render the example study."""
    write_stimuli(out / "stimuli")
    (out / "targets.yaml").write_text(TARGETS)
    for sitter in SITTERS:
        write_log(out / f"{sitter.name}.events.csv", sitter)
        write_video(out / f"{sitter.name}.mp4", sitter, head)


if __name__ == "__main__":
    typer.run(main)
