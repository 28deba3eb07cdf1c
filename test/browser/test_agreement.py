"""The maths that exists in two languages. Python makes the vectors as the test runs, from the shipped models."""

import base64
import itertools
import re
from dataclasses import asdict, replace

import cv2
import numpy as np
import pytest
from looks import face_of, looks, stranger

from emc_gaze import CalibrationError, Screen, Target, Tracker
from emc_gaze.calibration.clicks import Clicks
from emc_gaze.calibration.profiles.profile import fit_as_labelled, fit_profile
from emc_gaze.calibration.ray import gaze_from_features
from emc_gaze.calibration.routines import plans as routines
from emc_gaze.calibration.routines.plans import Task
from emc_gaze.calibration.routines.report import calibration_report, validation_report
from emc_gaze.calibration.runner import Take
from emc_gaze.estimation.model import Model
from emc_gaze.estimation.stills import read_still
from emc_gaze.eyes import EyeState
from emc_gaze.faces.face import cut_eye_region
from emc_gaze.gaze import Reason
from emc_gaze.geometry.camera import DEFAULT_FOV_DEG
from emc_gaze.geometry.mesh import EYE_CENTERS
from emc_gaze.storage.samples import Sample
from tools.web.build import MODELS
from tools.web.constants import step_data

SCREEN_WIDTHS = 0.001
STEP_S = 1 / 30
ASTRAY = 1  # the step at which the person looks elsewhere
SCREENS = [{"width_px": 1920, "height_px": 1080}]
SCREENS += [{"width_px": 1600, "height_px": 1000, "width_m": 0.33, "center_m": (0.01, 0.11, -0.01)}]


def for_browser(face, rgb):
    eyes = cut_eye_region(rgb, face.landmarks_px)  # The rows below it only cost time.
    png = cv2.imencode(".png", rgb[: eyes.top_px + len(eyes.rgb), :, ::-1])[1]
    encoded = {"png": base64.b64encode(png).decode(), "landmarks": face.landmarks_px.ravel().tolist()}
    return encoded | {"imagePx": [640, 480], "fovDeg": DEFAULT_FOV_DEG}


