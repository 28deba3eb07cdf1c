"""Finds the definitions that a bag was written with: its own, those of its type hashes, or those that fit its bytes."""

import hashlib
from collections.abc import Collection, Iterator
from contextlib import suppress

from rosbags.interfaces import Connection, MessageDefinitionFormat, Nodetype
from rosbags.typesys import TypesysError, get_types_from_msg

from emc_gaze.bags import definitions
from emc_gaze.bags.decoder import Decoder
from emc_gaze.bags.definitions import Definitions, is_number
from emc_gaze.bags.storage import Storage
from emc_gaze.errors import StorageError

_MAX_ARRAY_ITEMS = 1000  # rosbags generates code for each item of an array of strings or messages


class Decoders:
    """One for each connection of `topics`."""

    def __init__(self, storage: Storage, topics: Collection[str]) -> None:
        today = definitions.today()
        self._decoders: dict[tuple[str, str, str], Decoder] = {}
        unstated = []
        for each in storage.connections:
            if each.topic not in topics or _key(each) in self._decoders:
                continue
            if written := _stated(each):
                self._decoders[_key(each)] = Decoder(each.msgtype, written, today)
            else:
                unstated.append(each)
        if unstated:
            written = _fitting(storage, unstated)
            self._decoders |= {_key(each): Decoder(each.msgtype, written, today, guessed=True) for each in unstated}
        self.notes = _notes({field for decoder in self._decoders.values() for field in decoder.missing})

    def of(self, connection: Connection) -> Decoder:
        return self._decoders[_key(connection)]


def _key(connection: Connection) -> tuple[str, str, str]:
    """The files of a bag without metadata each number their own connections."""
    return connection.msgtype, connection.msgdef.data, connection.digest


def _known() -> list[Definitions]:
    """The newest first."""
    return list(dict.fromkeys([definitions.today(), *reversed(definitions.released())]))


def _stated(connection: Connection) -> Definitions | None:
    kind = connection.msgtype
    if not kind.startswith("emc_gaze_msgs/"):
        return definitions.today()
    if connection.msgdef.format is MessageDefinitionFormat.MSG and connection.msgdef.data:
        return _recorded(kind, connection.msgdef.data)
    if not connection.digest.startswith("RIHS01_"):
        return None
    for known in _known():
        if known.type_hash(kind) == connection.digest:
            return known
    raise StorageError(f"It does not define {kind}, and its type hash is of no release known here. Upgrade emc_gaze.")


def _recorded(kind: str, text: str) -> Definitions:
    today = definitions.today()
    try:
        types = get_types_from_msg(text, kind)
        if all(fields == today.store.fielddefs.get(name, ((), ()))[1] for name, (_, fields) in types.items()):
            return today
        for name, field in (each for _, fields in types.values() for each in fields):
            if field[0] == Nodetype.ARRAY and not is_number(field[1][0]) and field[1][1] > _MAX_ARRAY_ITEMS:
                raise StorageError(f"Its {kind} has over {_MAX_ARRAY_ITEMS} items in {name}, the limit.")
        recorded = Definitions(types)
        recorded.store.get_msgdef(kind)  # fails if a nested type is missing, or holds itself
    except (TypesysError, LookupError, RecursionError, SyntaxError) as error:
        raise StorageError(f"Its definition of {kind} is damaged.") from error
    return recorded


def _fitting(storage: Storage, connections: list[Connection]) -> Definitions:
    """One release wrote all the topics. Reads until one is left, which is usually at the first face."""
    today, candidates = definitions.today(), _known()
    if len(candidates) == 1:
        return today
    kinds = {each.msgtype for each in connections}
    changed = {kind for kind in kinds if len({known.type_hash(kind) for known in candidates}) > 1}
    decoders = {
        (known, kind): Decoder(kind, known, today, guessed=True)
        for known in candidates
        for kind in changed
        if known.type_hash(kind)
    }
    readings = {known: hashlib.sha256() for known in candidates}
    for kind, data in _messages(storage, [each for each in connections if each.msgtype in changed]):
        messages = {}
        for known in candidates:
            with suppress(KeyError, StorageError):
                messages[known] = decoders[known, kind].message(data)
        same_version = [
            known
            for known, message in messages.items()
            if getattr(message, "version", None) == known.defaults[kind].get("version")
        ]
        candidates = same_version or list(messages) or candidates  # a damaged message fits none, and tells nothing
        if len(candidates) == 1:
            break
        for known, message in messages.items():
            readings[known].update(today.store.serialize_cdr(message, kind))
    if len({readings[known].digest() for known in candidates}) > 1:
        raise StorageError(
            "It holds no message definitions, and its messages fit several releases of emc_gaze, which read them "
            "differently. Use the release that recorded it."
        )
    return candidates[0]


def _messages(storage: Storage, connections: list[Connection]) -> Iterator[tuple[str, bytes]]:
    keys = set(map(_key, connections))
    with suppress(Exception):  # damage to the file is reported when the bag is read
        for connection, _, data in storage.messages({each.topic for each in connections}):
            if _key(connection) in keys:
                yield connection.msgtype, data


def _notes(missing: set[tuple[str, str]]) -> list[str]:
    """A field that the first release had is not new: a later release has removed it, and its default is a guess."""
    if not missing:
        return []
    first = definitions.released()[0].store.fielddefs
    removed = sorted(f"{name} of {kind}" for kind, name in missing if kind in first and name in dict(first[kind][1]))
    if not removed:
        return []
    return [f"The bag is from a later release, without {', '.join(removed)}. Defaults stand in. Upgrade emc_gaze."]
