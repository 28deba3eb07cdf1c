import errno
import os
import stat
from dataclasses import replace

import numpy as np
import pytest
from clips import demo_faces

from emc_gaze import Intrinsics, Screen, Target
from emc_gaze.errors import SettingsError, StorageError
from emc_gaze.storage.profile import PROFILE_FORMAT, ProfileFolder, read_profile, write_profile
from emc_gaze.storage.samples import Sample
from emc_gaze.storage.session import Session, load_session, save_session

SCREEN = Screen(1470, 924, 0.3, center_m=(0.1, 0.2, 0.0))


@pytest.fixture(scope="module")
def samples():
    first, second, third = demo_faces()[:90:30]
    lens = Intrinsics.from_matrix(640, 480, [600, 0, 320, 0, 600, 240, 0, 0, 1], [0.1, 0, 0, 0, 0.01])
    return (
        Sample(face=first, target=Target(point=(0.1, 0.9)), target_index=0),
        Sample(face=replace(second, eye_region=None), target=Target(position_m=(1, 2, 3)), target_index=4, phase="é"),
        Sample(face=replace(third, intrinsics=lens), target=Target(point=(0.5, 0.5)), target_index=5),
    )


@pytest.fixture
def saved(tmp_path, samples):
    write_profile(tmp_path / "ada.npz", SCREEN, samples)
    return tmp_path / "ada.npz"


def contents(sample):
    face, region = sample.face, sample.face.eye_region
    pixels = region and (region.left_px, region.top_px, region.rgb.tolist())
    labels = (sample.target, sample.target_index, sample.phase)
    return labels, face.landmarks_px.tolist(), face.intrinsics, face.backend, face.stamp_s, pixels


def test_a_profile_round_trips_and_is_its_owners_alone(saved, samples):
    screen, loaded = read_profile(saved)
    assert screen == SCREEN
    assert list(map(contents, loaded)) == list(map(contents, samples))
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600


def test_a_session_round_trips(tmp_path, samples):
    truth, traits = {"direction": np.eye(3)}, {"glasses": True}
    save_session(Session(subject="Zoë", screen=SCREEN, samples=samples, traits=traits, truth=truth), tmp_path / "s")
    loaded = load_session(tmp_path / "s")
    assert (loaded.subject, loaded.screen, loaded.traits) == ("Zoë", SCREEN, traits)
    assert np.array_equal(loaded.truth["direction"], np.eye(3))
    assert list(map(contents, loaded.samples)) == list(map(contents, samples))


def test_a_full_disk_leaves_the_old_profile_whole(saved, samples, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(StorageError, match="No space"):
        write_profile(saved, SCREEN, samples[:1])
    assert len(read_profile(saved)[1]) == 3
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.99])
def test_a_cut_short_file_is_refused(saved, share):
    saved.write_bytes(saved.read_bytes()[: int(saved.stat().st_size * share)])
    with pytest.raises(StorageError, match="cut short"):
        read_profile(saved)


def test_a_pickle_is_never_loaded(tmp_path):
    np.savez(tmp_path / "p.npz", header=np.array([{}], dtype=object))
    with pytest.raises(StorageError, match="not an emc_gaze profile"):
        read_profile(tmp_path / "p.npz")


def test_one_format_is_not_taken_for_another(saved):
    with pytest.raises(StorageError, match="profile, not a session"):
        load_session(saved)


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    replace(PROFILE_FORMAT, version=PROFILE_FORMAT.version + 1).write(tmp_path / "p", {}, {})
    with pytest.raises(StorageError, match="Upgrade"):
        read_profile(tmp_path / "p")


def test_an_archive_that_unpacks_past_the_limit_is_refused(tmp_path):
    PROFILE_FORMAT.write(tmp_path / "p", {}, {"zeros": np.zeros(2**21, np.uint8)})
    with (
        pytest.raises(StorageError, match="more than 1 MB"),
        replace(PROFILE_FORMAT, max_unpacked_mb=1).read(tmp_path / "p"),
    ):
        pass


@pytest.mark.parametrize("name", ["Zoë", "../../etc/passwd", "<b>50%2F</b>", ".", "a b", "~", "名前"])
def test_a_profiles_name_stays_text(tmp_path, name):
    folder = ProfileFolder(tmp_path)
    folder.path(name).touch()
    assert folder.path(name).parent == tmp_path
    assert folder.names() == [name]
    folder.delete(name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["", "  ", "a\nb", "x" * 300])
def test_an_unusable_name_is_refused(tmp_path, name):
    with pytest.raises(SettingsError):
        ProfileFolder(tmp_path).path(name)
