"""Bags whose messages are those of other releases."""

import hashlib
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from footage import ASSETS, altered, evaluated, messages_of, write_as, write_messages
from looks import DATA
from rosbags.typesys import get_types_from_msg

from emc_gaze.bags import definitions, types
from emc_gaze.bags.definitions import Definitions, defaults_of, released, today
from emc_gaze.bags.reader import Bag, Role
from emc_gaze.errors import StorageError
from emc_gaze.messages.decode import VERSION

RELEASED = {
    "1.txt": "2c118630102c501f65d7da1cb88d495dea258509cbcf1c3037b382c5abbad482",
    "2.txt": "b8e6e50e0095bb13d97349161a261775832d2c70ec80ab842fe2dcbf89d92371",
}
MESSAGES = Path(__file__).parents[3] / "emc_gaze_msgs/msg"
V1 = DATA / "v1.mcap"
FORMS = ["mcap", "sqlite3", "hashes", "humble"]
STEPS = "See 'Changing a message' in docs/formats.md."


def small(face, top=""):
    """Definitions with a Face of these fields, so that the tests need not follow the real one."""
    faces = f"MSG: emc_gaze_msgs/Faces\n{top}std_msgs/Header header\nFace[] faces\n"
    return Definitions.parse(f"\n{faces}\nMSG: emc_gaze_msgs/Face\n{face}\n")


def faces(*each):
    """A frame without a face, which fits any release, and then a frame for each."""
    return [("/faces", types.FACES, i, {"faces": frame}) for i, frame in enumerate([[], *([face] for face in each)])]


def read_faces(path):
    with closing(Bag(path)) as bag:
        return [face for record in bag.records() for face in record.message().faces]


def contents(path):
    with closing(Bag(path)) as bag:
        return [(each.role, bytes(each.serialised())) for each in bag.records(Role.EVENTS, Role.MEMORY)]


def execute(bag, statement):
    with closing(sqlite3.connect(bag / "bag.db3")) as database:
        database.executescript(statement)
    return bag


@pytest.fixture
def history(monkeypatch):
    """Sets the releases. The last is today's."""

    def use(*releases):
        monkeypatch.setattr(definitions, "released", lambda: releases)
        monkeypatch.setattr(definitions, "today", lambda: releases[-1])

    return use


def test_the_definitions_and_their_defaults_are_those_of_the_ros_package():
    ours = [kind for kind in today().store.fielddefs if kind.startswith("emc_gaze_msgs/")]
    assert types.CALIBRATION_MEMORY in ours
    for kind in ours:
        text = (MESSAGES / f"{Path(kind).name}.msg").read_text()
        assert today().store.fielddefs[kind][1] == get_types_from_msg(text, kind)[kind][1], kind
        assert today().defaults[kind] == defaults_of(text), kind
    assert {today().defaults[kind]["version"] for kind in (types.CALIBRATION_EVENT, types.CALIBRATION_MEMORY)} == {
        VERSION
    }


def test_no_released_definition_is_edited_and_today_s_are_among_them():
    texts = {file.name: file.read_text() for file in (ASSETS / "released_messages").iterdir()}
    assert {name: hashlib.sha256(text.encode()).hexdigest() for name, text in texts.items()} == RELEASED, STEPS
    assert texts[f"{len(texts)}.txt"] == (ASSETS / "messages.txt").read_text(), STEPS


@pytest.mark.parametrize("release", released(), ids=range(1, len(released()) + 1))
@pytest.mark.parametrize("topics", ["/faces", ""], ids=["faces", "all"])
def test_every_release_is_told_from_the_others_without_definitions(tmp_path, release, topics):
    messages = [message for message in messages_of(V1) if message[0].endswith(topics)]
    described, *others = (contents(write_as(release, tmp_path / form, messages, form)) for form in FORMS)
    assert len(described) >= 12
    assert others == [described] * 3


