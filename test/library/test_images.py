import struct

import cv2
import numpy as np
import pytest

from emc_gaze.errors import ImageError
from emc_gaze.images import decode_compressed, decode_raw

HEIGHT, WIDTH = 48, 64
ROWS, COLUMNS = np.mgrid[:HEIGHT, :WIDTH]
# Smooth, so that subsampling loses little; unlike in each channel, so that a swap shows.
RGB = np.dstack([160 + COLUMNS, 80 + ROWS, 70 - COLUMNS // 2]).astype(np.uint8)
R, G, B = np.moveaxis(RGB.astype(float), 2, 0)
Y = np.rint(16 + 0.257 * R + 0.504 * G + 0.098 * B).astype(np.uint8)
U = np.rint(128 - 0.148 * R - 0.291 * G + 0.439 * B).astype(np.uint8)
V = np.rint(128 + 0.439 * R - 0.368 * G - 0.071 * B).astype(np.uint8)
OPAQUE = np.full_like(Y, 255)
YUYV = np.dstack([Y[:, ::2], U[:, ::2], Y[:, 1::2], V[:, ::2]])
UYVY = YUYV[..., [1, 0, 3, 2]]


def mosaic(pattern):
    channels = np.array(["rgb".index(colour) for colour in pattern]).reshape(2, 2)
    return RGB[ROWS, COLUMNS, channels[ROWS % 2, COLUMNS % 2]]


def planes(first, second):
    return np.vstack([Y, np.dstack([first[::2, ::2], second[::2, ::2]]).reshape(-1, WIDTH)])


COLOUR = {
    "rgb8": RGB,
    "bgr8": RGB[..., ::-1],
    "8UC3": RGB[..., ::-1],
    "rgba8": np.dstack([RGB, OPAQUE]),
    "bgra8": np.dstack([RGB[..., ::-1], OPAQUE]),
    "rgb16": RGB.astype("<u2") << 8,
    "yuv422": UYVY,
    "uyvy": UYVY,
    "yuv422_yuy2": YUYV,
    "yuyv": YUYV,
    "nv12": planes(U, V),
    "nv21": planes(V, U),
    **{f"bayer_{pattern}8": mosaic(pattern) for pattern in ("rggb", "bggr", "gbrg", "grbg")},
    "bayer_rggb16": mosaic("rggb").astype("<u2") << 8,
}


def decode(samples, encoding, padding=0, **fields):
    rows = np.frombuffer(samples.tobytes(), np.uint8).reshape(len(samples), -1)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=255)
    fields = {"width_px": WIDTH, "height_px": HEIGHT, "step_bytes": rows.shape[1]} | fields
    return decode_raw(rows.tobytes(), encoding=encoding, **fields)


def compressed(extension):
    return cv2.imencode(extension, RGB[..., ::-1])[1].tobytes()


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


@pytest.mark.parametrize("data", [b"", compressed(".bmp")], ids=["empty", "bmp"])
def test_other_formats_are_refused(data):
    with pytest.raises(ImageError, match="neither JPEG nor PNG"):
        decode_compressed(data)


@pytest.mark.parametrize(("extension", "layout", "order"), [(".png", ">II", 1), (".jpg", ">HH", -1)])
def test_a_huge_compressed_image_is_refused_by_its_header(extension, layout, order):
    size = struct.pack(layout, *(WIDTH, HEIGHT)[::order])
    with pytest.raises(ImageError, match="30000x30000 image is too large"):
        decode_compressed(compressed(extension).replace(size, struct.pack(layout, 30_000, 30_000), 1))
