"""The servers, topics and scratch space that the contenders share."""

import contextlib
import functools
import json
import os
import subprocess
import sys
import tempfile
import uuid
from dataclasses import dataclass
from pathlib import Path

from psycopg.conninfo import conninfo_to_dict, make_conninfo

from harness.audit import Audit
from harness.kafka import Kafka
from harness.paths import BINARY
from harness.postgres import Postgres
from harness.servers import OwnKafka, OwnPostgres

BUILT = BINARY.parent / "bench"
TOOL = BUILT / "tool"
PARTITIONS = 12
# Sized as for a small production server. Nothing here bears on durability.
POSTGRES_SETTINGS = {
    "shared_buffers": "1GB",
    "min_wal_size": "8GB",
    "max_wal_size": "8GB",
    "checkpoint_timeout": "30min",
}


def say(text):
    print(text, file=sys.stderr, flush=True)


def tool(*words):
    """Runs a command of the benchmark's own program, and returns what it printed."""
    return subprocess.run([TOOL, *map(str, words)], stdout=subprocess.PIPE, text=True, check=True).stdout


@dataclass(frozen=True)
class Load:
    records: int
    format: str = "avro"
    open_sessions: int = 1000

    @functools.cached_property
    def totals(self):
        """Its numbers of sessions, cycles and messages."""
        return json.loads(tool("describe", self.records))


class Rig(contextlib.ExitStack):
    """Starts each server at its first use, unless the environment names one, and leaves nothing behind."""

    def __init__(self, options):
        super().__init__()
        self.options = options
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="loopseal-bench.")))
        self.topics = {}

    def own(self, server, settings=None):
        self.callback(server.remove)
        server.start(settings)
        return server

    @functools.cached_property
    def kafka(self):
        if brokers := os.environ.get("LOOPSEAL_TEST_BROKERS"):
            return Kafka(brokers)
        os.environ.setdefault("KAFKA_JAVA_OPTIONS", "-Xmx1g -XX:+UseParallelGC")
        return self.own(OwnKafka())

    @functools.cached_property
    def postgres(self):
        url = os.environ.get("LOOPSEAL_TEST_DATABASE")
        server = Postgres(url) if url else self.own(OwnPostgres(), POSTGRES_SETTINGS)
        for setting in ("fsync", "synchronous_commit", "full_page_writes"):
            if server.query("SELECT current_setting(%s) AS value", [setting]) != [{"value": "on"}]:
                sys.exit(f"the benchmark needs a PostgreSQL with {setting} on")
        return server

    def distant_database(self, round_trip_ms):
        """The connection string of a proxy that puts the database so far away. It must be on 127.0.0.1."""
        port = conninfo_to_dict(self.postgres.url).get("port", "5432")
        proxy = subprocess.Popen([TOOL, "delay", port, str(round_trip_ms)], stdout=subprocess.PIPE, text=True)
        self.enter_context(proxy)
        self.callback(proxy.kill)
        return make_conninfo(self.postgres.url, host="127.0.0.1", port=proxy.stdout.readline().strip())

    def produce(self, topic, load):
        self.kafka.create_topic(topic, PARTITIONS)
        tool("produce", self.kafka.brokers, topic, load.format, load.records, load.open_sessions)

    def topic(self, load):
        """Produces a load at its first use, unless an earlier run kept it."""
        if load not in self.topics:
            name = self.topics[load] = f"bench.{load.format}.{load.records}.{load.open_sessions}"
            kafka = self.kafka
            if not self.options.keep_topics:
                self.callback(kafka.delete_topics, name)
            if sum(kafka.end_offsets(name).values()) != load.totals["messages"]:
                say(f"producing {name}")
                kafka.delete_topics(name)
                self.produce(name, load)
        return self.topics[load]

    def settle(self, load=None):
        """Gives each contender the same start: nothing left to write out, and its topic in the broker's memory."""
        self.postgres.query("CHECKPOINT")
        os.sync()
        if load:
            tool("consume", self.kafka.brokers, self.topic(load), load.totals["messages"])

    @contextlib.contextmanager
    def audit(self, load=None):
        """A name of its own for a schema, a group and topics. It reads the load's topic, if one is given."""
        name = f"bench_{uuid.uuid4().hex[:12]}"
        audit = Audit(self.kafka, self.postgres, self.folder, name, load and self.topic(load))
        try:
            self.settle(load)
            yield audit
        finally:
            for worker in audit.workers:
                worker.kill()
            self.postgres.drop_schemas(name)
            audit.drop_topics()
