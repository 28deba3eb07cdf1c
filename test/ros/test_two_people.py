"""Two rendered people in front of the running nodes."""

import numpy as np
import pytest
from looks import looks, stranger, together
from rclpy.action import ActionClient
from visitor import SETTINGS, Visitor

from emc_gaze import CalibrationError, Tracker
from emc_gaze.calibration.routines.patterns import grid
from emc_gaze.storage.profile import read_profile
from emc_gaze.storage.session import load_session
from emc_gaze.web.commands import call
from emc_gaze.web.feed import Feed
from emc_gaze.web.state import PageState
from emc_gaze_msgs import srv
from emc_gaze_msgs.action import Calibrate
from emc_gaze_msgs.msg import CalibrationMemory, Status
from emc_gaze_ros.client import GazeClient
from emc_gaze_ros.links import LATCHED

EMPTY = np.full((480, 640, 3), 120, np.uint8)
ADA, BOB = looks, stranger
STAGES = ("landmarks", "estimator", "calibration", "smoother")


def image(person, point=(0.5, 0.5)):
    return person().images[person().at(point)]


def save_profile(person, path, **settings):
    tracker = Tracker(**settings)
    tracker.calibrate([(tracker.observe(image(person, point))[0], point) for point in grid(5)]).save(path)
    return path


def landmarks_in(path):
    return np.array([sample.face.landmarks_px for sample in read_profile(path)[1]])


def sit(visitor, rgb, standing, faces=1):
    """Shows a picture until the state has this standing. Returns the `calibrated` flags of each frame with a face."""
    seen = []

    def settled():
        seen.append([gaze.calibrated for gaze in visitor.show(rgb)])
        return len(seen) > 3 and len(seen[-1]) == faces and visitor.state and visitor.state.standing == standing

    visitor.app.until(settled)
    return [flags for flags in seen if flags]


def latched(app, topic):
    """What a newcomer gets; it needs an app that has no other subscription to the topic."""
    heard = []
    subscription = app.node.create_subscription(CalibrationMemory, topic, heard.append, LATCHED)
    app.until(lambda: heard)
    app.node.destroy_subscription(subscription)
    return [kept.name for kept in heard[-1].profiles]


def test_requests_and_gaze_keep_to_the_face_in_view(app):
    folder = app.folder / "profiles"
    ada = landmarks_in(save_profile(ADA, folder / "ada.profile.npz"))
    bobs_file = save_profile(BOB, app.folder / "elsewhere" / "bob.npz")
    app.run("tracker", profile="ada", **SETTINGS)
    visitor = Visitor(app)

    assert sit(visitor, image(BOB), "other_face")[-1] == [False]
    assert not visitor.state.calibrated
    assert app.calibration("save", name="bob").status.code == Status.NO_PROFILE
    assert app.calibration("load", name=str(bobs_file)).status.code == Status.OK
    assert sit(visitor, image(BOB), "matches")[-1] == [True]
    assert sit(visitor, together(image(ADA), image(BOB)), "matches", faces=2)[-1] == [True, True]

    sit(visitor, EMPTY, "several", faces=0)
    assert app.calibration("save", name="ada").status.code == Status.NO_PROFILE
    sit(visitor, image(ADA), "matches")
    assert (visitor.state.profile_name, visitor.state.face_id) == ("ada", visitor.answer.gazes[0].face_id)
    assert app.calibration("save", name="ada").status.code == Status.OK
    assert np.array_equal(landmarks_in(folder / "ada.profile.npz"), ada)

    app.calibration("reset")
    assert latched(app, "calibration/memory") == [str(bobs_file)]
    app.calibration("load", name=str(bobs_file))
    assert sit(visitor, image(ADA), "mismatch")[-1] == [True]
    assert app.calibration("save", name="ada").status.code == Status.NO_PROFILE
    app.calibration("reset", everyone=True)
    assert latched(app, "calibration/memory") == []


