import re
from pathlib import Path

import pytest
import yaml

from emc_gaze.errors import SettingsError
from emc_gaze.settings import PRESETS, Settings
from emc_gaze_ros.arguments import listed_parameters
from emc_gaze_ros.graph import environment
from emc_gaze_ros.options import Options
from emc_gaze_ros.parameters import FIELDS, check_change, parse

ROOT = Path(__file__).resolve().parents[2]
PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"
OWN_TRANSPORTS = [PROFILE, "FASTDDS_DEFAULT_PROFILES_FILE", "FASTDDS_BUILTIN_TRANSPORTS", "ROS_LOCALHOST_ONLY"]


def test_the_parameter_file_holds_the_defaults_of_all_that_no_preset_sets():
    values = yaml.safe_load((ROOT / "config/tracker.yaml").read_text())["/**"]["ros__parameters"]
    assert set(values) == set(FIELDS).difference(*PRESETS.values())
    assert parse(values) == (Settings(), Options())


def test_the_docs_list_every_parameter():
    assert set(FIELDS) <= set(re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/nodes.md").read_text(), re.MULTILINE))


def test_every_parameter_is_a_launch_argument():
    assert set(listed_parameters(ROOT / "config/tracker.yaml")) == set(FIELDS)


def test_values_are_read_as_people_type_them():
    settings, options = parse({"source": 2, "loop": "True", "ema_time_s": 1, "screen_center_m": [0, 1, 0]})
    assert (options.source, options.loop, options.screen.center_m, settings.ema_time_s) == ("2", True, (0, 1, 0), 1)
    settings, _ = parse({"speed_gain": "12.5", "max_faces": 2.0})
    assert (settings.speed_gain, settings.max_faces) == (12.5, 2)


def test_a_change_is_checked_with_the_other_values_but_not_refused_for_their_faults():
    check_change({"web_token": "x" * 16, "web_port": -1}, {"web_host": "0.0.0.0"})
    with pytest.raises(SettingsError, match="web_token"):
        check_change({"web_token": ""}, {"web_host": "0.0.0.0"})


@pytest.mark.parametrize("own", [None, *OWN_TRANSPORTS])
def test_our_dds_profile_is_used_unless_the_user_chose_transports(monkeypatch, own):
    for name in OWN_TRANSPORTS:
        monkeypatch.setenv(name, "1" if name == own else "")
    for name in OWN_TRANSPORTS[:2]:  # Kilted and later read the second.
        assert environment(ROOT).get(name) == (None if own else str(ROOT / "config/fastdds.xml"))
