"""Each node in its own process, calibrated through the services as an app would.

The camera repeats one look of the rendered routine until the app shows the next target, as a person would, so the
result does not depend on the machine's speed.
"""

import itertools
import math
import resource

import numpy as np
import pytest
from geometry_msgs.msg import Point
from sensor_msgs.msg import Image

from emc_gaze.camera.sources import VideoSource
from emc_gaze_msgs.msg import Faces, Features, Gaze, Gazes, Screen, ScreenPoint, Status, Target
from emc_gaze_ros.graph import NODES
from emc_gaze_ros.messages.common import stamp_s

SHOWN = itertools.count()


@pytest.fixture(scope="module")
def looks(demo_clip, demo_truth, write_clip):
    """(target, clip) for each look: the nine of the grid, then others with the head moved."""
    images = {}
    for frame, row in zip(VideoSource(demo_clip), demo_truth["frames"], strict=True):
        if row["blink"] < 0.05 and math.dist(row["point"], row["target"]) < 0.04:
            images.setdefault(tuple(row["target"]), []).append(frame.rgb)
    return [(target, write_clip(f"look {target}", look[-8:])) for target, look in images.items()]


@pytest.fixture(scope="module")
def graph(open_app, looks):
    with open_app() as app:
        app.gazes = app.record(Gaze, "gaze")
        app.frames = app.record(Gazes, "gazes")
        for spec in NODES:
            app.run(spec.name, source=looks[0][1], loop=True, collect_timeout_s=60)
        app.until(lambda: app.gazes)
        yield app
        assert [process.interrupt() for process in app.processes[-len(NODES) :]] == [0] * len(NODES)


@pytest.fixture
def app(graph, looks):
    assert graph.calibration("reset").status.code == Status.OK
    assert graph.set("calibration", collect_timeout_s=60).successful
    show(graph, looks[4][1])
    return graph


def show(app, clip):
    """Returns once the clip has come through the graph. The frame id marks what comes from it."""
    mark = f"shown_{next(SHOWN)}"
    assert app.set("camera", source=clip, frame_id=mark).successful
    app.until(lambda: app.frames and app.frames[-1].header.frame_id == mark)
    return mark


def watch(app, clip):
    mark = show(app, clip)

    def seen():
        return [gaze for gaze in app.gazes if gaze.header.frame_id == mark and gaze.valid]

    app.until(lambda: len(seen()) >= 16)
    return seen()[8:]


def target(x, y):
    return Target(point=ScreenPoint(x=float(x), y=float(y)))


def test_nine_points_through_the_services_put_the_gaze_on_the_truth(app, looks, demo_truth):
    size = {name: demo_truth["screen"][name] for name in ("width_px", "height_px")}
    assert app.calibration("start", screen=Screen(**size)).status.code == Status.OK
    wrong = app.calibration("collect", target=target(0.9, 0.9))
    for point, clip in looks[:9]:
        show(app, clip)
        reply = app.calibration("collect", target=target(*point))
        assert (reply.status.code, reply.samples) == (Status.OK, 5), reply.status.message
    assert app.calibration("discard", index=wrong.index).status.code == Status.OK
    report = app.calibration("fit").report
    assert [(fit.target.point.x, fit.target.point.y) for fit in report.targets] == [point for point, _ in looks[:9]]

    in_widths = np.array([1, size["height_px"] / size["width_px"]])
    errors, centre_errors = [], []
    for point, clip in looks[9:]:
        gazes = watch(app, clip)
        assert all(gaze.calibrated for gaze in gazes)
        errors += [np.linalg.norm(np.subtract((g.point.x, g.point.y), point) * in_widths) for g in gazes[:8]]
        centre_errors.append(np.linalg.norm(np.subtract(0.5, point) * in_widths))
    print(f"Mean error in screen widths: {np.mean(errors):.3f}; of a centre guess: {np.mean(centre_errors):.3f}")
    assert len(centre_errors) == 5
    assert np.mean(errors) < min(0.1, np.mean(centre_errors) / 2)


def test_a_profile_is_stored_only_on_request_and_comes_back_after_a_reset(app, looks):
    app.calibration("start")
    app.calibration("collect", target=target(0.5, 0.5))
    app.calibration("fit")
    assert not (app.folder / "profiles").exists()
    assert app.calibration("save", name="../Zoë").status.code == Status.OK
    assert len(list((app.folder / "profiles").iterdir())) == 1
    app.calibration("reset")
    assert not watch(app, looks[4][1])[-1].calibrated
    assert len(app.calibration("load", name="../Zoë").report.targets) == 1
    assert watch(app, looks[4][1])[-1].calibrated