def test_the_page_loads_saved_names_but_no_path(app):
    path = save_profile(ADA, app.folder / "profiles/ada.profile.npz")
    app.run("calibration")
    page = PageState(Feed())
    with GazeClient(app.namespace, timeout_s=90) as client:
        with pytest.raises(CalibrationError, match="There is no profile"):
            call(client, page, "load", {"name": str(path)})
        call(client, page, "load", {"name": "ada"})
        assert client.state().profile_name == "ada"


def test_a_recording_stops_when_another_takes_the_seat(app):
    app.run("tracker", session_dir=app.folder / "sessions", **SETTINGS)
    visitor, action = Visitor(app), ActionClient(app.node, Calibrate, "calibration/run")
    sit(visitor, image(ADA), "none")
    app.until(action.server_is_ready)
    goal = app.reply(action.send_goal_async(Calibrate.Goal(routine="record", consent=True)))
    result = goal.get_result_async()
    app.until(lambda: visitor.cue.step >= 2, visitor.follow_topic)
    replaced_s = app.node.get_clock().now().nanoseconds * 1e-9
    app.until(result.done, lambda: visitor.show(image(BOB, (visitor.cue.point.x, visitor.cue.point.y))))
    action.destroy()
    assert result.result().result.status.code == Status.NO_FACE
    (path,) = (app.folder / "sessions").glob("*.npz")
    assert max(sample.face.stamp_s for sample in load_session(path).samples) < replaced_s


def test_pictures_leave_the_latched_topics_with_their_owner_or_their_file(app):
    for name, person in (("ada", ADA), ("bob", BOB)):
        save_profile(person, app.folder / f"profiles/{name}.profile.npz")
    nodes = {name: app.run(name, profile="ada", forget_after_s=1, **SETTINGS) for name in STAGES}
    visitor = Visitor(app)

    def holds(*names):
        return all(latched(app, f"calibration/{topic}") == list(names) for topic in ("memory", "backup"))

    sit(visitor, image(BOB), "other_face")
    app.calibration("load", name="bob")
    app.until(lambda: holds("ada", "bob"), lambda: visitor.show(image(BOB)))
    app.until(lambda: holds("ada"), lambda: visitor.show(EMPTY))
    assert sit(visitor, image(BOB), "other_face")[-1] == [False]
    assert sit(visitor, image(ADA), "matches")[-1] == [True]
    app.call(srv.DeleteProfile, "calibration/delete", name="ada")
    app.until(holds)

    app.calibration("load", name="bob")
    app.until(lambda: holds("bob"))
    backups = app.node.get_publishers_info_by_topic(f"{app.namespace}/calibration/backup")
    nodes["calibration"].interrupt()

    def renewed():
        now = app.node.get_publishers_info_by_topic(f"{app.namespace}/calibration/backup")
        return [each.endpoint_gid for each in now] not in ([], [backups[0].endpoint_gid])

    app.until(renewed)
    app.run("calibration", **SETTINGS)
    assert sit(visitor, image(BOB), "none")[-1] == [False]


@pytest.mark.parametrize(("settings", "named"), [({"fov_deg": 80.0}, "fov_deg 80"), ({"mirrored": True}, "mirrored")])
def test_a_profile_of_other_camera_settings_is_withheld_and_says_why(app, settings, named):
    tracker, flip = Tracker(**settings), -1 if "mirrored" in settings else 1
    looked = [(tracker.observe(image(ADA, point)[:, ::flip])[0], point) for point in grid(5)]
    tracker.calibrate(looked).save(path := app.folder / "ada.npz")
    process = app.run("tracker", profile=path, **SETTINGS)
    visitor = Visitor(app)
    assert not any(flags[0] for flags in sit(visitor, image(ADA), "other_camera"))
    assert (visitor.state.calibrated, named in visitor.state.note, named in process.log) == (False, True, True)
    status = app.calibration("load", name=str(path)).status
    assert (status.code, named in status.message) == (Status.BAD_REQUEST, True)
