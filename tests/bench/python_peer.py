"""The worker that one would write in Python. usage: python_peer.py BROKERS TOPIC DATABASE SCHEMA AVSC

It checks each digest, searches for cycles, computes both roots and stores all in batches, each committed with
its offsets while the next is worked on. It reads only what the benchmark sends, and cannot resume.
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from io import BytesIO
from json.encoder import encode_basestring as quote
from pathlib import Path

import psycopg
from confluent_kafka import Consumer, KafkaException
from fastavro import parse_schema, schemaless_reader

BATCH = 10_000
SINGLE_OBJECT_HEADER = 10
ZEROS = "0" * 64
COLUMN_TYPES = {
    "entry": ["int8", "int8", "int4", *["text"] * 7, "text[]", "bytea", "bytea", "bytea"],
    "seal": ["int8", "text", "bytea", "bytea"],
    "advisory": ["text", "text[]"],
}


def fold_tree(level, parent):
    """Both trees pair neighbours and move an odd node up."""
    while len(level) > 1:
        level = [*map(parent, level[::2], level[1::2]), *level[len(level) & ~1 :]]
    return level[0]


class Session:
    __slots__ = ("cited", "edges", "hashes", "leaves", "names", "nodes", "number", "rows")

    def __init__(self, number, session_id):
        self.number = number
        self.names = f'"session_id":{quote(session_id)}'
        self.nodes = {}
        self.edges = {}
        self.cited = set()
        self.hashes = []
        self.leaves = []
        self.rows = []

    def path(self, start, goal):
        came_from = {start: None}
        queue = [start]
        for node in queue:
            if node == goal:
                path = []
                while node is not None:
                    path.append(node)
                    node = came_from[node]
                return path[::-1]
            for onward in self.edges[node]:
                if onward not in came_from:
                    came_from[onward] = node
                    queue.append(onward)
        return None

    def link(self, id, claim, refs):
        """Adds a record's edges, and returns the cycles that they close."""
        node = f"claim:{claim}" if claim else id
        self.nodes[id] = self.nodes[node] = node
        out = self.edges.setdefault(node, set())
        cycles = []
        for ref in refs:
            to = self.nodes.get(ref)
            if to is not None and to != node and to not in out:
                if node in self.cited and (cycle := self.path(to, node)):
                    cycles.append(cycle)
                out.add(to)
                self.cited.add(to)
        return cycles

    def add_record(self, event, offset):
        id, type, task, agent = event["id"], event["type"], event["task_id"], event["agent_id"]
        time, content, claim, refs = event["timestamp"], event["content"], event["claim"], event["refs"]
        previous = event["prev_hash"] or ZEROS
        quoted_id, quoted_task = quote(id), quote(task)
        ending = f'"timestamp":{quote(time)},"type":{quote(type)}}}'
        digest = sha256(
            f'{{"content":{quote(content)},"id":{quoted_id},"prev_hash":"{previous}",'
            f'"task_id":{quoted_task},{ending}'.encode()
        ).hexdigest()
        given = event["hash"] or digest
        claimed = f'"claim":{quote(claim)},' if claim else ""
        cites = f'"refs":[{",".join(map(quote, refs))}],' if refs else ""
        leaf = sha256(
            f'\0{{"agent_id":{quote(agent)},{claimed}"digest":"{digest}","event":"record","hash":"{given}",'
            f'"id":{quoted_id},"layer":"default","prev_hash":"{previous}",{cites}{self.names},'
            f'"task_id":{quoted_task},"tenant":"default",{ending}'.encode()
        ).digest()
        self.leaves.append(leaf)
        self.hashes.append(bytes.fromhex(given))
        place = (self.number, offset, len(self.leaves))
        hashes = (leaf, self.hashes[-1], bytes.fromhex(previous))
        self.rows.append((*place, id, type, task, agent, time, claim, content, refs, *hashes))
        findings = self.link(id, claim, refs or ())
        return findings if given == digest else [*findings, [id]]

    def seal(self, event, offset):
        """Returns the two roots."""
        fields = f'"expected_records":{event["expected_records"]},{self.names},"tenant":"default"'
        self.leaves.append(sha256(f'\0{{"event":"finalize",{fields}}}'.encode()).digest())
        self.rows.append((self.number, offset, len(self.leaves), *[None] * 8, self.leaves[-1], None, None))
        return (
            fold_tree(sorted(self.hashes), lambda a, b: sha256(a + b if a < b else b + a).digest()),
            fold_tree(self.leaves, lambda a, b: sha256(b"\x01" + a + b).digest()),
        )


def audit_batch(messages, schema, sessions):
    """Returns the rows for each table, with the entries grouped by session, and the next offsets."""
    rows = {table: [] for table in COLUMN_TYPES}
    touched, offsets = {}, {}
    for message in messages:
        if message.error():
            raise KafkaException(message.error())
        stream = BytesIO(message.value())
        stream.seek(SINGLE_OBJECT_HEADER)
        event = schemaless_reader(stream, schema)
        name, partition, offset = event["session_id"], message.partition(), message.offset()
        offsets[partition] = offset + 1
        session = sessions.get(name)
        if session is None:
            session = sessions[name] = Session(partition << 40 | offset, name)
        touched[session.number] = session
        if event["event"] == "finalize":
            rows["seal"].append((session.number, name, *sessions.pop(name).seal(event, offset)))
        else:
            for records in session.add_record(event, offset):
                rows["advisory"].append((name, records))
    for number in sorted(touched):
        rows["entry"] += touched[number].rows
        touched[number].rows = []
    return rows, offsets


def store(connection, rows, offsets):
    with connection.transaction(), connection.cursor() as cursor:
        for table, types in COLUMN_TYPES.items():
            with cursor.copy(f"COPY {table} FROM STDIN (FORMAT binary)") as copy:
                copy.set_types(types)
                for row in rows[table]:
                    copy.write_row(row)
        cursor.executemany(
            "INSERT INTO source_offset VALUES (%s, %s) "
            "ON CONFLICT (partition) DO UPDATE SET next_offset = excluded.next_offset",
            offsets.items(),
        )


def main(brokers, topic, database, name, avsc):
    schema = parse_schema(json.loads(Path(avsc).read_text()))
    consumer = Consumer(
        {
            "bootstrap.servers": brokers,
            "group.id": name,
            "auto.offset.reset": "earliest",
            "enable.auto.commit": False,
            "fetch.queue.backoff.ms": 10,
        }
    )
    consumer.subscribe([topic])
    sessions, storing = {}, None
    with (
        psycopg.connect(database, autocommit=True, options=f"-c search_path={name}") as connection,
        ThreadPoolExecutor(1) as writer,
    ):
        while True:
            if messages := consumer.consume(BATCH, 0.1):
                batch = audit_batch(messages, schema, sessions)
                if storing:
                    storing.result()
                storing = writer.submit(store, connection, *batch)


if __name__ == "__main__":
    main(*sys.argv[1:])
