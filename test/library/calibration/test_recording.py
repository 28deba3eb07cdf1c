import resource
import signal
import stat
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest

from emc_gaze import CalibrationError
from emc_gaze.calibration.routines.patterns import POSE_HOLDS
from emc_gaze.errors import ErrorCode
from emc_gaze.storage.session import load_session


@pytest.fixture
def desk(make_desk):
    return make_desk(routine_time_scale=0.05, settle_s=0)


def coarse_person(desk):
    """Few distinct frames keep the test short."""
    return lambda cue: desk.looks.at([min((0.1, 0.5, 0.9), key=lambda at: abs(at - value)) for value in cue.point])


def record_steps(desk, job, count):
    while len(job.runner.takes) < count and not job.done:
        desk.show(coarse_person(desk)(job.runner.cue(desk.now_s)))


def written(folder, count):
    """The session, once the writer's thread has put that many samples on disk."""
    deadline_s = time.monotonic() + 60
    while not [path for path in folder.glob("*.npz") if len(load_session(path).samples) >= count]:
        assert time.monotonic() < deadline_s
        time.sleep(0.02)
    return load_session(next(folder.glob("*.npz")))


@contextmanager
def files_limited_to(size_bytes):
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_nothing_is_recorded_without_consent(desk, tmp_path):
    with pytest.raises(CalibrationError, match="consent"):
        desk.start("record")
    assert list(tmp_path.iterdir()) == []


def test_a_recording_holds_the_protocol_and_no_pixel_unless_asked(make_desk, tmp_path):
    desk = make_desk(routine_time_scale=0.25, settle_s=0)  # slow enough to be followed
    report = desk.run("record", coarse_person(desk), consent=True, subject="../<b>é</b>")
    path = Path(report.path)
    assert list(tmp_path.rglob("*.*")) == [path]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    session = load_session(path)
    assert (session.subject, session.traits["complete"], len(session.samples)) == ("../<b>é</b>", True, report.samples)
    fixations = [sample for sample in session.samples if sample.phase != "pursuit"]
    assert Counter(sample.phase for sample in fixations) == {"grid": 45, "still": 24, **dict.fromkeys(POSE_HOLDS, 8)}
    assert len({sample.target for sample in fixations}) == 45
    assert len({sample.target_index // 1000 for sample in session.samples if sample.phase == "pursuit"}) == 5
    assert all(sample.face.eye_region is None for sample in session.samples)
    assert desk.profile is None


def test_the_file_holds_the_steps_so_far_with_eye_regions_but_no_full_frame(desk, tmp_path):
    job = desk.start("record", consent=True, eye_pixels=True)
    record_steps(desk, job, 3)
    session = written(tmp_path / "sessions", 15)
    assert not session.traits["complete"]
    assert all(0 < sample.face.eye_region.rgb.size < 640 * 480 * 3 / 8 for sample in session.samples)
    desk.conductor.cancel()
    assert str(next(tmp_path.rglob("*.npz"))) in str(job.error)


def test_a_disk_that_fills_ends_the_recording_and_keeps_what_was_written(desk, tmp_path):
    job = desk.start("record", consent=True, eye_pixels=True)
    record_steps(desk, job, 2)
    written(tmp_path / "sessions", 10)
    (path,) = tmp_path.rglob("*.npz")
    with files_limited_to(path.stat().st_size + 100):
        record_steps(desk, job, 3)
        while not job.done:
            desk.conductor.tick(desk.now_s)
    assert job.error.code is ErrorCode.STORAGE
    assert len(load_session(path).samples) == 10
    assert list(path.parent.iterdir()) == [path]


def test_a_recording_does_not_go_on_with_another_face(desk, tmp_path):
    job = desk.start("record", consent=True)
    record_steps(desk, job, 1)
    while not job.done:
        desk.now_s += 1 / 30
        desk.conductor.feed([desk.face(desk.looks.at((0.5, 0.5)), face_id=7)], desk.now_s)
    assert job.error.code is ErrorCode.NO_FACE
    assert len(written(tmp_path / "sessions", 5).samples) == 5


def test_recordings_without_a_code_share_one_subject(desk, tmp_path):
    record_steps(desk, desk.start("record", consent=True), 1)
    assert written(tmp_path / "sessions", 5).subject == "unnamed"
