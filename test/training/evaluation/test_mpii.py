"""A folder in MPIIFaceGaze's layout, made from the committed renders."""

import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from looks import looks
from scipy.io import savemat

from emc_gaze.errors import StorageError
from emc_gaze.storage.session import load_session
from emc_gaze_training.data.split import Split
from emc_gaze_training.evaluation.mpii import import_person, person_folders, read_annotations, read_screen
from emc_gaze_training.evaluation.results import load_results

WIDTH_MM, HEIGHT_MM = 310, 174.375
BLANK = 7


def write_person(folder, table, rows):
    """The screen's x axis runs against the camera's, and its top edge is 12 mm below the lens."""
    (folder / "Calibration").mkdir(parents=True)
    focal_px = table["intrinsics"]["fx_px"]
    mats = {
        "Camera": {"cameraMatrix": [[focal_px, 0, 319.5], [0, focal_px, 239.5], [0, 0, 1]], "distCoeffs": [[0.0] * 5]},
        "monitorPose": {"rvects": [[0], [np.pi], [0]], "tvecs": [[WIDTH_MM / 2], [12], [0]]},
        "screenSize": {"width_pixel": 1920, "height_pixel": 1080, "width_mm": WIDTH_MM, "height_mm": HEIGHT_MM},
    }
    for name, content in mats.items():
        savemat(folder / "Calibration" / f"{name}.mat", content)
    lines = []
    for number, row in enumerate(rows):
        image = folder / ("day01" if number < 24 else "day02") / f"{number:04d}.jpg"
        image.parent.mkdir(exist_ok=True)
        cv2.imwrite(str(image), looks().images[row][..., ::-1] * np.uint8(number != BLANK))
        x, y = looks().points[row]
        centre_mm = np.multiply(table["frames"][row]["origin_m"], 1000)
        target_mm = (WIDTH_MM * (0.5 - x), 12 + HEIGHT_MM * y, 0)
        numbers = [round(x * 1920), round(y * 1080), *[0] * 15, *centre_mm, *centre_mm, *target_mm]
        lines.append(f"{image.relative_to(folder)} {' '.join(map(str, numbers))} left\n")
    (folder / f"{folder.name}.txt").write_text("".join(lines))


@pytest.fixture(scope="module")
def root(tmp_path_factory, table):
    root = tmp_path_factory.mktemp("MPIIFaceGaze")
    for person in range(2):
        write_person(root / f"p{person:02d}", table, np.random.default_rng(person).permutation(looks().still)[:26])
    return root


@pytest.fixture(scope="module")
def out(root, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    toy = ["--steps", "2", "--episodes", "1", "--set", "episodes.queries=6", "--device", "cpu", "--jobs", "2"]
    command = [sys.executable, "-m", "emc_gaze_training", "mpii", root, "--out", out, *toy]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[3])
    return out


def test_the_screen_and_the_targets_are_where_the_renders_had_them(root):
    screen = read_screen(root / "p00")
    corners = np.array([(0, 0), (1, 0), (0, 1)])
    assert screen.plane.position_m(corners) == pytest.approx(looks().screen.plane.position_m(corners))
    points = [annotation.target.point for annotation in read_annotations(root / "p00/p00.txt", screen)]
    assert np.multiply(points, (1920, 1080)) == pytest.approx(np.loadtxt(root / "p00/p00.txt", usecols=(1, 2)), abs=0.5)


def test_a_day_becomes_a_session_with_16_shots_and_counts_images_without_a_face(out):
    session = load_session(out / "sessions/p00-day01.npz")
    assert [sum(sample.phase == phase for sample in session.samples) for phase in ("grid", "extra", "moved")] == [
        9,
        7,
        7,
    ]
    assert (session.subject, session.traits["frames_lost"]) == ("p00", 1)
    assert session.samples[0].face.intrinsics.cx_px == 320
    assert session.samples[0].face.head.origin_m == pytest.approx(session.truth["origin_m"][0], abs=0.06)


def test_each_person_is_scored_by_a_model_of_the_others_at_every_number_of_shots(out):
    sections = load_results(out)["sections"]
    for person, other in (("p00", "p01"), ("p01", "p00")):
        assert Split.load(out / f"runs/without-{person}/split.json").train == [other]
        assert sections[person]["people"]["subjects"] == [person]
        assert sections[person]["people"]["unscored"] == [f"{person}-day02.npz"]
    rows = [line.strip("| ").split(" | ") for line in (out / "tables.md").read_text().splitlines()]
    means = {name: [float(cell.split()[0]) for cell in cells[1:]] for name, *cells in rows if cells[:1] == ["2"]}
    assert list(means) == ["EMC-Gaze", "Ridge", "Elastic Net", "Screen centre"]
    assert len(means["EMC-Gaze"]) == 5
    assert means["Ridge"][-1] < 0.7 * means["Ridge"][0]


def test_a_list_saved_on_windows_reads_the_same(root, tmp_path):
    screen, original = read_screen(root / "p00"), root / "p00/p00.txt"
    (tmp_path / "p.txt").write_bytes(b"\xef\xbb\xbf" + original.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    first, second = (read_annotations(path, screen) for path in (original, tmp_path / "p.txt"))
    assert [(each.image, each.target) for each in first] == [(each.image, each.target) for each in second]


@pytest.mark.parametrize(
    ("column", "text", "message"),
    [(27, "", "expected 28 columns"), (0, "../0001.jpg", "named like"), (24, "1,5", "1,5"), (24, "nan", "not meet")],
)
def test_a_bad_line_is_named(root, tmp_path, column, text, message):
    first, second = (root / "p00/p00.txt").read_text().splitlines()[:2]
    fields = second.split()
    fields[column] = text
    (tmp_path / "p.txt").write_text(f"{first}\n{' '.join(fields)}\n")
    with pytest.raises(StorageError, match=f"line 2: .*{message}"):
        read_annotations(tmp_path / "p.txt", read_screen(root / "p00"))


def test_missing_files_are_named(root, tmp_path):
    with pytest.raises(StorageError, match="no folders p00 to p14"):
        person_folders(tmp_path)
    folder = shutil.copytree(root / "p00", tmp_path / "p00")
    (folder / "day01/0000.jpg").unlink()
    with pytest.raises(StorageError, match=r"0000\.jpg is missing"):
        import_person(folder, tmp_path, "auto")
    (folder / "Calibration/monitorPose.mat").write_text("")
    with pytest.raises(StorageError, match=r"rvects, tvecs from .*monitorPose\.mat"):
        read_screen(folder)
