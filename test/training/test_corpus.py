from dataclasses import replace

import numpy as np
import pytest

from emc_gaze.errors import ModelError, SettingsError
from emc_gaze.faces.finder import FaceFinder
from emc_gaze.geometry.camera import Intrinsics
from emc_gaze.geometry.mesh import PUPILS
from emc_gaze.storage.session import load_session
from emc_gaze_training.commands.render import render
from emc_gaze_training.corpus import Corpus, render_session
from emc_gaze_training.simulator.plans import plan_sitting


@pytest.fixture
def head(shared):
    return shared / "data/head"


def test_the_command_writes_a_session_with_its_truth_and_resumes(head, tmp_path, capsys):
    (tmp_path / "training-00003.npz").write_bytes(b"done before")
    render(tmp_path, plan="training", people=2, first=3, head=head)
    assert "holds 2 of 2" in capsys.readouterr().out
    assert (tmp_path / "training-00003.npz").read_bytes() == b"done before"

    session = load_session(tmp_path / "training-00004.npz")
    truth, planned = session.truth, plan_sitting("training", 4, head=head)
    assert session.screen == planned.screen
    assert len(session.samples) + session.traits["frames_lost"] == len(planned.shots)
    assert {len(values) for values in truth.values()} == {len(session.samples)}
    hidden = np.array([sample.phase == "hidden" for sample in session.samples])
    assert hidden.any()
    assert not truth["eyes_visible"][hidden].any()
    assert truth["eyes_visible"][~hidden].mean() > 0.9
    assert 0 < truth["light_changed"].mean() < 1
    pupils_px = np.array([sample.face.landmarks_px[PUPILS, :2] for sample in session.samples])
    assert np.median(np.linalg.norm(pupils_px - truth["iris_px"], axis=2)) < 2
    for sample, origin_m, direction in zip(session.samples, truth["origin_m"], truth["direction"], strict=True):
        if sample.phase == "moved":
            assert session.screen.plane.intersect(origin_m, direction) == pytest.approx(sample.target.point)


def test_nobody_is_begun_after_the_time_is_up(head, tmp_path, capsys):
    render(tmp_path, people=50, workers=1, minutes=1e-6, head=head)
    assert "holds 0 of 50 people. Run again" in capsys.readouterr().out
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("camera_known", [False, True])
def test_faceless_frames_are_counted_and_the_camera_is_told_only_when_known(head, camera_known):
    sitting = plan_sitting("benchmark", 0, head=head)
    first = sitting.shots[0]
    absent = replace(first, pose=replace(first.pose, origin_m=(3, 0, 0.5)))
    session = render_session(replace(sitting, shots=[absent, first], camera_known=camera_known), FaceFinder())
    assert session.traits["frames_lost"] == 1
    told = sitting.scene.intrinsics if camera_known else Intrinsics.from_fov(640, 480)
    assert [sample.face.intrinsics for sample in session.samples] == [told]


def test_bad_requests_fail_before_any_work(tmp_path):
    with pytest.raises(SettingsError, match="Unknown back end"):
        Corpus(folder=tmp_path, plan="training", backend="dlib")
    with pytest.raises(SettingsError, match="minutes"):
        render(tmp_path, minutes=-1)
    with pytest.raises(ModelError, match="get-head"):
        render(tmp_path, head=tmp_path)
