import struct

import cv2
import numpy as np
import pytest
from clips import degrees_between, demo_images, settled_frames
from drivers import colour_encodings, padded_rows

from emc_gaze import Tracker
from emc_gaze.camera.images import checked_rgb, decode_compressed, decode_raw
from emc_gaze.errors import ImageError

HEIGHT, WIDTH = 48, 64
ROWS, COLUMNS = np.mgrid[:HEIGHT, :WIDTH]
# Smooth, so that subsampling loses little; unlike in each channel, so that a swap shows.
RGB = np.dstack([160 + COLUMNS, 80 + ROWS, 70 - COLUMNS // 2]).astype(np.uint8)
COLOUR = colour_encodings(RGB)


def decode(samples, encoding, padding=0, size_px=(WIDTH, HEIGHT), **fields):
    rows = padded_rows(samples, padding)
    fields = {"width_px": size_px[0], "height_px": size_px[1], "step_bytes": rows.shape[1]} | fields
    return decode_raw(rows.tobytes(), encoding=encoding, **fields)


def compressed(extension, rgb=RGB):
    return cv2.imencode(extension, rgb[..., ::-1])[1].tobytes()


def test_the_same_face_gives_the_same_gaze_in_every_encoding():
    tracker, rgb = Tracker(max_faces=1), demo_images()[settled_frames("grid")[4]]
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    raw = colour_encodings(rgb) | {"mono8": grey, "mono16": grey.astype("<u2") << 4}
    images = {name: decode(samples, name, 5, (640, 480)) for name, samples in raw.items()}
    images |= {extension: decode_compressed(compressed(extension, rgb)) for extension in (".jpg", ".png")}
    directions = {name: tracker.estimate(tracker.observe(image)[0]).direction for name, image in images.items()}
    for name, direction in directions.items():
        assert degrees_between(direction, directions["rgb8"]) < (2 if name.startswith(("mono", "bayer")) else 0.5), name


@pytest.mark.parametrize("padding", [0, 7])
@pytest.mark.parametrize("encoding", COLOUR)
def test_every_colour_encoding_gives_the_same_picture(encoding, padding):
    np.testing.assert_allclose(decode(COLOUR[encoding], encoding, padding).astype(int), RGB, atol=3)


@pytest.mark.parametrize(
    ("samples", "encoding", "big_endian"),
    [
        (RGB[..., 0], "mono8", False),
        (RGB[..., 0].astype("<u2") << 8, "mono16", False),
        (RGB[..., 0].astype("<u2") << 2, "mono16", False),
        ((RGB[..., 0].astype(int) << 4).astype(">u2"), "mono16", True),
    ],
)
def test_grey_keeps_its_brightness_at_any_bit_depth(samples, encoding, big_endian):
    np.testing.assert_array_equal(decode(samples, encoding, 3, big_endian=big_endian), RGB[..., [0, 0, 0]])


@pytest.mark.parametrize(("extension", "tolerance"), [(".png", 0), (".jpg", 5)])
def test_compressed_images_give_the_same_picture(extension, tolerance):
    np.testing.assert_allclose(decode_compressed(compressed(extension)).astype(int), RGB, atol=tolerance)


@pytest.mark.parametrize(
    ("encoding", "fields", "cause"),
    [
        ("32FC1", {}, "Unknown image encoding '32FC1'"),
        ("rgb8", {"width_px": 0, "height_px": 0}, "too small"),
        ("rgb8", {"height_px": 8}, "too small"),
        ("rgb8", {"width_px": 50_000, "height_px": 50_000}, "too large"),
        ("rgb8", {"height_px": HEIGHT + 1}, "cut short"),
        ("rgb8", {"step_bytes": 0}, "cut short"),
        ("rgba8", {}, "cut short"),
        ("yuyv", {"width_px": WIDTH - 1}, "even size"),
    ],
)
def test_a_bad_raw_image_is_refused_with_its_cause(encoding, fields, cause):
    with pytest.raises(ImageError, match=cause):
        decode(RGB, encoding, **fields)


@pytest.mark.parametrize("extension", [".png", ".jpg"])
@pytest.mark.parametrize("end", [12, -60])
def test_a_cut_short_compressed_image_is_refused(extension, end):
    with pytest.raises(ImageError, match="cut short"):
        decode_compressed(compressed(extension)[:end])


@pytest.mark.parametrize(("data", "cause"), [(b"", "empty"), (compressed(".bmp"), "neither")], ids=["empty", "bmp"])
def test_other_formats_are_refused(data, cause):
    with pytest.raises(ImageError, match=cause):
        decode_compressed(data)


@pytest.mark.parametrize(("extension", "layout", "order"), [(".png", ">II", 1), (".jpg", ">HH", -1)])
def test_a_huge_compressed_image_is_refused_by_its_header(extension, layout, order):
    size = struct.pack(layout, *(WIDTH, HEIGHT)[::order])
    with pytest.raises(ImageError, match="30000x30000 image is too large"):
        decode_compressed(compressed(extension).replace(size, struct.pack(layout, 30_000, 30_000), 1))


@pytest.mark.parametrize("extension", [".png", ".jpg"])
def test_a_damaged_compressed_image_is_decoded_or_refused(extension):
    rng, refused = np.random.default_rng(0), 0
    for _ in range(200):
        data = np.frombuffer(compressed(extension), np.uint8).copy()
        data[rng.integers(len(data), size=3)] = rng.integers(256, size=3)
        try:
            checked_rgb(decode_compressed(data))
        except ImageError:
            refused += 1
    assert refused > 10
