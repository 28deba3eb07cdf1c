import numpy as np
import pytest

from emc_gaze import GazeError, Screen
from emc_gaze.analysis.study.log import Dot, read_log
from emc_gaze.analysis.study.offset import align
from emc_gaze.arrays import unit
from emc_gaze.calibration.routines.patterns import grid
from emc_gaze.geometry.screen import Target

CLEAN = "start_s,end_s,kind,name,x,y\n1.5,2.5,calibration,,0.25,0.5\n61.25,75,trial,café,,\n"
HEADER = "start_s,end_s,kind,name,x,y,x_px,y_px\n"


def read(tmp_path, content, screen=None):
    path = tmp_path / "p.events.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_log(path, screen)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        "start_s,end_s,kind,name,x,y,x_px,y_px\n1.5,2.5,calibration,NA,NA,NA,200,300\n61.25,75,trial,café,NA,NA,NA,NA",
        (
            'Study 3, "pilot"\n,,\nSTART_S, End (s) ,Kind,Name,X,Y,note\n\n1.5,2.5, Calibration,,.25,0.5,ok\n,,,,,\n'
            "01:01.25,0:01:15,TRIAL,café"
        ),
        'kind,name,start_s,end_s,x_px,y_px\ntrial,café,"61,25",75\ncalibration,,"00:01,5","2,5",200,300\n',
    ],
)
def test_a_log_reads_the_same_however_it_was_saved(tmp_path, content):
    log = read(tmp_path, content, Screen(800, 600))
    assert [(dot.start_s, dot.end_s, dot.kind, dot.target.point) for dot in log.dots] == [
        (1.5, 2.5, "calibration", (0.25, 0.5))
    ]
    assert [(trial.start_s, trial.end_s, trial.name) for trial in log.trials] == [(61.25, 75, "café")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + "\n1,2,calibraton,,0,0", "row 3: kind must be"),
        (HEADER + "1,,trial", "row 2: end_s must be a number .* not empty"),
        (HEADER + "nan,2,trial", "row 2: start_s must be a number"),
        (HEADER + "1:75,200,trial", "row 2: start_s must be a number"),
        (HEADER + "2,1,trial", "row 2: end_s, 1, must be after"),
        (HEADER + "1700000000,1700000001,trial", "row 2: times are seconds from the video's start"),
        (HEADER + "1,2,validation,,960,540", "row 2: x and y run from 0 to 1"),
        (HEADER + "1,2,validation,,,,960,540", "row 2: .*--screen-px"),
        (HEADER + "1,2,validation", "row 2: a dot needs x and y"),
        (HEADER + '1.5,"1,234",trial', "row 2: end_s is '1,234', but row 2 has '.'"),
        (HEADER + "1,5,trial\n3,6,trial", "row 3: it starts before row 2 has ended"),
        (HEADER + '1,2,trial,"a,,,,\n3,4,trial,b,,,,\n', "row 2: a quotation mark is not closed"),
        ("start_s,end_s,kind,x,y\n1,2,validation,0,5,0,5", "row 2: it has more cells"),
        ("start_s,kind\n1,trial", "row 1: the header has no column end_s"),
        (CLEAN.encode("cp1252"), "row 3: this is not UTF-8"),
        (HEADER, "no row below its header"),
        ("", "no header row"),
        pytest.param(CLEAN * 100_000, "too large", id="large"),
    ],
)
def test_a_fault_is_named_with_its_row(tmp_path, content, message):
    with pytest.raises(GazeError, match=message):
        read(tmp_path, content)


def test_3d_points_and_stimuli_have_columns_of_their_own(tmp_path):
    log = read(tmp_path, "start_s,end_s,kind,x_m,y_m,z_m,stimulus\n1,2,validation,0.1,-0.2,0\n2,3,trial,,,,pics\\a.png")
    assert log.dots[0].target.position_m == (0.1, -0.2, 0)
    assert (log.trials[0].name, log.trials[0].stimulus) == ("a", "pics/a.png")


def test_a_trial_separates_calibrations_but_a_drift_check_joins_the_last(tmp_path):
    kinds = ["calibration"] * 5 + ["trial"] + ["calibration"] * 6 + ["trial", "calibration"]
    log = read(tmp_path, HEADER + "".join(f"{n},{n + 1},{kind},,0,0\n" for n, kind in enumerate(kinds)))
    assert [len(block) for block in log.blocks("calibration")] == [5, 7]


def aligned(offset_s, *, shown_s=1.0, between=None, gain=0.7):
    """Eyes that reach each dot 0.22 s after it appears, with 1.4° of noise. In a pause they look at `between`."""
    screen, points, origin_m = Screen(), np.array(grid(9)), np.array([0, 0, 0.5])
    dots = [
        Dot(row=n, start_s=n + offset_s, end_s=n + shown_s + offset_s, kind="calibration", target=Target(point=point))
        for n, point in enumerate(points)
    ]
    times_s = np.arange(0.22, 9.22, 1 / 30) + 0.01
    looked_at = points[(times_s - 0.22).astype(int)]
    if between:
        looked_at[(times_s - 0.22) % 1 > shown_s] = between
    directions = unit(screen.plane.position_m(gain * looked_at) - origin_m)
    directions += np.random.default_rng(0).normal(0, 0.017, directions.shape)
    return align(dots, screen, times_s, np.tile(origin_m, (len(times_s), 1)), directions).offset_s


@pytest.mark.parametrize("offset_s", [-1.0, -0.5, 0.0, 0.13, 0.5, 0.8])
@pytest.mark.parametrize("pauses", [{}, {"shown_s": 0.6}, {"shown_s": 0.6, "between": (0.5, 0.5)}])
def test_the_clocks_offset_is_found_also_past_the_limit(offset_s, pauses):
    assert aligned(offset_s, **pauses) == pytest.approx(offset_s, abs=0.04)


def test_a_stare_tells_no_offset():
    assert aligned(0.2, gain=0.0) is None
