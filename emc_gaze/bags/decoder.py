"""Reads a message by the definitions that it was written with, and hands it on as today's type, field by name.

The converter of `rosbags` does not serve: it takes a new field for a removed one of the same type, and it zeroes a
field whose type has changed.
"""

import struct
from dataclasses import is_dataclass
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.serde import SerdeError

from emc_gaze.bags.definitions import Definitions
from emc_gaze.errors import StorageError

_HEADER_BYTES = 4
_BIG_ENDIAN, _LITTLE_ENDIAN = b"\0\0", b"\0\1"
_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_NUMBERS = {*_INTEGERS, "float32", "float64"}


class Decoder:
    """For one type. With `guessed`, the bag did not state the definitions, so a message must fit them exactly."""

    def __init__(self, kind: str, written: Definitions, wanted: Definitions, *, guessed: bool = False) -> None:
        self.kind, self._written, self._wanted, self._guessed = kind, written, wanted, guessed
        self.missing: set[tuple[str, str]] = set()  # the types and names of the fields that get their defaults
        self._unchanged = written is wanted or written.type_hash(kind) == wanted.type_hash(kind)
        if self._unchanged:
            self._written = wanted
        else:
            self._compare(kind)

    def message(self, data: bytes) -> Any:
        message = self._as_written(data)
        return message if self._unchanged else self._wanted.message(self.kind, _fields(message))

    def serialised(self, data: bytes) -> bytes:
        if not self._unchanged:
            return bytes(self._wanted.store.serialize_cdr(self.message(data), self.kind))
        if self._guessed:
            self._as_written(data)
        return data

    def _as_written(self, data: bytes) -> Any:
        """`deserialize_cdr` would not say how many bytes it has left unread."""
        store, order = self._written.store, data[:2]
        if order not in (_LITTLE_ENDIAN, _BIG_ENDIAN):
            raise self._unreadable()
        definition = store.get_msgdef(self.kind)
        read = definition.deserialize_cdr_le if order == _LITTLE_ENDIAN else definition.deserialize_cdr_be
        try:
            message, end = read(data[_HEADER_BYTES:], 0, definition.cls, store)
        except (SerdeError, struct.error, ValueError, LookupError, AssertionError) as error:
            raise self._unreadable() from error
        unread = len(data) - _HEADER_BYTES - end
        # DDS may pad a message to a multiple of four bytes.
        if unread > 3 or (self._guessed and unread and len(data) % 4):
            raise self._unreadable()
        return message

    def _unreadable(self) -> StorageError:
        return StorageError(f"A {self.kind} message is damaged, or from another release of emc_gaze.")

    def _compare(self, kind: str) -> None:
        written = dict(self._written.store.fielddefs[kind][1])
        for name, field in self._wanted.store.fielddefs[kind][1]:
            if name not in written:
                self.missing.add((kind, name))
            elif not _holds(field, written[name]):
                raise StorageError(
                    f"It has {name} of {kind} as {_spelled(written[name])}, which this release cannot read as "
                    f"{_spelled(field)}. Use the release of emc_gaze that recorded it, or a later one."
                )
            elif (item := _item(field))[0] == Nodetype.NAME:
                self._compare(item[1])


def _fields(value: Any) -> Any:
    """Nested dicts. Unlike `asdict`, it copies no array."""
    if isinstance(value, list):
        return [_fields(each) for each in value]
    return {name: _fields(each) for name, each in vars(value).items()} if is_dataclass(value) else value


def _item(field: Any) -> Any:
    return field[1][0] if field[0] in (Nodetype.ARRAY, Nodetype.SEQUENCE) else field


def _holds(new: Any, old: Any) -> bool:
    """Whether every value of the type `old` is one of the type `new`."""
    (shape, details), (old_shape, old_details) = new, old
    if shape == Nodetype.SEQUENCE and old_shape in (Nodetype.SEQUENCE, Nodetype.ARRAY):
        return _within(old_details[1], details[1]) and _holds(details[0], old_details[0])
    if shape != old_shape:
        return False
    if shape == Nodetype.ARRAY:
        return details[1] == old_details[1] and _holds(details[0], old_details[0])
    if shape == Nodetype.NAME:
        return bool(details == old_details)
    name, old_name = details[0], old_details[0]
    if name == old_name:
        return _within(old_details[1], details[1])
    # NumPy calls it safe to round a 64-bit integer to a float.
    return {name, old_name} <= _NUMBERS and not old_name.endswith("64") and np.can_cast(old_name, name)


def _within(old_bound: int, bound: int) -> bool:
    """A bound of 0 is none."""
    return bound == 0 or 0 < old_bound <= bound


def _spelled(field: Any) -> str:
    shape, details = field
    if shape == Nodetype.NAME:
        return str(details)
    bound = f"<={details[1]}" if details[1] else ""
    if shape == Nodetype.BASE:
        return f"{details[0]}{bound}"
    return f"{_spelled(details[0])}[{details[1] if shape == Nodetype.ARRAY else bound}]"
