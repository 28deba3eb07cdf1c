"""Reading, editing and evaluating bags."""

import csv
import re
import sqlite3
from contextlib import closing
from pathlib import Path

from rosbags.rosbag2 import Writer

from emc_gaze import Tracker
from emc_gaze.analysis.evaluation import evaluate_bag
from emc_gaze.bags import definitions
from emc_gaze.bags.decoder import Decoder
from emc_gaze.bags.playback import Playback
from emc_gaze.bags.reader import Bag
from emc_gaze.bags.releases import Decoders
from emc_gaze.bags.storage import Storage
from emc_gaze.bags.writer import STORAGES, write_bag

ASSETS = Path(definitions.__file__).parents[1] / "assets"


def messages_of(path):
    """Topic, type, time and bytes of each message, in today's definitions."""
    with closing(Storage(path)) as storage:
        topics = {each.topic for each in storage.connections}
        decoders = Decoders(storage, topics)
        return [
            (each.topic, each.msgtype, time_ns, bytes(decoders.of(each).serialised(data)))
            for each, time_ns, data in storage.messages(topics)
        ]


def write_messages(path, messages, storage="mcap"):
    with write_bag(path, storage) as bag:
        for message in sorted(messages, key=lambda message: message[2]):
            bag.write(*message)
    return path


def altered(*changes):
    """Today's definitions, with each pair's first text replaced by its second."""
    text = (ASSETS / "messages.txt").read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    return definitions.Definitions.parse(text)


def write_as(release, path, messages, form="mcap"):
    """A bag in other definitions. A message is its fields, or today's bytes.

    `form` is a storage, or SQLite with only the type "hashes", or with neither them nor definitions, as on "humble".
    """
    with Writer(path, version=8, storage_plugin=STORAGES.get(form, STORAGES["sqlite3"])) as writer:
        topics = dict.fromkeys(message[:2] for message in messages)
        connections = {topic: writer.add_connection(topic, kind, typestore=release.store) for topic, kind in topics}
        for topic, kind, time_ns, message in messages:
            if isinstance(message, dict):
                data = release.store.serialize_cdr(release.message(kind, message), kind)
            else:
                data = Decoder(kind, definitions.today(), release).serialised(message)
            writer.write(connections[topic], time_ns, data)
    if form not in STORAGES:
        with closing(sqlite3.connect(path / f"{path.name}.db3")) as database:
            database.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version = 3")
    if form == "humble":
        metadata = path / "metadata.yaml"
        metadata.write_text(re.sub(r"RIHS01_\w+", "''", metadata.read_text()))
    return path


def evaluated(path, folder=None, topic="", **settings):
    with closing(Bag(path, topic)) as bag:
        return evaluate_bag(Playback(bag, Tracker(**settings)), folder)


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
