"""Unlabelled faces, from images, videos and sessions."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cached_property
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.camera.images import MIN_SIDE_PX
from emc_gaze.camera.sources import VideoSource
from emc_gaze.errors import SourceError
from emc_gaze.faces.face import MIN_EYE_SPAN_PX
from emc_gaze.faces.finder import FaceFinder
from emc_gaze.paths import user_path
from emc_gaze.storage.session import load_session
from emc_gaze_training.teachers.teacher import Picture

_IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff")
_VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm")
_SESSION_SUFFIX = ".npz"
_VIDEO_STEP_S = 0.2  # closer frames teach nothing new
_MAX_SIDE_PX = 1920
_VARIANT_SPANS_PX = (55, 130)  # between the outer eye corners, as webcams see people
_VARIANT_ROLL_DEG = 10


def picture_files(places: Sequence[Path]) -> list[Path]:
    """The files named, and the images, videos and sessions in and below the folders named."""
    suffixes = (*_IMAGE_SUFFIXES, *_VIDEO_SUFFIXES, _SESSION_SUFFIX)
    paths = []
    for place in (user_path(place) for place in places):
        if not place.exists():
            raise SourceError(f"{place} does not exist.")
        if place.is_dir():
            # Hidden files include the `._photo.jpg` that macOS leaves beside each image.
            paths += sorted(path for path in place.rglob("[!.]*") if path.suffix.lower() in suffixes)
        else:
            paths.append(place)
    return paths


class PictureReader:
    """Gives the largest face of each image, if its eyes are open and large enough, and `variants` changed copies."""

    def __init__(self, variants: int = 0) -> None:
        self._variants = variants
        self._random = np.random.default_rng(0)

    @cached_property
    def _finder(self) -> FaceFinder:
        return FaceFinder(max_faces=1)

    def read(self, path: Path) -> Iterator[Picture]:
        if path.suffix == _SESSION_SUFFIX:
            yield from (Picture(sample.face) for sample in load_session(path).samples if not sample.face.blinking)
            return
        for rgb in _images(path):
            for original in self._find(_scaled(rgb, min(_MAX_SIDE_PX / max(rgb.shape), 1))):
                yield original
                for number in range(self._variants):
                    yield from self._find(self._varied(original, mirrored=number % 2 == 0))

    def _find(self, rgb: Array) -> list[Picture]:
        faces = self._finder.observe(rgb) if min(rgb.shape[:2]) >= MIN_SIDE_PX else []
        usable = [face for face in faces if face.eye_region and not face.blinking]
        return [Picture(face, rgb) for face in usable if face.eye_span_px >= MIN_EYE_SPAN_PX]

    def _varied(self, picture: Picture, *, mirrored: bool) -> Array:
        """The mesh errs differently on each copy, which no change to its landmarks could imitate."""
        assert picture.rgb is not None
        scale = min(self._random.uniform(*_VARIANT_SPANS_PX) / picture.face.eye_span_px, 1)
        rgb = _scaled(picture.rgb, scale)
        center_px = (picture.face.landmarks_px[:, :2].mean(axis=0) * scale).tolist()
        turn = cv2.getRotationMatrix2D(center_px, self._random.uniform(-1, 1) * _VARIANT_ROLL_DEG, 1)
        turned = cv2.warpAffine(rgb, turn, rgb.shape[1::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        return cv2.flip(turned, 1) if mirrored else turned


def _scaled(rgb: Array, scale: float) -> Array:
    return rgb if scale == 1 else cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _images(path: Path) -> Iterator[Array]:
    if path.suffix.lower() in _IMAGE_SUFFIXES:
        bgr = cv2.imread(str(path))
        if bgr is None:
            raise SourceError(f"{path} is not an image that OpenCV reads.")
        yield cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)
        return
    with closing(VideoSource(str(path))) as video:
        if video.is_live:
            raise SourceError(f"{path} is a camera. Record a video or a session first.")
        yield from (frame.rgb for frame in islice(video, 0, None, max(round(video.rate_hz * _VIDEO_STEP_S), 1)))
