import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from training import small

from emc_gaze.errors import ModelError
from emc_gaze.estimation.model import Model
from emc_gaze.storage.session import save_session
from emc_gaze_training.data.pack import load_pack, save_pack
from emc_gaze_training.teachers.intel import NAME, IntelTeacher, get_files
from emc_gaze_training.teachers.labelling import label_faces
from emc_gaze_training.teachers.own import OwnTeacher


def follows_the_rendered_gaze(teacher, folder):
    save_session(small.session(), folder / "one.npz")
    taught_rad = label_faces([folder], teacher, []).columns["teacher_rad"][:18]
    true_rad = small.frames().columns["gaze_rad"][:18]
    return all(np.corrcoef(taught_rad[:, axis], true_rad[:, axis])[0, 1] > 0.7 for axis in (0, 1))


def test_our_own_teacher_has_the_signs_of_rendered_truth(tmp_path):
    assert follows_the_rendered_gaze(OwnTeacher(Model("multirate")), tmp_path)


def test_intel_s_teacher_has_the_signs_of_rendered_truth(tmp_path, shared):
    assert follows_the_rendered_gaze(IntelTeacher(shared / "models"), tmp_path)


def test_intel_s_labels_of_real_faces_mirror_with_the_image(shared):
    portraits = sorted((shared / "data/portraits").glob("*.jpeg"))[:8]
    frames = label_faces(portraits, IntelTeacher(shared / "models"), [], variants=1)
    pairs = [
        frames.columns["teacher_rad"][frames.columns["session"] == number] for number in range(len(frames.subjects))
    ]
    seen_rad, mirrored_rad = np.array([pair for pair in pairs if len(pair) == 2]).transpose(1, 0, 2)
    assert np.abs(mirrored_rad * (-1, 1) - seen_rad).mean() < np.abs(mirrored_rad - seen_rad).mean() / 1.5


def test_openvino_is_imported_without_its_telemetry(tmp_path):
    # Stands first on the path, so that a failure here sends nothing.
    (tmp_path / "openvino_telemetry.py").write_text("raise SystemExit('telemetry was imported')")
    script = "from emc_gaze_training.teachers.intel import import_openvino; import_openvino().Core()"
    path = f"import sys; sys.path[:0] = {[str(tmp_path), str(Path(__file__).parents[3])]}; "
    subprocess.run([sys.executable, "-c", path + script], check=True)


def test_intel_s_files_are_checked(tmp_path):
    with pytest.raises(ModelError, match="does not hold"):
        get_files(tmp_path)
    (tmp_path / f"{NAME}.xml").write_text("<net/>")
    with pytest.raises(ModelError, match="SHA-256"):
        get_files(tmp_path)


def test_images_and_a_video_become_a_pack_that_trains(tmp_path):
    (tmp_path / "faces/day").mkdir(parents=True)
    images = [cv2.cvtColor(small.looks().images[row], cv2.COLOR_RGB2BGR) for row in (*range(7), small.looks().closed)]
    cv2.imwrite(str(tmp_path / "faces/day/open.JPG"), images[0])
    cv2.imwrite(str(tmp_path / "faces/shut.png"), images[-1])
    (tmp_path / "faces/._shut.png").write_text("left by macOS")
    video = cv2.VideoWriter(str(tmp_path / "faces/clip.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 30, (640, 480))
    for image in images[:-1]:
        video.write(image)
    video.release()
    taught, corpus = tmp_path / "taught.pack", tmp_path / "corpus.pack"
    label = ["label", tmp_path / "faces", "--teacher", "own", "--config", "lipe", "--variants", 1, "--out", taught]
    assert small.command(*label) == 0
    frames = load_pack(taught)
    assert (frames.subjects, np.bincount(frames.columns["session"]).tolist()) == (["clip", "open"], [4, 2])
    seen_rad, mirrored_rad = frames.columns["teacher_rad"][-2:, 0]
    assert seen_rad > 0 > mirrored_rad

    save_pack(small.frames(small.config("lipe").layout), corpus, small=True)
    train = ["train", "--config", "lipe", *small.SET_SHORT, "--out", tmp_path / "run"]
    assert "Pass it with --labelled" in small.command(*train, taught)
    assert "no teacher's labels" in small.command(*train, corpus, "--labelled", corpus)
    assert small.command(*train, corpus, "--labelled", taught) == 0


def test_a_pack_is_labelled_as_the_runtime_reads_its_faces(tmp_path):
    model = Model("multirate")
    save_pack(small.frames(model.fine.layout), tmp_path / "a.pack", small=False)
    frames = label_faces([tmp_path / "a.pack"], OwnTeacher(model), [], every=5)
    assert not frames.patches
    expected_rad = [model.fine.read(sample.face).angles_rad for sample in small.session().samples[::5]]
    np.testing.assert_allclose(frames.columns["teacher_rad"][: len(expected_rad)], expected_rad, atol=0.003)


@pytest.mark.parametrize(
    ("file", "teacher", "message"),
    [
        ("wall.png", "own", "No face with open eyes"),
        ("text.png", "own", "not an image"),
        ("missing", "own", "does not exist"),
        ("wall.png", "l2cs", "--weights"),
        ("wall.png", "intl", "Did you mean 'intel'"),
    ],
)
def test_what_cannot_be_labelled_is_explained(tmp_path, file, teacher, message):
    cv2.imwrite(str(tmp_path / "wall.png"), np.full((100, 100, 3), 128, np.uint8))
    (tmp_path / "text.png").write_text("words")
    label = ["label", tmp_path / file, "--teacher", teacher, "--config", "emc", "--out", tmp_path / "out"]
    assert message in small.command(*label)