class Vectors:
    """Faces, and the routines and clicks that they took part in. All refer to a face by its row."""

    def __init__(self):
        self._tracker, self._rows, self.faces, self.frames = Tracker(), {}, [], []
        table = looks()
        self.takes = [self._take(step) for step in routines.calibration("pursuit", head_motion=True)]
        self.checks = [self._take(step) for step in routines.validation(routines.VALIDATION_POINTS)]
        self.touch_up = [self._take(replace(routines.touch_up((0.5, 0.5))[0], point=(0.55, 0.5)), (0.5, 0.5))]
        # The screen has slipped one way, then far the other. One click in seven is aimless, and some repeat a place.
        places = itertools.cycle(table.points[[table.at(step.point) for step, _ in self.takes + self.checks]][::-1])
        shifts = [(0.06, 0.03)] * 21 + [(-0.4, 0.1)] * 7
        self.clicks = [
            {"row": self._row(table.at(place)), "point": (place + shift + 0.35 * (number % 7 == 3)).tolist()}
            for number, (shift, place) in enumerate(zip(shifts, places, strict=False))
        ]
        self.points = [table.points[row].tolist() if row in table.still else (9, 9) for row, *_ in self._rows]
        self.closed_row = self._row(table.closed)
        # Size and roll decide how the patches are sampled; the last two have eyes too small, and at the image's edge.
        for zoom, roll_deg, shift_px in [(1.6, 20, 0), (2.6, -8, 0), (0.6, -25, 90), (0.2, 0, 0), (1, 0, 250)]:
            self._row(table.at((0.3, 0.6)), zoom, roll_deg, shift_px)

    def _take(self, step, looking_at=None):
        table = looks()
        if step.task is Task.FOLLOW:
            points = [step.point_at(progress) for progress in (0.35, 0.65)]
            looked = [(table.at(point), point, 1000 * (step.index + 1) + n) for n, point in enumerate(points)]
        elif step.task is Task.MOVE_HEAD:
            looked = [(frame, step.point, step.index) for frame in table.moving[::3]]
        else:
            x, y = looking_at or ((0.3, 0.7) if (step.phase, step.index) == ("grid", ASTRAY) else step.point)
            looked = [(table.at((x + offset, y)), step.point, step.index) for offset in (0, 0.05)]
        samples = [{"row": self._row(frame), "point": at, "index": n, "phase": step.phase} for frame, at, n in looked]
        return step, samples

    def _row(self, frame, zoom=1.0, roll_deg=0, shift_px=0):
        key = (frame, zoom, roll_deg, shift_px)
        if key not in self._rows:
            self._rows[key] = len(self.faces)
            rgb = looks().images[frame]
            (face,) = self._tracker.observe(rgb)
            moved = cv2.getRotationMatrix2D((320, 240), roll_deg, zoom) + np.array([[0, 0, shift_px], [0, 0, 0]])
            rgb, points_px = cv2.warpAffine(rgb, moved, (640, 480)), face.landmarks_px
            points_px = np.c_[points_px[:, :2] @ moved[:, :2].T + moved[:, 2], zoom * points_px[:, 2]].astype(
                np.float32
            )
            self.faces.append(replace(face, landmarks_px=points_px, eye_region=cut_eye_region(rgb, points_px)))
            self.frames.append(for_browser(self.faces[-1], rgb))
        return self._rows[key]

    def for_browser(self, model):
        takes = {"takes": self.takes, "checks": self.checks, "touchUp": self.touch_up}
        data = {name: [{"step": step_data(step), "samples": s} for step, s in each] for name, each in takes.items()}
        return data | {
            "model": model,
            "frames": self.frames,
            "clicks": self.clicks,
            "screens": SCREENS,
        }

    def in_python(self, model, screen):
        seen = [read_still(model, replace(face, face_id=0, stamp_s=0.0)) for face in self.faces]

        def frame(row, point, index, phase):
            return Sample(face=self.faces[row], target=Target(point=point), target_index=index, phase=phase), seen[row]

        def gazes(profile):
            return [gaze_from_features(features, screen, profile) for features in seen]

        takes, checks, touch_up = (
            [Take(step, [frame(**sample) for sample in samples]) for step, samples in each]
            for each in (self.takes, self.checks, self.touch_up)
        )
        samples = [sample for take in takes for sample, _ in take.frames]
        profile = fit_profile(model, screen, samples)
        learner = Clicks(profile)
        return {
            "suspects": [fit.index for fit in profile.targets if fit.suspect],
            "accepted": [learner.add(tuple(click["point"]), [seen[click["row"]]]) for click in self.clicks],
            "reports": [asdict(calibration_report(profile, takes)), asdict(validation_report(profile, checks))],
            "gazes": {
                "uncalibrated": gazes(None),
                "calibrated": gazes(profile),
                "without pixels": gazes(fit_profile(model, screen, [sample.without_pixels() for sample in samples])),
                "touched up": gazes(fit_profile(model, screen, samples + [sample for sample, _ in touch_up[0].frames])),
                "after clicks": gazes(learner.profile()),
            },
        }


@pytest.fixture(scope="module")
def vectors(built):
    return Vectors()


def assert_same(ours, theirs):
    """Each has every field of the other, but for the path of a recording, which the browser does not make."""
    if isinstance(ours, dict):
        assert ours.keys() == theirs.keys() - {"path"}
        for name, value in ours.items():
            assert_same(value, theirs[name])
    elif isinstance(ours, list):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    else:
        assert ours == pytest.approx(theirs, abs=0.01)


def assert_same_gazes(ours, theirs, screen, stage):
    worst = 0.0
    for number, (own, gaze) in enumerate(zip(ours, theirs, strict=True)):
        fields = {re.sub("[A-Z]", lambda letter: f"_{letter[0].lower()}", name): value for name, value in own.items()}
        fields["origin"] = fields.pop("origin_m")
        expected = asdict(gaze) | {"valid": gaze.valid, "reason": gaze.reason.name}
        assert fields.keys() == expected.keys()
        offset = np.subtract(fields.pop("point"), expected.pop("point"))
        assert fields == {name: pytest.approx(value, abs=5e-4) for name, value in expected.items()}, (stage, number)
        worst = max(worst, np.linalg.norm(offset * (1, screen.height_px / screen.width_px)))
    print(f"{stage}: {len(ours)} faces, at most {100 * worst:.5f}% of the width")
    assert worst < SCREEN_WIDTHS, stage