def test_a_save_that_finds_the_disk_full_says_so_and_leaves_the_old_profile(app):
    app.calibration("start")
    app.calibration("collect", target=target(0.5, 0.5))
    app.calibration("fit")
    assert app.calibration("save", name="kept").status.code == Status.OK
    pid, files = app.processes[3].popen.pid, {file: file.read_bytes() for file in (app.folder / "profiles").iterdir()}
    limits = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (20_000, limits[1]))
    status = app.calibration("save", name="kept").status
    resource.prlimit(pid, resource.RLIMIT_FSIZE, limits)
    assert (status.code, "kept.profile.npz" in status.message) == (Status.STORAGE, True)
    assert {file: file.read_bytes() for file in (app.folder / "profiles").iterdir()} == files


def test_a_wrong_request_gets_a_named_code_and_a_sentence(app):
    for verb, fields, code in [
        ("collect", {"target": target(0.5, 0.5)}, Status.NOT_STARTED),
        ("save", {"name": "nobody"}, Status.NO_PROFILE),
        ("load", {"name": "nobody"}, Status.NO_PROFILE),
        ("start", {"screen": Screen(width_px=800, height_px=600, width_m=-1.0)}, Status.BAD_REQUEST),
        ("start", {"screen": Screen(width_px=800, height_px=600, width_m=math.inf)}, Status.BAD_REQUEST),
        ("start", {"screen": Screen(width_px=800, height_px=600, center=Point(x=math.nan))}, Status.BAD_REQUEST),
        ("start", {"screen": Screen(width_px=800, height_px=600, orientation_xyzw=[math.nan] * 4)}, Status.BAD_REQUEST),
        ("click", {"point": ScreenPoint(x=math.nan)}, Status.BAD_REQUEST),
        ("click", {"point": ScreenPoint(y=-math.inf)}, Status.BAD_REQUEST),
        ("start", {}, Status.OK),
        ("collect", {"target": Target(use_position=True, position=Point(z=math.inf))}, Status.BAD_REQUEST),
        ("collect", {"target": Target(use_position=True, position=Point(z=1e300))}, Status.BAD_REQUEST),
        ("fit", {}, Status.NO_SAMPLES),
        ("discard", {"index": 7}, Status.UNKNOWN_TARGET),
        ("collect", {"target": target(math.nan, 0.5)}, Status.BAD_REQUEST),
        ("collect", {"target": target(960, 540)}, Status.BAD_REQUEST),
    ]:
        status = app.calibration(verb, **fields).status
        assert status.code == code, (verb, status.message)
        assert status.message.endswith(".")


def test_frames_and_requests_flow_while_a_collection_waits(app, empty_clip):
    show(app, empty_clip)
    app.calibration("start")
    waiting = app.ask("collect", target=target(0.5, 0.5))
    app.until(lambda: app.calibration("fit").status.code == Status.BUSY)
    count = len(app.frames)
    app.until(lambda: len(app.frames) > count + 10)
    assert not waiting.done()
    app.calibration("reset")
    assert app.reply(waiting).status.code == Status.CANCELLED


def test_with_nobody_in_view_there_is_no_gaze_and_collecting_times_out(app, empty_clip):
    mark = show(app, empty_clip)
    app.set("calibration", collect_timeout_s=0.3)
    app.calibration("start")
    assert app.calibration("collect", target=target(0.5, 0.5)).status.code == Status.NO_FACE
    assert app.frames[-1].gazes == []
    assert not [gaze for gaze in app.gazes if gaze.header.frame_id == mark]
    assert "No face is in view" in app.processes[1].log


def test_every_topic_keeps_the_stamp_and_frame_id_of_the_image(app):
    topics = {"image_raw": Image, "faces": Faces, "features": Features, "gazes_raw": Gazes, "gaze": Gaze}
    recordings = [app.record(kind, topic) for topic, kind in topics.items()]

    def on_every_topic():
        keys = [{(m.header.stamp.sec, m.header.stamp.nanosec, m.header.frame_id) for m in r} for r in recordings]
        return set.intersection(*keys)

    app.until(lambda: len(on_every_topic()) >= 3)
    for subscription in list(app.node.subscriptions)[-len(topics) :]:
        app.node.destroy_subscription(subscription)


def test_the_calibration_outlives_a_kill_of_each_node_in_turn(app, looks):
    def newest_point():
        now_s = app.node.get_clock().now().nanoseconds * 1e-9
        app.until(lambda: sum(stamp_s(gaze.header) > now_s and gaze.calibrated for gaze in app.gazes) > 60)
        # After a restart, the landmarks' correction needs several meshes to settle.
        return np.mean([(gaze.point.x, gaze.point.y) for gaze in app.gazes[-30:]], axis=0)

    app.calibration("start")
    app.calibration("collect", target=target(0.8, 0.2))  # far from the truth, so no uncalibrated gaze is near it
    app.calibration("fit")
    before, files = newest_point(), set(app.folder.glob("profiles/*"))
    # The landmarks node holds the backup, and must have got it again by the calibration node's turn.
    for spec, process in zip(NODES, app.processes[: len(NODES)], strict=True):
        process.popen.kill()
        process.popen.wait()
        app.run(spec.name, source=looks[4][1], loop=True)
        assert newest_point() == pytest.approx(before, abs=0.03), spec.name
    assert set(app.folder.glob("profiles/*")) == files
