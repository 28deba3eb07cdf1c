"""The bundled rendered clip as a bag: nine calibration targets, then five validation targets."""

import csv
import json
from contextlib import closing

import numpy as np
from clips import demo_images, demo_truth
from rosbags.rosbag2 import Reader

from emc_gaze import Gaze, Intrinsics, Reason, Screen, Tracker
from emc_gaze.bags.evaluation import evaluate_bag
from emc_gaze.bags.playback import Playback
from emc_gaze.bags.reader import Bag
from emc_gaze.bags.writer import write_bag
from emc_gaze.paths import DEMO_CLIP
from emc_gaze_training.bags import Exposure, Script, write_footage


def write_demo_bag(path, *, every=3, **options):
    """`every` thins the frames out."""
    rows, setup = demo_truth(), json.loads(DEMO_CLIP.with_suffix(".json").read_text())
    points = [*{row["target_index"]: tuple(row["target"]) for row in rows}.values()]
    camera = Intrinsics(**setup["intrinsics"])
    script = Script(screen=Screen(**setup["screen"]), camera=camera, calibration=points[:9], validation=points[9:])
    footage = [
        Exposure(rgb=rgb, truth=truth_of(row), look=row["target_index"])
        for rgb, row in zip(demo_images(), rows, strict=True)
    ]
    write_footage(path, script, footage[::every], **options)
    return path


def truth_of(row):
    direction = np.array(row["direction"])
    return Gaze(
        face_id=0,
        stamp_s=row["stamp_s"],
        reason=Reason.OK,
        calibrated=False,
        point=tuple(row["point"]),
        origin=np.array(row["origin_m"]),
        direction=direction,
        head_direction=direction,
        radius_rad=0.0,
    )


def messages_of(path):
    """Topic, type, time and bytes of each message."""
    with Reader(path) as reader:
        return [(each.topic, each.msgtype, time_ns, bytes(data)) for each, time_ns, data in reader.messages()]


def write_messages(path, messages, storage="mcap"):
    with write_bag(path, storage) as bag:
        for message in sorted(messages, key=lambda message: message[2]):
            bag.write(*message)
    return path


def evaluated(path, folder=None, topic="", **settings):
    with closing(Bag(path, topic)) as bag:
        return evaluate_bag(Playback(bag, Tracker(**settings)), folder)


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
