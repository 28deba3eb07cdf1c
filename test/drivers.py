"""A picture as camera drivers encode it. Written from the formats' definitions, so that it checks the decoder."""

import numpy as np


def colour_encodings(rgb):
    """The samples of each ROS encoding."""
    r, g, b = np.moveaxis(rgb.astype(float), 2, 0)
    y = np.rint(16 + 0.257 * r + 0.504 * g + 0.098 * b).astype(np.uint8)
    u = np.rint(128 - 0.148 * r - 0.291 * g + 0.439 * b).astype(np.uint8)
    v = np.rint(128 + 0.439 * r - 0.368 * g - 0.071 * b).astype(np.uint8)
    opaque = np.full_like(y, 255)
    yuyv = np.dstack([y[:, ::2], u[:, ::2], y[:, 1::2], v[:, ::2]])
    rows, columns = np.indices(y.shape)

    def mosaic(pattern):
        channels = np.array(["rgb".index(colour) for colour in pattern]).reshape(2, 2)
        return rgb[rows, columns, channels[rows % 2, columns % 2]]

    def planes(first, second):
        return np.vstack([y, np.dstack([first[::2, ::2], second[::2, ::2]]).reshape(-1, y.shape[1])])

    return {
        "rgb8": rgb,
        **dict.fromkeys(["bgr8", "8UC3"], rgb[..., ::-1]),
        "rgba8": np.dstack([rgb, opaque]),
        "bgra8": np.dstack([rgb[..., ::-1], opaque]),
        "rgb16": rgb.astype("<u2") << 8,
        **dict.fromkeys(["yuv422", "uyvy"], yuyv[..., [1, 0, 3, 2]]),
        **dict.fromkeys(["yuv422_yuy2", "yuyv"], yuyv),
        "nv12": planes(u, v),
        "nv21": planes(v, u),
        **{f"bayer_{pattern}8": mosaic(pattern) for pattern in ("rggb", "bggr", "gbrg", "grbg")},
        "bayer_rggb16": mosaic("rggb").astype("<u2") << 8,
    }


def padded_rows(samples, padding):
    rows = np.frombuffer(samples.tobytes(), np.uint8).reshape(len(samples), -1)
    return np.pad(rows, ((0, 0), (0, padding)), constant_values=255)
