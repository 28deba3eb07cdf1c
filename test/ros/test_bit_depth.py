import cv2
import numpy as np
import pytest
from sensor_msgs.msg import CompressedImage, Image

from emc_gaze_ros.links import IMAGE
from emc_gaze_ros.messages.images import driver_format


def raw(samples):
    return Image(encoding="mono16", width=64, height=48, step=128, data=samples.tobytes())


def png(samples):
    return CompressedImage(format="png", data=cv2.imencode(".png", samples)[1].tobytes())


@pytest.mark.parametrize(
    ("subscribe", "encode"),
    [
        (IMAGE.decoder, raw),
        (lambda: driver_format("ir")[1], raw),
        (lambda: driver_format("ir/compressed")[1], png),
    ],
    ids=["image_raw", "driver", "compressed"],
)
def test_each_subscription_remembers_its_own_cameras_depth(subscribe, encode):
    bright, dim = (encode(np.full((48, 64), level, "<u2")) for level in (4000, 1000))
    first, second = subscribe(), subscribe()
    assert [first(bright).max(), first(dim).max(), second(dim).max()] == [250, 62, 250]