@pytest.mark.parametrize("name", MODELS)
def test_browser_and_python_agree_to_a_thousandth_of_the_screen(name, vectors, open_tab):
    answers = open_tab("blank.html").run("agreement.js", vectors.for_browser(name))
    for described, ours in zip(SCREENS, answers, strict=True):
        screen = Screen(**described)
        theirs = vectors.in_python(Model(name), screen)
        # The vectors reach the branches that matter.
        assert ASTRAY in theirs["suspects"]
        assert {True, False} == set(theirs["accepted"])
        assert {"OK", "BLINK", "EYES_TOO_SMALL"} <= {gaze.reason.name for gaze in theirs["gazes"]["calibrated"]}

        assert sorted(ours.pop("suspects")) == theirs["suspects"]
        for stage, gazes in ours.pop("gazes").items():
            assert_same_gazes(gazes, theirs["gazes"][stage], screen, f"{name}, {stage}")
        del theirs["gazes"], theirs["suspects"]
        assert_same(ours, theirs)


def eventful_video(*, with_pixels):
    """Pictures of a look, a blink, a wink, a covered eye, darkness, an absence and long closed eyes."""
    table = looks()
    middle, right, low = (table.images[table.at(point)] for point in [(0.5, 0.5), (0.9, 0.5), (0.5, 0.95)])
    shut = table.images[table.closed]
    face = face_of(table.at((0.5, 0.5)))

    def with_eye(eye, instead, rgb):
        centre_px = (EYE_CENTERS @ face.landmarks_px)[eye, :2].astype(int).tolist()
        radii_px = int(0.25 * face.eye_span_px), int(0.18 * face.eye_span_px)
        mask = cv2.ellipse(np.zeros(rgb.shape[:2], np.float32), centre_px, radii_px, 0, 0, 360, 1, -1)
        mask = cv2.GaussianBlur(mask, (0, 0), 2)[..., None]
        return (mask * instead + (1 - mask) * rgb).astype(np.uint8)

    scenes = [(middle, 5), (right, 4), (low, 4), (middle, 5), (low, 1), (shut, 3), (middle, 8)]
    scenes += [(with_eye(0, shut, middle), 5), (with_eye(0, shut, right), 4), (middle, 6)]
    scenes += [(with_eye(1, 15, middle), 10), (middle, 6)]
    scenes += [(middle // 40, 2), (middle, 4)] * with_pixels
    scenes += [(0 * middle, 1), (middle, 4), (shut, 18), (right, 6)]
    scenes += [(stranger().images[stranger().at((0.5, 0.5))], 3), (right, 3)] * with_pixels
    return [rgb for rgb, count in scenes for _ in range(count)]


@pytest.mark.parametrize("name", MODELS)
def test_browser_and_tracker_agree_through_a_blink_a_wink_a_covered_eye_and_closed_eyes(name, open_tab):
    table, screen, calibrated_from = looks(), Screen(**SCREENS[0]), 9
    tracker = Tracker(screen, name, mesh_period=1)  # The browser is given these landmarks.
    points = [step.point for step in routines.calibration("grid5")]
    dots = [(*tracker.observe(rgb := table.images[table.at(point)]), rgb, point) for point in points]
    steps, step, video = [], tracker.pipeline.step, []
    tracker.pipeline.step = lambda faces: steps.append(step(faces)) or steps[-1]
    for number, rgb in enumerate(eventful_video(with_pixels=tracker.model.reads_pixels)):
        if number == calibrated_from:
            tracker.use_profile(tracker.calibrate((face, point) for face, _, point in dots))
        tracker.process(rgb, number * STEP_S)
        video.append({"stampS": number * STEP_S, "frame": for_browser(*tracker.faces, rgb) if tracker.faces else None})
    data = {"model": name, "screen": SCREENS[0], "video": video, "calibratedFrom": calibrated_from}
    data["dots"] = [{"frame": for_browser(face, rgb), "point": point} for face, rgb, point in dots]
    ours = open_tab("blank.html").run("sequence.js", data)

    assert [each is not None for each in ours] == [bool(step.faces) for step in steps]
    ours, steps = [each for each in ours if each], [step for step in steps if step.faces]
    eyes = [step.features[0].eyes for step in steps]
    # The video reaches the branches that matter.
    assert {Reason.OK, Reason.BLINK, Reason.EYES_HIDDEN, Reason.EYES_CLOSED} <= {step.raw[0].reason for step in steps}
    assert (EyeState.SHUT, EyeState.OPEN) in eyes
    assert (EyeState.OPEN, EyeState.UNSEEN) in eyes or not tracker.model.reads_pixels

    if tracker.model.reads_pixels:
        assert [step.raw[0].calibrated for step in steps[-7:]] == [True, False, False, False, True, True, True]
        assert min(step.faces[0].signature @ each["signature"] for each, step in zip(ours, steps, strict=True)) > 0.995
    assert [each["blinking"] for each in ours] == [step.faces[0].blinking for step in steps]
    assert [each["eyes"] for each in ours] == [[state.name for state in pair] for pair in eyes]
    assert_same_gazes([each["raw"] for each in ours], [step.raw[0] for step in steps], screen, f"{name}, raw")
    assert_same_gazes([each["smoothed"] for each in ours], [step.gazes[0] for step in steps], screen, name)


def mislabelled(vectors):
    """Lists of samples, right and wrong, that between them reach each reason to refuse."""
    dots = [samples[0] for step, samples in vectors.checks]
    every = [sample for _, samples in vectors.takes for sample in samples]
    raster = sorted(dots, key=lambda sample: sample["point"])

    def seen_at(samples, rows):
        return [sample | {"row": samples[row]["row"]} for sample, row in zip(samples, rows, strict=True)]

    def mirrored(samples):
        return [sample | {"point": (1 - sample["point"][0], sample["point"][1])} for sample in samples]

    random = np.random.default_rng(0)
    return {
        "right": dots,
        "right, with a glance away": seen_at(dots, [0, 1, 6, 3, 4, 5, 6, 7]),
        "right, pursuit": every,
        "right, two": [dots[2], dots[6]],
        "right, one": dots[:1],
        "late": seen_at(dots, [0, *range(7)]),
        "late, left to right": seen_at(raster, [0, *range(7)]),
        "early": seen_at(dots, [*range(1, 8), 7]),
        "photograph": seen_at(dots, [3] * 8),
        "photograph, two": seen_at([dots[1], dots[4]], [0, 0]),
        "mirrored": mirrored(dots),
        "mirrored, two": mirrored([dots[2], dots[6]]),
        "mirrored, pursuit": mirrored(every),
    } | {f"shuffled {number}": seen_at(dots, random.permutation(8)) for number in range(8)}


@pytest.mark.parametrize("name", MODELS)
def test_browser_and_python_refuse_the_same_labels_and_give_them_the_same_error(name, vectors, open_tab):
    cases, model = mislabelled(vectors), Model(name)
    screens = [*SCREENS, {"width_px": 1920, "height_px": 1080, "width_m": 0.6}]  # the last is far too large
    data = {"model": name, "frames": vectors.frames, "cases": cases, "screens": screens}
    for described, answers in zip(screens, open_tab("blank.html").run("following.js", data), strict=True):
        for case, rows in cases.items():
            samples = [
                Sample(face=vectors.faces[each["row"]], target=Target(point=each["point"]), target_index=each["index"])
                for each in rows
            ]
            try:
                refused = not fit_profile(model, Screen(**described), samples)
            except CalibrationError:
                refused = True
            if not case.startswith("shuffled"):
                assert refused != case.startswith("right"), case
            profile = fit_as_labelled(model, Screen(**described), samples)
            point = gaze_from_features(read_still(model, vectors.faces[0]), profile.screen, profile).point
            assert answers[case] == {
                "refused": refused,
                "errorDeg": pytest.approx(profile.error_deg, abs=0.01),
                "point": pytest.approx(list(point), abs=SCREEN_WIDTHS),
            }, case


def test_routines_mend_bad_targets_and_name_what_went_wrong(vectors, open_tab):
    data = {"frames": vectors.frames, "points": vectors.points, "closedRow": vectors.closed_row}
    ends = open_tab("blank.html").run("routines.js", data)

    def bad(name):
        return {target["index"]: target["problem"] for target in ends[name]["targets"] if target["problem"]}

    assert bad("astray") == {1: "The eyes seem to have been elsewhere, so the fit ignores this target."}
    assert bad("shut once") == {3: "The eyes are closed."}
    for name, kind in (("redone", "calibration"), ("shut once, redone", "validation")):
        assert (ends[name]["kind"], ends[name]["steps"], bad(name)) == (kind, 1, {})
        assert ends[name]["accuracy_deg"] < 4
    assert ends["redone"]["samples"] == 5 * 5 + 4 * 8
    assert "1 of 8 targets were measured again" in ends["shut once, redone"]["notes"][0]
    assert ends["touched up"]["kind"] == "touch_up"
    assert "hardly moved" in ends["head still"]["notes"][0]
    assert (ends["slow"]["samples"], bad("slow")) == (25, {})
    failures = {
        "validate first": "no calibration in use",
        "other screen": "made on 1920×1080",
        "staring": "did not follow",
        "asleep": "Too many targets were missed. The eyes are closed.",
        "gone": "face was not seen",
        "frozen": "stopped sending frames",
    }
    for name, words in failures.items():
        assert words in ends[name]
