"""`emc-gaze-train render-bag`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import track

from emc_gaze.calibration.routines.patterns import grid
from emc_gaze.calibration.routines.plans import VALIDATION_POINTS
from emc_gaze.gaze import Gaze, Reason

_GRID_LOOK_S, _VALIDATION_LOOK_S = 0.9, 1.1
_TURN_DEG, _SHIFT_M = (4.0, 3.0, 1.5), 0.008


def render_bag(
    out: Annotated[Path, typer.Argument(help="The bag's folder, which must be new.")],
    plan: Annotated[str, typer.Option(help="Whose people, as for `render`.")] = "validation",
    person: Annotated[int, typer.Option(help="The person's number.", min=0)] = 0,
    content: Annotated[str, typer.Option(help="jpeg, raw, faces, or landmarks: faces with no pixels.")] = "jpeg",
    storage: Annotated[str, typer.Option(help="mcap or sqlite3.")] = "mcap",
    rate_hz: Annotated[float, typer.Option(help="Frames a second.", min=5, max=120)] = 30.0,
    head: Annotated[Path | None, typer.Option(help="Folder with ict_light.npz, in place of the cache.")] = None,
) -> None:
    """Render a bag with ground truth: nine calibration targets, then eight others while the head moves."""
    from emc_gaze_training.bags import Exposure, Script, write_footage
    from emc_gaze_training.simulator import Look, perform, render
    from emc_gaze_training.simulator.plans import plan_sitting

    sitting = plan_sitting(plan, person, head=head)
    plane, random = sitting.screen.plane, sitting.random
    script = Script(
        screen=sitting.screen, camera=sitting.scene.intrinsics, calibration=grid(9), validation=[*VALIDATION_POINTS]
    )
    looks = [Look(plane.position_m(point), _GRID_LOOK_S) for point in script.calibration]
    for point in script.validation:
        turn_deg, shift_m = tuple(random.normal(0, _TURN_DEG)), tuple(random.normal(0, _SHIFT_M, 3))
        looks.append(Look(plane.position_m(point), _VALIDATION_LOOK_S, turn_deg=turn_deg, shift_m=shift_m))
    moments = perform(looks, sitting.seat, seed=f"{plan} {person} bag", rate_hz=rate_hz)

    def footage() -> Iterator[Exposure]:
        for number, moment in enumerate(track(moments, "Rendering", console=Console(stderr=True))):
            frame = render(sitting.scene, [(sitting.person, moment.pose)], index=number)
            truth = frame.truths[0]
            gaze = Gaze(
                face_id=0,
                stamp_s=moment.stamp_s,
                reason=Reason.OK if truth.eyes_visible else Reason.EYES_HIDDEN,
                calibrated=False,
                point=plane.intersect(truth.origin_m, truth.direction),
                origin=truth.origin_m,
                direction=truth.direction,
                head_direction=-truth.head_rotation[:, 2],
                radius_rad=0.0,
            )
            yield Exposure(rgb=frame.rgb, truth=gaze, look=moment.look_index)

    write_footage(out, script, footage(), content=content, storage=storage)
    typer.echo(f"{out} holds {len(moments)} frames. Try `emc-gaze evaluate` on it.")
