"""Bags as recorders, accidents and other releases leave them."""

import itertools
import re
import shutil
import sqlite3
from contextlib import closing

import pytest
from footage import evaluated, messages_of, write_messages
from looks import DATA
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from emc_gaze.bags import storage, types
from emc_gaze.bags.reader import Bag, Role
from emc_gaze.errors import GazeError, SettingsError, StorageError

V1 = DATA / "v1.mcap"


def read(path, topic=""):
    with closing(Bag(path, topic)) as bag:
        return [(each.role, bytes(each.serialised())) for each in bag.records(Role.EVENTS, Role.MEMORY)], bag.notes


def edited(tmp_path, statement):
    bag = write_messages(tmp_path / "bag", messages_of(V1), "sqlite3")
    with closing(sqlite3.connect(bag / "bag.db3")) as database:
        database.executescript(statement)
    return bag


def test_the_first_version_still_opens():
    report = evaluated(V1)
    assert (report["frames"], report["calibrated_frames"], report["notes"]) == (12, 4, [])
    assert [len(report[name][0]["targets"]) for name in ("calibrations", "validations")] == [4, 2]


def test_a_humble_bag_without_definitions_opens_under_an_odd_path(tmp_path, monkeypatch):
    bag = edited(tmp_path, "DROP TABLE message_definitions; UPDATE schema SET schema_version = 3")
    bag.rename(tmp_path / "essai #1 à 50%?")
    monkeypatch.setenv("HOME", str(tmp_path))
    for part in ("", "/bag.db3", "/metadata.yaml"):
        assert read(f"~/essai #1 à 50%?{part}") == read(V1)


def test_a_topic_is_read_although_file_and_metadata_state_its_qos_differently(tmp_path):
    assert read(edited(tmp_path, "UPDATE topics SET offered_qos_profiles = ''")) == read(V1)


def compressed(tmp_path, mode, plugin=StoragePlugin.MCAP):
    writer = Writer(tmp_path / "bag", version=9, storage_plugin=plugin)
    writer.set_compression(mode, CompressionFormat.ZSTD)
    with writer:
        topics = {message[:2] for message in messages_of(V1)}
        connections = {topic: writer.add_connection(topic, kind, typestore=types.typestore()) for topic, kind in topics}
        for topic, _, time_ns, data in messages_of(V1):
            writer.write(connections[topic], time_ns, data)
    return tmp_path / "bag"


@pytest.mark.parametrize(
    ("mode", "plugin"),
    [
        *itertools.product([CompressionMode.FILE, CompressionMode.MESSAGE], StoragePlugin),
        (CompressionMode.STORAGE, StoragePlugin.MCAP),
    ],
)
def test_a_compressed_bag_reads_the_same_with_and_without_its_metadata(tmp_path, mode, plugin):
    bag, expected = compressed(tmp_path, mode, plugin), read(V1)
    assert read(bag) == expected
    (bag / "metadata.yaml").unlink()
    assert read(bag) == read(*bag.iterdir()) == expected


def test_a_recording_that_was_killed_while_it_compressed_is_read_whole(tmp_path):
    messages, folder = messages_of(V1), tmp_path / "split"
    folder.mkdir()
    first, second = (
        write_messages(tmp_path / name, part) / f"{name}.mcap"
        for name, part in [("run_9", messages[:20]), ("run_10", messages[20:])]
    )
    (folder / "run_9.mcap.zstd").write_bytes(storage.zstd.compress(first.read_bytes()))
    (folder / "run_10.mcap.zstd").write_bytes(storage.zstd.compress(second.read_bytes())[:99])
    shutil.copy(second, folder)
    assert read(folder) == read(V1)


def test_a_compressed_message_past_the_limit_ends_the_reading_with_a_note(tmp_path, monkeypatch):
    bag = compressed(tmp_path, CompressionMode.MESSAGE, StoragePlugin.SQLITE3)
    monkeypatch.setattr(storage, "MAX_CHUNK_MB", 0)
    assert "the limit" in read(bag / "bag.db3")[1][0]


@pytest.mark.parametrize("form", ["mcap", "sqlite3"])
def test_a_topic_whose_definition_rosbag2_did_not_find_does_not_spoil_the_bag(tmp_path, form):
    feedback = ("/run/_action/feedback", types.STRING, 1, {"data": ""})
    bag = write_messages(tmp_path / "bag", [*messages_of(V1), feedback], form)
    [file] = bag.glob("bag.*")
    content, known = file.read_bytes(), re.compile(rb"(std_msgs/msg/String(?:\x07\0\0\0)?)ros2msg")
    assert known.search(content)
    file.write_bytes(known.sub(rb"\1unknown", content))
    assert read(bag) == read(file) == read(V1)


