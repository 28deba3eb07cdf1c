import struct
import zlib
from contextlib import closing

import cv2
import numpy as np
import pytest
from clips import degrees_between, demo_images, settled_frames
from drivers import colour_encodings, padded_rows
from footage import write_messages

from emc_gaze import Tracker
from emc_gaze.bags import types
from emc_gaze.bags.playback import Playback
from emc_gaze.bags.reader import Bag
from emc_gaze.camera.bit_depth import BitDepth
from emc_gaze.camera.images import checked_rgb, decode_compressed, decode_raw
from emc_gaze.errors import ImageError
from emc_gaze.messages.encode import header_fields
from emc_gaze.pipeline import Pipeline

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


@pytest.mark.parametrize(
    "fault", [np.s_[0, 0], np.s_[20:22, 30:32], np.s_[0], np.s_[:, 9]], ids=["pixel", "cluster", "row", "column"]
)
@pytest.mark.parametrize("hot", [4095, 65535])
@pytest.mark.parametrize("encoding", ["mono16", "rgb16", "rgba16", "bayer_rggb16", "png"])
def test_hot_pixels_leave_a_stills_brightness_alone(encoding, hot, fault):
    def decoded(samples):
        return decode_compressed(compressed(".png", samples)) if encoding == "png" else decode(samples, encoding)

    narrow = {"mono16": RGB[..., 0], "bayer_rggb16": COLOUR["bayer_rggb8"], "rgba16": COLOUR["rgba8"]}.get(
        encoding, RGB
    )
    samples = narrow.astype("<u2") << 2
    if encoding == "rgba16":
        samples[..., 3] = 65535
    samples[fault] = hot
    expected = RGB[..., [0, 0, 0]] if encoding == "mono16" else RGB
    assert (abs(decoded(samples).astype(int) - expected) <= 3).mean() > 0.9


def greys(levels, depth):
    return [decode(np.full((HEIGHT, WIDTH), level, "<u2"), "mono16", depth=depth)[0, 0, 0] for level in levels]


def test_a_stream_keeps_its_depth_when_the_light_wavers_or_dims():
    assert greys([1030, 1020, 1030, 1020, 400], BitDepth()) == [128, 127, 128, 127, 50]


def test_a_stream_recovers_from_a_covered_lens_and_from_a_corrupt_frame():
    assert greys([3, 4000, 65535, 4000], BitDepth()) == [3, 250, 255, 250]
    assert greys([65535] + [16000] * 300, BitDepth())[-1] == 250


def test_a_bags_frames_share_one_depth(tmp_path, monkeypatch):
    fields = {"width": WIDTH, "height": HEIGHT, "encoding": "mono16", "step": 2 * WIDTH}
    frames = [{"data": np.full(HEIGHT * WIDTH, level, "<u2").view(np.uint8)} for level in (4000, 1000)]
    messages = [
        ("/ir", types.IMAGE, n * 10**9, fields | frame | {"header": header_fields(n)})
        for n, frame in enumerate(frames, 1)
    ]
    seen = []
    monkeypatch.setattr(Pipeline, "find", lambda _, rgb, *rest: seen.append(rgb.max()) or [])
    with closing(Bag(write_messages(tmp_path / "bag", messages))) as bag:
        list(Playback(bag, Tracker()))
    assert seen == [250, 62]


def test_a_bright_patch_in_the_dark_is_not_burnt_out():
    samples = np.full((480, 640), 40, "<u2")
    samples[100:110, 100:110] = 3200
    assert decode(samples, "mono16", size_px=(640, 480)).max() == 200


def test_a_png_chunk_that_claims_gigabytes_is_refused():
    data = compressed(".png")
    start = data.index(b"IDAT")
    with pytest.raises(ImageError, match="damaged"):
        decode_compressed(data[: start - 4] + struct.pack(">I", 2**31 - 1) + data[start:])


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
    data = bytearray(compressed(extension).replace(size, struct.pack(layout, 30_000, 30_000), 1))
    if extension == ".png":
        data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(ImageError, match="30000x30000 image is too large"):
        decode_compressed(data)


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
