"""A rendered person who looks at the top of the screen, just under the lens, stands in for a portrait."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from looks import face_of, looks, stranger
from training import small

from emc_gaze.errors import StorageError
from emc_gaze.estimation.model import Model
from emc_gaze.faces.backends.protocol import open_backend
from emc_gaze.faces.finder import FaceFinder
from emc_gaze.geometry.mesh import PUPILS
from emc_gaze_training.data.pack import load_frames
from emc_gaze_training.portraits.eye import Eye, Lids
from emc_gaze_training.portraits.light import Light
from emc_gaze_training.portraits.outline import Outline, read_template
from emc_gaze_training.portraits.packs import read_people, sitting_frames
from emc_gaze_training.portraits.portrait import PX_PER_MM, Portrait, morph
from emc_gaze_training.portraits.sitter import Pose, Sitter
from emc_gaze_training.simulator.randomness import stream
from emc_gaze_training.simulator.vectors import facing


def photograph(table):
    return cv2.resize(table.images[table.at((0.5, 0))], None, fx=1.5, fy=1.5, interpolation=cv2.INTER_CUBIC)


@pytest.fixture(scope="module")
def portrait():
    row = looks().at((0.5, 0))
    return Portrait.aligned(looks().images[row], face_of(row).landmarks_px)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "photos").mkdir()
    cv2.imwrite(str(tmp_path / "photos/zoë_1.PNG"), photograph(looks())[..., ::-1])
    return tmp_path / "photos"


def test_labels_are_what_a_network_reads_that_never_saw_a_portrait(portrait):
    fine, backend = Model("lipe").fine, open_backend("auto")
    read_rad, true_rad = [], []
    for index in range(2):
        frames = sitting_frames({"ada": [portrait]}, index, [fine.layout], backend)
        assert frames.columns["is_grid"].sum() == 9
        frames = frames.select(frames.columns["visible"])
        inputs = frames.columns | {"patches": frames.patches_for(fine.layout, margin=False)}
        read_rad += list(fine.run(inputs)["angles_rad"])
        true_rad += list(frames.columns["gaze_rad"])
    for axis in range(2):
        assert np.corrcoef(np.array(read_rad)[:, axis], np.array(true_rad)[:, axis])[0, 1] > 0.75


def test_eyes_aimed_at_the_lens_look_like_the_untouched_ones(portrait):
    light = replace(Light.draw(stream(0, "light")), glint=0, white_gain=1, lid_shade=0)

    def eyes(gaze):
        shot = Sitter(portrait, stream(0, "sitter")).shot(Pose(rotation=np.eye(3), gaze=gaze, light=light))
        return shot.rgb.astype(float)

    untouched = eyes(None)
    same, aside = (np.square(eyes(gaze) - untouched).sum() for gaze in (facing(0, 0), facing(15, -15)))
    assert same < 0.3 * aside


def test_lids_narrow_in_a_look_down_and_shut_in_a_blink(portrait):
    eye, lids = Eye(portrait, 0), Lids.draw(stream(0, "lids"))
    up, level, down, shut = (
        eye.posed(lids, fall_mm * PX_PER_MM, 0, closure)[..., 3]
        for fall_mm, closure in ((-3, 0), (0, 0), (6.5, 0), (0, 1))
    )
    assert up.sum() > level.sum() > 1.2 * down.sum() > 0
    assert shut.sum() < 0.01 * level.sum()
    down_top_px, level_top_px = (np.flatnonzero(opening.max(axis=1) > 0.5)[0] for opening in (down, level))
    assert down_top_px > level_top_px + 3 * PX_PER_MM


def test_a_morph_keeps_its_outline_on_its_eyes(portrait):
    moved = Portrait(
        np.roll(portrait.rgb, 8, axis=1),
        np.add(portrait.mesh_px, (8, 0, 0)),
        Outline(np.add(portrait.outline.points_px, (8, 0))),
    )
    mixed = morph(portrait, moved, 0.5, 0.5)
    x_px, y_px = mixed.outline.iris_px(0)[0].round().astype(int)
    around = np.s_[y_px - 15 : y_px + 15, x_px - 25 : x_px + 25]
    assert np.abs(mixed.rgb[around] - np.roll(portrait.rgb, 4, axis=1)[around].astype(float)).mean() < 0.5


def test_a_template_places_the_iris_in_place_of_the_mesh(folder):
    landmarks_px = FaceFinder().observe(photograph(looks()))[0].landmarks_px
    points_px = np.zeros((189, 2))
    around_rad = np.linspace(0, 2 * np.pi, 8, endpoint=False)
    for first, pupil in zip((2, 10), PUPILS, strict=True):
        points_px[first : first + 8] = (
            landmarks_px[pupil, :2] + (2, 0) + 7 * np.c_[np.cos(around_rad), np.sin(around_rad)]
        )
    lids = [33, 160, 159, 158, 133, 362, 385, 386, 387, 263, 144, 145, 153, 380, 374, 373]
    points_px[18:44] = landmarks_px[[*lids, 247, 29, 27, 28, 190, 414, 258, 257, 259, 467], :2]
    plain = read_people(folder)["zoë"][0]
    np.savetxt(folder / "zoë_1.tem", points_px, header="189", comments="", newline="\r\n")
    placed = read_people(folder)["zoë"][0]
    px_per_photo_px = np.ptp(plain.mesh_px[:, 0]) / np.ptp(landmarks_px[:, 0])
    shift_px = placed.outline.iris_px(1)[0] - plain.outline.iris_px(1)[0]
    assert shift_px == pytest.approx((2 * px_per_photo_px, 0), abs=0.6)


@pytest.mark.parametrize("text", ["", "106\n1 2\n", "189\n1 2\n", "189\n" + "nan 1\n" * 189])
def test_a_template_of_another_kind_is_named(tmp_path, text):
    (tmp_path / "a.tem").write_text(text)
    with pytest.raises(StorageError, match=r"a\.tem is not a template"):
        read_template(tmp_path / "a.tem")


def test_a_held_out_person_is_in_no_training_sitting(folder):
    for number in range(7):
        (folder / f"{number}.jpg").write_bytes(b"")
    cv2.imwrite(str(folder / "zz.jpg"), photograph(stranger())[..., ::-1])
    assert list(read_people(folder)) == ["zz"]
    assert list(read_people(folder, held_out=True)) == ["zoë"]


def test_the_command_packs_any_folder_names_what_it_leaves_out_and_resumes(folder, tmp_path, caplog):
    cv2.imwrite(str(folder / "wall.jpg"), np.full((200, 200, 3), 120, np.uint8))
    (folder / "._zoë_1.jpg").write_bytes(b"what macOS leaves beside a file")
    words = ("reaim", tmp_path / "packs", "--portraits", folder, "--sittings", 1)
    assert small.command(*words) == 0
    assert [record.args[0].name for record in caplog.records] == ["wall.jpg"]
    (pack,) = (tmp_path / "packs").iterdir()
    written_ns = pack.stat().st_mtime_ns
    assert small.command(*words) == 0
    assert pack.stat().st_mtime_ns == written_ns
    assert load_frames([pack], Model("multirate").fine.layout).subjects == ["portrait zoë"]


def test_without_portraits_the_command_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert "get-portraits" in small.command("reaim", tmp_path / "packs")
    assert "no usable portrait" in small.command("reaim", tmp_path / "packs", "--portraits", tmp_path)
