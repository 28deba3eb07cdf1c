"""An ONNX face network in the five nodes, each in its own process."""

import numpy as np
from looks import looks
from networks import SIZE_PX, write_folder

from emc_gaze.storage.profile import read_profile
from emc_gaze_msgs.msg import CalibrationEvent, Faces, Gaze, Screen, ScreenPoint, Status, Target
from emc_gaze_ros.graph import NODES


def test_it_is_calibrated_and_saved_and_a_node_with_another_model_says_so(app, write_clip, tmp_path):
    table, model = looks(), write_folder(tmp_path)
    gazes, faces = app.record(Gaze, "gaze"), app.record(Faces, "faces")
    events = app.record(CalibrationEvent, "calibration/events")
    first = write_clip("network", [table.images[table.at((0.5, 0.5))]] * 2)
    processes = {
        spec.name: app.run(spec.name, model=model, source=first, loop=True, collect_timeout_s=60) for spec in NODES
    }

    def show(point):
        row = table.at(point)
        assert app.set(
            "camera", source=write_clip(f"row {row}", [table.images[row]] * 2), frame_id=f"at{row}"
        ).successful
        app.until(lambda: sum(gaze.header.frame_id == f"at{row}" for gaze in gazes) > 8)
        return table.points[row]

    screen = Screen(width_px=table.screen.width_px, height_px=table.screen.height_px)
    assert app.calibration("start", screen=screen).status.code == Status.OK
    for point in ((0.1, 0.1), (0.9, 0.1), (0.5, 0.5), (0.1, 0.9), (0.9, 0.9)):
        x, y = show(point).tolist()
        assert app.calibration("collect", target=Target(point=ScreenPoint(x=x, y=y))).status.code == Status.OK
    assert app.calibration("fit").status.code == Status.OK
    point = show((0.75, 0.3))
    assert gazes[-1].calibrated
    assert np.abs(np.subtract((gazes[-1].point.x, gazes[-1].point.y), point)).max() < 0.15

    assert faces[-1].faces[0].face_crop.width == SIZE_PX
    kept = [sample.face for event in events for sample in event.samples]
    assert {(face.face_crop.width, len(face.network_angles_rad)) for face in kept} == {(0, 2)}
    assert app.calibration("save", name="ada").status.code == Status.OK
    assert all(sample.face.network for sample in read_profile(app.folder / "profiles/ada.profile.npz")[1])

    processes["estimator"].interrupt()
    app.run("estimator", model="multirate")
    app.until(lambda: "Give every node the same `model`" in processes["calibration"].log)
