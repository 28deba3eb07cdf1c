from clips import DEMO_CLIP

from emc_gaze.sources import VideoSource


def test_a_file_given_by_url_ends_without_an_error():
    source = VideoSource(f"file://{DEMO_CLIP}")
    assert not source.is_live
    assert sum(1 for _ in source) == source.frame_count
