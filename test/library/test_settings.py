import pytest

from emc_gaze import Settings
from emc_gaze.errors import SettingsError


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"fine_perod": 2}, "Did you mean 'fine_period'"),
        ({"fine_period": 0}, "between 1 and 30"),
        ({"fine_period": True}, "type int"),
        ({"fov_deg": float("nan")}, "fov_deg must be between"),
        ({"smoothing": "kalman"}, "one of ema, fixation"),
        ({"preset": "lip"}, "Did you mean 'lipe'"),
    ],
)
def test_a_bad_setting_is_named(overrides, cause):
    with pytest.raises(SettingsError, match=cause):
        Settings.from_preset(**overrides)


def test_a_whole_number_serves_as_a_float_and_overrides_beat_the_preset():
    settings = Settings.from_preset("lipe", fov_deg=70, fine_period=1)
    assert (settings.fov_deg, settings.fine_period, settings.model) == (70, 1, "lipe")