def test_the_first_version_s_own_bytes_evaluate_alike_without_definitions(tmp_path):
    with closing(Bag(V1)) as bag:
        records = [(bag.topics[each.role], each.role.kind, each.time_ns, each.data) for each in bag.records(*Role)]
    # Calibration messages were read a second early.
    records = [(topic, kind, ns + 10**9 * ("/calibration/" in topic), data) for topic, kind, ns, data in records]
    copy = execute(
        write_messages(tmp_path / "bag", records, "sqlite3"),
        "DROP TABLE message_definitions; UPDATE schema SET schema_version = 3",
    )
    report, expected = evaluated(copy / "bag.db3"), evaluated(V1)
    for name in ("frames", "calibrated_frames", "calibrations", "validations", "notes"):
        assert report[name] == expected[name]


@pytest.mark.parametrize("form", FORMS)
def test_fields_are_matched_by_name_and_new_ones_get_their_defaults(tmp_path, history, form):
    old = small("bool pending\nint16 id\nfloat32[2] place\nstring[] tags")
    new = (
        "string[] tags\nint16 rotation_deg -1\nbool follows true  # or false\nint32 id\nfloat64[] place\n"
        'string note "a # b"\nfloat64[2] scale [1e-3, 2]\nbool seen\nstring[2] names\ngeometry_msgs/Pose pose'
    )
    history(old, small(new))
    face = {"pending": False, "id": -7, "place": [0.5, 2], "tags": ["x", "yz"]}
    [face] = read_faces(write_as(old, tmp_path / "bag", faces(face), form))
    assert (face.id, face.tags, face.place.tolist(), face.place.dtype) == (-7, ["x", "yz"], [0.5, 2], "float64")
    assert (face.rotation_deg, face.follows, face.note, face.scale.tolist()) == (-1, True, "a # b", [0.001, 2])
    assert (face.seen, face.names, face.pose.position.x, face.pose.orientation.w) == (False, ["", ""], 0, 1)
    assert not hasattr(face, "pending")


@pytest.mark.parametrize("form", ["mcap", "sqlite3"])
def test_a_later_release_s_extra_fields_are_dropped_at_every_depth(tmp_path, form):
    later = altered(
        ("bool carried\n", "Mood[2] moods\nbool carried\n"),
        ("float64 fx_px\n", "uint8 lens 3\nfloat64 fx_px\n"),
        ("uint32 serial\n", 'string owner "nobody"\nuint32 serial\n'),
        ("MSG: emc_gaze_msgs/Sample\n", "MSG: emc_gaze_msgs/Mood\nfloat64 joy 0.5\n\nMSG: emc_gaze_msgs/Sample\n"),
    )
    bag = write_as(later, tmp_path / "bag", messages_of(V1), form)
    assert contents(bag) == contents(V1)
    assert evaluated(bag)["notes"] == []


def test_a_field_that_a_later_release_removed_is_noted(tmp_path):
    [note] = evaluated(write_as(altered(("bool carried\n", "")), tmp_path / "bag", messages_of(V1)))["notes"]
    assert "without carried of emc_gaze_msgs/msg/Face" in note


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("string", "int32"),
        ("int32", "int16"),
        ("int8", "uint8"),
        ("int64", "float64"),
        ("uint8", "bool"),
        ("float32[3]", "float32[4]"),
        ("float32[]", "float32[4]"),
        ("float32[]", "float32[<=4]"),
        ("string", "string<=4"),
        ("float32", "float32[]"),
        ("geometry_msgs/msg/Point[]", "geometry_msgs/msg/Pose[]"),
    ],
)
def test_a_field_whose_values_may_not_fit_is_refused_by_name(tmp_path, history, old, new):
    history(small(f"{new} size"))
    with pytest.raises(StorageError) as refusal:
        Bag(write_as(small(f"{old} size"), tmp_path / "bag", faces({})))
    assert f"size of emc_gaze_msgs/msg/Face as {old}, which this release cannot read as {new}." in str(refusal.value)
    assert str(tmp_path) in str(refusal.value)


