from pathlib import Path

import pytest

from emc_gaze.attention import AttentionTarget, load_targets
from emc_gaze.errors import SettingsError
from emc_gaze.geometry.screen import Screen

ROOT = Path(__file__).resolve().parents[3]
EXAMPLE = ROOT / "examples/targets.yaml"


def test_the_example_in_the_docs_holds_a_point_a_sphere_a_rectangle_and_an_area():
    assert EXAMPLE.read_text() in (ROOT / "docs/attention.md").read_text()
    assert load_targets(EXAMPLE) == (
        AttentionTarget(name="button", position_m=(0.2, 0.15, 0)),
        AttentionTarget(name="hand", frame="gripper_link", radius_m=0.06),
        AttentionTarget(name="table", frame="base_link", position_m=(0.6, 0, 0.72), size_m=(0.5, 0.8)),
        AttentionTarget(name="left", screen_polygon=((0, 0), (0.5, 0), (0.5, 1), (0, 1)), trials=("first", "second")),
    )


def test_names_stay_text_and_numbers_are_read_as_typed(tmp_path):
    path = tmp_path / "targets.yaml"
    path.write_text("targets:\r\n- {name: 007, position_m: [1, .5, 1e-2]}\r\n- {name: no, frame: a}", "utf-8-sig")
    assert [(each.name, each.position_m) for each in load_targets(path)] == [("007", (1, 0.5, 0.01)), ("no", (0, 0, 0))]


def test_an_area_is_the_same_as_a_rect_or_a_polygon_in_fractions_or_pixels(tmp_path):
    path = tmp_path / "targets.yaml"
    path.write_text(
        """targets:
        - {name: left, screen_rect: [0, 0.25, 0.5, 1], trials: 01}
        - {name: left, screen_rect_px: [0, 150, 400, 600], trials: [2, b]}
        - {name: c, screen_polygon: [[0, 0.25], [0.5, 0.25], [0.5, 1], [0, 1]]}
        - {name: d, screen_polygon_px: [[0, 150], [400, 150], [400, 600], [0, 600]]}"""
    )
    targets = load_targets(path, Screen(800, 600))
    assert {each.screen_polygon for each in targets} == {((0, 0.25), (0.5, 0.25), (0.5, 1), (0, 1))}
    assert [each.trials for each in targets] == [("01",), ("2", "b"), (), ()]
    with pytest.raises(SettingsError, match="outside a screen of 640x480"):
        load_targets(path, Screen(640, 480))


def test_a_name_may_hold_joiners_and_wide_spaces(tmp_path):
    name, path = "👩\u200d🔧\u3000机", tmp_path / "targets.yaml"
    path.write_text(f"targets:\n- {{name: {name}, frame: a}}", "utf-8")
    assert load_targets(path)[0].name == name


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has a line `targets:`"),
        ("version: 2\ntargets: []", "version 1"),
        ("targets:\n  name: cup", "a dash before each"),
        ("targets:\n- {name: cup}", "needs a name, and a position_m"),
        ("targets:\n- {name: cup, position: [0, 0, 1]}", "Did you mean 'position_m'"),
        ("targets:\n- {name: cup, position_m: [0,3, 0,2, 0]}", "3 finite numbers"),
        ("targets:\n- {name: cup, position_m: [nan, 0, 0]}", "3 finite numbers"),
        ("targets:\n- {name: cup, frame: a, radius_m: 5 cm}", "radius_m of 'cup'"),
        ("targets:\n- {name: cup, frame: a, radius_m: 1, size_m: [1, 1]}", "no radius_m"),
        ("targets:\n- {name: a, screen_rect: [0, 0, 960, 1080]}", "screen_rect_px"),
        ("targets:\n- {name: a, screen_rect: [0, 0, 0,5, 1]}", "4 numbers"),
        ("targets:\n- {name: a, screen_rect: [0.5, 0, 0.5, 1]}", "bottom right"),
        ("targets:\n- {name: a, screen_rect: [0, 0, inf, 1]}", "corners"),
        ("targets:\n- {name: a, screen_rect_px: [0, 0, 9, 9]}", "size in pixels must be given"),
        ("targets:\n- {name: a, screen_rect: [0, 0, 1, 1], frame: b}", "takes no frame"),
        ("targets:\n- {name: a, screen_rect: [0, 0, 1, 1], screen_polygon: []}", "no room"),
        ("targets:\n- {name: a, screen_polygon: []}", "3 to 200 corners"),
        ("targets:\n- {name: a, screen_polygon: [00, 10, 01]}", "3 to 200 corners"),
        ("targets:\n- {name: a, screen_polygon: [[0, 0], [1, 0], [0, 1], [1, 1]]}", "crosses itself"),
        ("targets:\n- {name: a, screen_polygon: [[0, 0], [0.5, 0.5], [1, 1]]}", "on one line"),
        ("targets:\n- {name: a, frame: a, trials: }", "list of names"),
        ("targets:\n- {name: a, frame: a, trials: [x, y]}\n- {name: a, frame: b, trials: y}", "2 targets are named"),
        ("targets:\n- {name: a, frame: a, trials: [x]}\n- {name: a, frame: b}", "2 targets are named"),
        ("targets:\n- {name: face_3, frame: a}", "reserved"),
        ("targets:\n" + "- {name: cup, frame: a}\n" * 2, "2 targets are named 'cup'"),
        ("targets:\n" + "- {name: cup, frame: a}\n" * 257, "at most 256"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, text, cause):
    path = tmp_path / "mine.yaml"
    path.write_text(text)
    with pytest.raises(SettingsError, match=f"mine.yaml.*{cause}"):
        load_targets(path)