def test_split_files_without_metadata_are_read_in_their_order(tmp_path):
    messages, folder = messages_of(V1), tmp_path / "split"
    folder.mkdir()
    for name, part in [("run_9", messages[:20]), ("run_10", messages[20:])]:
        shutil.copy(write_messages(tmp_path / name, part) / f"{name}.mcap", folder)
    (folder / "run_11.mcap").touch()
    assert read(folder) == read(V1)


def test_a_killed_recording_is_evaluated_as_far_as_it_goes(image_bag, tmp_path):
    content = (image_bag / "images.mcap").read_bytes()
    (tmp_path / "images_0.mcap").write_bytes(content[: len(content) // 4])
    report = evaluated(tmp_path)
    assert 10 < report["frames"] < 60
    assert report["lost_frames"]["unreadable"] == 0
    assert "cut short" in report["notes"][0]


def test_damage_in_the_middle_ends_the_reading_with_a_note(image_bag, tmp_path):
    with closing(storage._Mcap(image_bag / "images.mcap")) as index:
        index.open()
        offset = index.chunks[2].chunk_start_offset
    content = bytearray((image_bag / "images.mcap").read_bytes())
    content[offset + 33] = 1  # a checksum that does not match
    (tmp_path / "bag.mcap").write_bytes(content)
    records, [note] = read(tmp_path / "bag.mcap")
    assert 0 < len(records) < len(read(image_bag)[0])
    assert "damaged" in note


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("missing", None, "There is no bag"),
        ("clip.mp4", b"video", "not a ROS 2 bag"),
        ("old.bag", b"#ROSBAG V2.0\n", "rosbags-convert"),
        ("empty.mcap", b"", "no message at all"),
        ("start.mcap", V1.read_bytes()[:999], "no message at all"),
        ("text.mcap", b"some text " * 9, "does not begin as an MCAP"),
        ("text.db3", b"some text " * 999, "not a database"),
        ("metadata.yaml", b"rosbag2_bagfile_information: {version: 99}", "version 99"),
        ("metadata.yaml", b"\xff\xfe", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_foreign_file_is_refused_by_name(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(StorageError, match=f"{cause}") as refusal:
        Bag(tmp_path / name)
    assert name in str(refusal.value)


def test_a_cut_short_database_is_refused(faces_bag, tmp_path):
    (tmp_path / "half.db3").write_bytes((faces_bag / "faces.db3").read_bytes()[:500_000])
    with pytest.raises(StorageError, match="cut short"):
        Bag(tmp_path / "half.db3")


def test_a_chunk_past_the_limit_is_refused_before_it_is_unpacked(image_bag, monkeypatch):
    monkeypatch.setattr(storage, "MAX_CHUNK_MB", 1)
    with pytest.raises(StorageError, match="more than 1 MB"):
        Bag(image_bag)


def test_a_newer_calibration_is_refused_and_leaves_earlier_results_alone(tmp_path):
    newer = [
        (topic, kind, time_ns, data[:4] + b"\x63" + data[5:] if kind == types.CALIBRATION_MEMORY else data)
        for topic, kind, time_ns, data in messages_of(V1)
    ]
    evaluated(V1, out := tmp_path / "out")
    before = {file: file.read_bytes() for file in out.iterdir()}
    with pytest.raises(StorageError, match=r"format 99.*Upgrade"):
        evaluated(write_messages(tmp_path / "bag", newer), out)
    assert {file: file.read_bytes() for file in out.iterdir()} == before


def test_a_bag_of_other_things_says_what_it_holds(tmp_path):
    with pytest.raises(StorageError, match=r"neither images nor faces\. It holds: /chatter"):
        Bag(write_messages(tmp_path / "bag", [("/chatter", types.STRING, 1, {"data": "hello"})]))


def test_a_bag_of_images_that_cannot_be_decoded_says_why(tmp_path):
    depth = {"width": 64, "height": 64, "encoding": "32FC1"}
    with pytest.raises(GazeError, match="Unknown image encoding '32FC1'"):
        evaluated(write_messages(tmp_path / "bag", [("/depth", types.IMAGE, 1, depth)]))


def test_of_two_trackers_one_must_be_named_and_brings_its_own_calibration(tmp_path):
    left = [(topic.replace("emc_gaze", "left"), *rest) for topic, *rest in messages_of(V1)]
    right = [("/right/faces", *rest) for topic, *rest in messages_of(V1) if topic.endswith("/faces")]
    bag = write_messages(tmp_path / "bag", left + right)
    with pytest.raises(SettingsError, match="Name one of: /left/faces, /right/faces"):
        Bag(bag)
    assert read(bag, "/left/faces") == read(V1)
    assert {role for role, _ in read(bag, "right/faces")[0]} == {Role.FACES}