def test_releases_whose_bytes_look_alike_are_told_apart_by_hash_or_refused(tmp_path, history):
    old = small("bool blinking\nint32 id")
    history(old, small("bool blinking\nint16 rotation_deg -1\nint32 id"))  # it lies where the padding was
    assert read_faces(write_as(old, tmp_path / "hashes", faces({}), "hashes"))[0].rotation_deg == -1
    with pytest.raises(StorageError, match="fit several releases"):
        Bag(write_as(old, tmp_path / "humble", faces({}), "humble"))


def test_releases_whose_bytes_look_alike_are_told_apart_by_their_version(tmp_path, history):
    old = small("bool blinking\nint32 id", "uint8 version 1\n")
    history(old, small("bool blinking\nint16 rotation_deg -1\nint32 id", "uint8 version 2\n"))
    assert read_faces(write_as(old, tmp_path / "bag", faces({}), "humble"))[0].rotation_deg == -1


def test_releases_that_read_a_bag_alike_need_not_be_told_apart(tmp_path, history):
    old = small("bool blinking\nbool pending\nint32 id")
    history(old, small("bool blinking\nint32 id"))
    assert read_faces(write_as(old, tmp_path / "bag", faces({"pending": True, "id": 5}), "humble"))[0].id == 5


@pytest.mark.parametrize("padding", ["", "x'a5a5'"])
def test_two_more_bytes_are_a_field_and_not_padding_unless_they_fill_a_word(tmp_path, history, padding):
    middle = small("int32 id\nint16 rotation_deg")
    history(small("int32 id"), middle, small("int32 id\nint16 rotation_deg\nint32 age 9"))
    bag = write_as(middle, tmp_path / "bag", faces({"rotation_deg": 90}), "humble")
    if padding:
        execute(bag, f"UPDATE messages SET data = CAST(data || {padding} AS BLOB) WHERE timestamp = 1")
    [face] = read_faces(bag)
    assert (face.rotation_deg, face.age) == (90, 9)


def test_a_damaged_message_does_not_decide_the_release(tmp_path, history):
    old = small("int32 id")
    history(old, small("int32 id\nint16 rotation_deg -1"))
    path = write_as(old, tmp_path / "bag", faces({}, {"id": 5}), "humble")
    with closing(Bag(execute(path, "UPDATE messages SET data = substr(data, 1, 9) WHERE timestamp = 1"))) as bag:
        _, damaged, whole = bag.records()
    assert [(face.id, face.rotation_deg) for face in whole.message().faces] == [(5, -1)]
    with pytest.raises(StorageError, match="damaged"):
        damaged.message()


def test_an_unknown_release_without_definitions_is_not_misread(tmp_path, history):
    history(small("uint32 id"))
    later, frames = small("uint8[5] id"), faces({})
    with pytest.raises(StorageError, match="type hash is of no release known here"):
        Bag(write_as(later, tmp_path / "hashes", frames, "hashes"))
    with closing(Bag(write_as(later, tmp_path / "humble", frames, "humble"))) as bag:
        _, record = bag.records()
    for read in (record.message, record.serialised):
        with pytest.raises(StorageError, match="another release"):
            read()


def test_each_file_of_a_folder_is_read_by_its_own_definitions(tmp_path, history):
    old, new = small("int32 id"), small("int16 rotation_deg -1\nint32 id")
    history(old, new)
    (folder := tmp_path / "both").mkdir()
    for name, release in [("a", old), ("b", new)]:
        shutil.copy(write_as(release, tmp_path / name, faces({"id": 5, "rotation_deg": 90})) / f"{name}.mcap", folder)
    assert [(face.id, face.rotation_deg) for face in read_faces(folder)] == [(5, -1), (5, 90)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [("?!", "damaged"), ("Nothing lids", "damaged"), ("Face twin", "damaged"), ("string[999999999] lids", "limit")],
)
def test_a_broken_definition_is_refused(tmp_path, line, cause):
    column, bag = "encoded_message_definition", write_messages(tmp_path / "bag", messages_of(V1), "sqlite3")
    execute(bag, f"UPDATE message_definitions SET {column} = replace({column}, 'bool blinking', '{line}')")
    with pytest.raises(StorageError, match=cause):
        Bag(bag)
