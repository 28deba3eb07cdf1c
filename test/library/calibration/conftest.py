"""A rendered person at a desk, on a simulated clock. Each frame goes through MediaPipe once."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
from looks import looks

from emc_gaze import Tracker
from emc_gaze.calibration.calibrator import Calibrator
from emc_gaze.calibration.conductor import Conductor
from emc_gaze.calibration.ray import gaze_from_features
from emc_gaze.calibration.routines.job import Request
from emc_gaze.estimation.stills import read_still

FRAME_S = 1 / 30
# A camera that turns pans (pixels) and rolls (degrees) its image. One that slides along the screen's edge (in screen
# sizes) sees a look at one point of the screen as it used to see a look at another.
BUMPS = {None: ((0, 0), 0, (0, 0)), "slide": ((30, -20), 0, (0.1, 0.1)), "roll": ((-40, 20), 10, (0, 0))}


@cache
def tracker():
    return Tracker(screen=looks().screen)


@cache
def observed(row, bump):
    pan_px, roll_deg, _ = BUMPS[bump]
    rgb = looks().images[row]
    warp = cv2.getRotationMatrix2D((320, 240), roll_deg, 1) + np.column_stack([np.zeros((2, 2)), pan_px])
    face = tracker().observe(cv2.warpAffine(rgb, warp, (640, 480), borderMode=cv2.BORDER_REPLICATE))[0]
    return face, read_still(tracker().model, face)


class Desk:
    def __init__(self, folder, **settings):
        folders = {"profile_dir": str(folder / "profiles"), "session_dir": str(folder / "sessions")}
        self.calibrator = Calibrator(tracker().model, looks().screen, tracker().settings.changed(**folders | settings))
        self.conductor = Conductor(self.calibrator)
        self.looks, self.bump, self.now_s = looks(), None, 1000.0

    @property
    def profile(self):
        calibration = self.calibrator.owners.meant()
        return calibration and calibration.profile

    def slid(self, point):
        return np.add(point, BUMPS[self.bump][2])

    def attentive(self, cue):
        return self.looks.following(cue.task, self.slid(cue.point), round(self.now_s / FRAME_S))

    def face(self, row, **changes):
        face = observed(row, self.bump)[0]
        stamped = replace(face, **{"stamp_s": self.now_s} | changes)
        vars(stamped).update(head=face.head, signature=face.signature)  # the same picture
        return stamped

    def show(self, row):
        """One frame of that row, or of an empty room."""
        self.now_s += FRAME_S
        self.conductor.feed([] if row is None else [self.face(row)], self.now_s)

    def start(self, routine="grid9", **options):
        return self.conductor.start(Request(routine=routine, **options), self.now_s)

    def run(self, routine="grid9", person=None, **options):
        """The report; a routine that fails raises. `person` gives the row that they show for a cue."""
        job = self.start(routine, **options)
        while not job.done:
            self.show((person or self.attentive)(job.runner.cue(self.now_s)))
        return job.outcome()

    def click(self, point, looking_at=None):
        for _ in range(3):
            self.show(self.looks.at(self.slid(looking_at or point)))
        return self.conductor.click(point, self.now_s)

    def error_cm(self, rows=None, profile=None):
        """The mean over 25 points of the screen that no grid has."""
        rows = rows or [self.looks.at((x, y)) for x in (0.05, 0.25, 0.45, 0.75, 0.95) for y in (0, 0.3, 0.4, 0.7, 1)]
        screen, profile = self.looks.screen, profile or self.profile
        points = [gaze_from_features(observed(row, self.bump)[1], screen, profile).point for row in rows]
        return 100 * np.linalg.norm((self.slid(points) - self.looks.points[rows]) * screen.size_m, axis=1).mean()


@pytest.fixture
def make_desk(tmp_path):
    return lambda **settings: Desk(tmp_path, **settings)


@pytest.fixture
def desk(make_desk):
    return make_desk()


@pytest.fixture(scope="session")
def nine_point_profile(tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("desk"))
    desk.run()
    return desk.profile


@pytest.fixture
def calibrated(desk, nine_point_profile):
    desk.calibrator.owners.give(nine_point_profile, 0)
    return desk


@pytest.fixture
def meshed(calibrated):
    return read_still(calibrated.calibrator.model, calibrated.face(calibrated.looks.at((0.5, 0.5))))
