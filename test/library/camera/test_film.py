from contextlib import closing

import av
import numpy as np
import pytest
from films import beep_s, greys, write_film

from emc_gaze.camera.film import Film
from emc_gaze.camera.sources import VideoSource

TIMES_S = [0, 0.04, 0.08, 0.4, 0.44, 0.8, 0.92, 1.0]


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".webm", ".avi"])
def test_a_film_keeps_its_sources_times_sound_and_colours(tmp_path, suffix):
    source = VideoSource(write_film(tmp_path / "phone.mp4", greys(8), TIMES_S, beep_s=0.5))
    path, odd = tmp_path / f"drawn{suffix}", np.full((51, 65, 3), (200, 80, 30), np.uint8)
    with closing(Film(path, suffix, source)) as film:
        for frame in source:
            film.add(odd, frame.position_s)
        film.finish()
    frames = list(VideoSource(path))
    assert [frame.position_s for frame in frames] == pytest.approx(TIMES_S, abs=0.021 if suffix == ".avi" else 1e-3)
    assert frames[0].rgb[20, 20] == pytest.approx((200, 80, 30), abs=4)
    assert beep_s(path) == pytest.approx(0.5, abs=0.025)
    with av.open(str(path)) as file:  # what browsers play
        assert (file.streams.video[0].name, file.streams.video[0].pix_fmt) in [("h264", "yuv420p"), ("vp9", "yuv420p")]
