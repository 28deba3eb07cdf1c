"""Running a teacher once. Its labels stay with the students' inputs, so training needs neither it nor the images."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from rich.progress import track

from emc_gaze.errors import StorageError
from emc_gaze.estimation.patches import PatchLayout
from emc_gaze_training.data.frames import Frames, face_frames, join
from emc_gaze_training.data.labelled import with_labels
from emc_gaze_training.data.pack import PACK_SUFFIX, load_pack
from emc_gaze_training.teachers.pictures import PictureReader, picture_files
from emc_gaze_training.teachers.teacher import Picture, Teacher

_BATCH_PICTURES = 32


def label_faces(
    places: Sequence[Path], teacher: Teacher, layouts: Sequence[PatchLayout], *, variants: int = 0, every: int = 1
) -> Frames:
    """Label one in `every` faces of some images, videos, sessions or packs, and keep the patches of `layouts`."""
    needed = list(dict.fromkeys([*layouts, *filter(None, [teacher.layout])]))
    reader = PictureReader(variants)
    parts = [
        with_labels(frames.with_layouts(layouts), *teacher.label(frames, pictures))
        for path in track(picture_files(places), "Labelling")
        for frames, pictures in _batches(path, reader, needed, every)
    ]
    if not parts:
        raise StorageError(f"No face with open eyes in {', '.join(map(str, places))}.")
    return join(parts)


def _batches(
    path: Path, reader: PictureReader, layouts: Sequence[PatchLayout], every: int
) -> Iterator[tuple[Frames, list[Picture]]]:
    if path.suffix == PACK_SUFFIX:
        frames = load_pack(path)
        rows = np.flatnonzero(frames.columns.get("visible", np.ones(len(frames))))[::every]
        if len(rows):
            yield frames.select(rows), []
        return
    pictures = islice(reader.read(path), 0, None, every)
    while batch := list(islice(pictures, _BATCH_PICTURES)):
        yield face_frames(path.stem, [picture.face for picture in batch], layouts), batch
