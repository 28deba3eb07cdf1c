"""A file of each format version is kept as it was written. None of them may ever be made again."""

import pytest
from looks import DATA, looks, stranger

from emc_gaze import CalibrationError, Tracker
from emc_gaze.storage.session import load_session


def test_a_version_1_profile_calibrates_todays_model():
    tracker, point = Tracker(), (0.3, 0.7)
    profile = tracker.load_profile(DATA / "v1.profile.npz")
    face = tracker.observe(looks().images[looks().at(point)])[0]
    assert len(profile.samples) == 5
    assert not tracker.process(stranger().images[0], 0.0)[0].calibrated
    assert tracker.process(looks().images[0], 0.1)[0].calibrated
    assert tracker.estimate(face, profile).point == pytest.approx(point, abs=0.1)


def test_a_version_2_profile_holds_its_cameras_settings():
    tracker, point = Tracker(mirrored=True), (0.3, 0.7)
    profile = tracker.load_profile(DATA / "v2.profile.npz")
    face = tracker.observe(looks().images[looks().at(point)][:, ::-1])[0]
    assert tracker.estimate(face, profile).point == pytest.approx(point, abs=0.15)
    with pytest.raises(CalibrationError, match="mirrored true"):
        Tracker().load_profile(DATA / "v2.profile.npz")


def test_a_version_1_session_opens():
    session = load_session(DATA / "v1.session.npz")
    assert [sample.target.point for sample in session.samples] == [(0.1, 0.1), (0.9, 0.1)]
    assert all(sample.face.eye_region is not None for sample in session.samples)
