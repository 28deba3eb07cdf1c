"""Gaze on a screen whose pose changes from frame to frame, as when the camera is on a head that turns."""

from dataclasses import replace

from emc_gaze.calibration.calibrator import Calibrator
from emc_gaze.estimation.features import Features
from emc_gaze.gaze import Gaze
from emc_gaze.geometry.transform import Transform


def apply_at(calibrator: Calibrator, frame: list[Features], optical_from_screen: Transform | None) -> list[Gaze]:
    """As `Calibrator.apply`, with the screen's centre at this pose. Where that is unknown, there is no point."""
    if optical_from_screen is None:
        return [replace(gaze, point=None) for gaze in calibrator.apply(frame)]
    calibrator.screen = replace(
        calibrator.screen,
        center_m=optical_from_screen.position_m,
        orientation_xyzw=optical_from_screen.orientation_xyzw,
    )
    gazes = calibrator.apply(frame)
    for row, gaze in enumerate(gazes):
        if profile := calibrator.owners.profile(gaze.face_id):
            # The plane that calibration found keeps its corrections, and moves as the screen has since.
            plane = (optical_from_screen @ Transform.of_screen(profile.screen).inverse).plane(profile.plane)
            gazes[row] = replace(gaze, point=plane.intersect(gaze.origin, gaze.direction))
    return gazes
