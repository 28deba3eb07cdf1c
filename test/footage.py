"""Reading, editing and evaluating bags."""

import csv
from contextlib import closing

from rosbags.rosbag2 import Reader

from emc_gaze import Tracker
from emc_gaze.bags.evaluation import evaluate_bag
from emc_gaze.bags.playback import Playback
from emc_gaze.bags.reader import Bag
from emc_gaze.bags.writer import write_bag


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
