"""One .db3 file of a bag. The reader in rosbags refuses a whole file for one type whose definition is missing."""

import os
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote

from rosbags.interfaces import Connection, ConnectionExtRosbag2, MessageDefinition, MessageDefinitionFormat

_NO_DEFINITION = MessageDefinition(MessageDefinitionFormat.NONE, "")


class SqliteFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        log = Path(f"{path}-wal")
        self.cut_short = log.exists() and log.stat().st_size > 0
        self.connections: list[Connection] = []

    def open(self) -> None:
        uri = f"file:{quote(os.fsencode(self._path))}?mode=ro&immutable=1"
        self._database = sqlite3.connect(uri, uri=True, check_same_thread=False)  # The player reads on a thread.
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            self.connections = self._read_connections()
            on_failure.pop_all()

    def close(self) -> None:
        self._database.close()

    def messages(self, connections: Collection[Connection], *_: object) -> Iterator[tuple[Connection, int, bytes]]:
        by_id = {each.id: each for each in connections}
        marks = ",".join("?" * len(by_id))
        query = f"SELECT topic_id, timestamp, data FROM messages WHERE topic_id IN ({marks}) ORDER BY timestamp"
        for topic_id, time_ns, data in self._database.execute(query, list(by_id)):
            yield by_id[topic_id], time_ns, data

    def _read_connections(self) -> list[Connection]:
        """Before Iron, a file has neither definitions nor type hashes."""
        execute, definitions = self._database.execute, {}
        states_types = execute("SELECT 1 FROM sqlite_master WHERE name = 'message_definitions'").fetchone()
        if states_types:
            query = "SELECT topic_type, encoded_message_definition FROM message_definitions WHERE encoding = 'ros2msg'"
            definitions = {kind: MessageDefinition(MessageDefinitionFormat.MSG, text) for kind, text in execute(query)}
        counts = dict(execute("SELECT topic_id, count(*) FROM messages GROUP BY topic_id"))
        topics = execute("SELECT * FROM topics ORDER BY id")
        columns = [column[0] for column in topics.description]
        rows = [dict(zip(columns, values, strict=True)) for values in topics]
        return [
            Connection(
                id=row["id"],
                topic=row["name"],
                msgtype=row["type"],
                msgdef=definitions.get(row["type"], _NO_DEFINITION),
                digest=row.get("type_description_hash", "") if states_types else "",
                msgcount=counts.get(row["id"], 0),
                ext=ConnectionExtRosbag2(row["serialization_format"], []),
                owner=self,
            )
            for row in rows
        ]
