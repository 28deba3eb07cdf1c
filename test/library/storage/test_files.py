import errno
import os
import stat
from dataclasses import replace

import numpy as np
import pytest
from clips import demo_faces
from damage import with_each_value_wrong

from emc_gaze import GazeError, Intrinsics, Screen, Target
from emc_gaze.calibration.profiles.profile import load_profile
from emc_gaze.errors import SettingsError, StorageError
from emc_gaze.estimation.model import Model
from emc_gaze.faces.face import EyeRegion, Face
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


def random_sample(rng):
    rgb = rng.integers(256, size=(*rng.integers(1, 40, 2), 3), dtype=np.uint8)
    face = Face(
        landmarks_px=rng.uniform(-100, 4000, (478, 3)).astype(np.float32),
        intrinsics=Intrinsics.from_matrix(*rng.integers(32, 4000, 2), rng.uniform(1, 900, 9), rng.normal(size=5)),
        backend="litert",
        eye_region=EyeRegion(rgb, *rng.integers(4000, size=2).tolist()) if rng.random() < 0.7 else None,
        stamp_s=rng.uniform(0, 2e9),
    )
    target = Target(point=rng.random(2)) if rng.random() < 0.5 else Target(position_m=rng.normal(size=3))
    phase = "".join(map(chr, rng.integers(1, 0xD800, 5)))
    return Sample(face=face, target=target, target_index=int(rng.integers(99)), phase=phase)


@pytest.mark.parametrize("seed", range(10))
def test_any_samples_and_screen_round_trip(tmp_path, seed):
    rng = np.random.default_rng(seed)
    screen = Screen(*rng.integers(1, 9000, 2), *rng.uniform(0.1, 3, 2), rng.normal(size=3), rng.normal(size=4))
    samples = [random_sample(rng) for _ in range(seed)]
    write_profile(tmp_path / "p", screen, samples)
    save_session(Session(subject="s", screen=screen, samples=samples), tmp_path / "s")
    session = load_session(tmp_path / "s")
    for loaded_screen, loaded in (read_profile(tmp_path / "p"), (session.screen, session.samples)):
        assert loaded_screen == screen
        assert list(map(contents, loaded)) == list(map(contents, samples))


@pytest.mark.parametrize("name", ["~/mes données/Zoë 1.npz", "~draft.npz"])
def test_a_path_is_taken_as_a_shell_would(tmp_path, monkeypatch, samples, name):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    write_profile(name, SCREEN, samples)
    assert (tmp_path / name.removeprefix("~/")).is_file()
    assert read_profile(name)[0] == SCREEN


def test_saving_through_a_link_keeps_the_link(saved, samples):
    (link := saved.with_name("link.npz")).symlink_to(saved)
    write_profile(link, SCREEN, samples[:1])
    assert link.is_symlink()
    assert len(read_profile(saved)[1]) == 1


def test_a_changed_byte_is_refused_or_changes_nothing(saved, samples):
    whole, refused = saved.read_bytes(), 0
    rng = np.random.default_rng(0)
    # The archive's own records are at both ends.
    for place in [*rng.integers(-300, 300, 150), *rng.integers(len(whole), size=30)]:
        damaged = bytearray(whole)
        damaged[place] ^= int(rng.integers(1, 256))
        saved.write_bytes(damaged)
        try:
            loaded = read_profile(saved)[1]
        except StorageError:
            refused += 1
        else:
            assert [sample.face.landmarks_px.sum() for sample in loaded] == [s.face.landmarks_px.sum() for s in samples]
    assert refused > 50


def test_a_header_that_another_program_wrote_is_refused_or_gives_a_finite_fit(saved, samples):
    write_profile(saved, SCREEN, samples[:1])
    with PROFILE_FORMAT.read(saved) as (header, arrays):
        pass
    model, refused = Model("multirate"), 0
    for wrong in with_each_value_wrong(header):
        PROFILE_FORMAT.write(saved, wrong, arrays, compress=False)
        try:
            profile = load_profile(saved, model)
        except GazeError:
            refused += 1
        else:
            assert np.isfinite(profile.plane.edges_m).all(), wrong
    assert refused > 100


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


@pytest.mark.parametrize(
    "name", ["Zoë", "../../etc/passwd", "<b>50%2F</b>", ".", "a b", "~", "山田\u3000花", "a\u200cb"]
)
def test_a_profiles_name_stays_text(tmp_path, name):
    folder = ProfileFolder(tmp_path)
    folder.path(name).touch()
    assert folder.path(name).parent == tmp_path
    assert folder.names() == [name]
    folder.delete(name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["", "  ", "a\nb", "a\u2028b", "\ud800", "x" * 300])
def test_an_unusable_name_is_refused(tmp_path, name):
    with pytest.raises(SettingsError):
        ProfileFolder(tmp_path).path(name)
