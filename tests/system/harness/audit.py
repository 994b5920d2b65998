"""One audit under test, with a schema and topics whose names no other test has."""

import contextlib
import json
import uuid

import psycopg

from harness import program, views
from harness.events import to_lines
from harness.paths import BINARY
from harness.waiting import wait_until
from harness.worker import Worker, free_port


class Audit:
    def __init__(self, kafka, postgres, folder, name=None, topic=None):
        self.kafka = kafka
        self.postgres = postgres
        self.folder = folder
        self.name = name or f"t_{uuid.uuid4().hex[:12]}"
        # What commands are given. A test may point these at a proxy, a role or another listener.
        self.brokers = kafka.brokers
        self.database = postgres.url
        self.topic = topic or f"{self.name}.events"
        self.advisories_topic = f"{self.name}.advisories"
        self.seals_topic = f"{self.name}.seals"
        self.checkpoints_topic = f"{self.name}.checkpoints"
        self.rejected_topic = f"{self.name}.rejected"
        self.workers = []

    def args(self, command, *args):
        """The command, each of this audit's flags that it takes, then `args`, which can override them."""
        known = {
            "-b": self.brokers,
            "-t": self.topic,
            "-d": self.database,
            "-G": self.name,
            "--advisories-topic": self.advisories_topic,
            "--seals-topic": self.seals_topic,
            "--checkpoints-topic": self.checkpoints_topic,
            "--rejected-topic": self.rejected_topic,
        }
        taken = program.flags_of(command)
        return [command, *(word for flag in known if flag in taken for word in (flag, known[flag])), *args]

    def cli(self, command, *args, **options):
        """Runs a command on this audit. The options are those of program.loopseal."""
        return program.loopseal(*self.args(command, *args), **options)

    def json(self, command, *args, **options):
        return self.cli(command, "--json", *args, **options).lines

    def create_topic(self, partitions=1, config=None):
        """The topic of events. Producing to it, or starting a worker, makes it with one partition."""
        self.kafka.create_topic(self.topic, partitions, config)

    def produce_raw(self, *messages):
        """Each is a dictionary with any of value, key, headers, partition and timestamp."""
        self.create_topic()
        return self.kafka.produce(self.topic, messages)

    def produce(self, events, **options):
        """Events as JSON, keyed by session. Returns each one's (partition, offset)."""
        return self.produce_raw(
            *({"value": json.dumps(event), "key": event.get("session_id")} | options for event in events)
        )

    def send(self, events, *flags, **options):
        """Events through `loopseal send`."""
        self.create_topic()
        return self.cli("send", "-", *flags, input=to_lines(events), **options)

    def spawn(self, command, *args, listen=False, env=None, binary=BINARY):
        """Starts a command in the background; with `listen`, on a free port, which Worker.get asks."""
        address = f"127.0.0.1:{free_port()}" if listen else None
        words = self.args(command, *(["--listen", address] if listen else []), *args)
        log = self.folder / f"{command}-{uuid.uuid4().hex[:6]}.log"
        self.workers.append(Worker(words, log, env, binary, address))
        return self.workers[-1]

    def start_worker(self, *flags, **options):
        return self.spawn("run", "--create-topics", "--partitions", 1, *flags, **options)

    def run_to_end(self, *flags, status=0, **options):
        """Runs a worker until it has stored and published all that the topic holds, and returns it."""
        worker = self.start_worker("--exit-at-end", *flags, **options)
        worker.wait(status)
        return worker

    def query(self, statement, params=None):
        """Rows as dictionaries, with this audit's schema as the search path."""
        return self.postgres.query(statement, params, schema=self.name)

    def value(self, statement, params=None):
        """The only column of the only row."""
        ((value,),) = (row.values() for row in self.query(statement, params))
        return value

    def count(self, source, params=None):
        """The rows of a view, which a WHERE may follow; 0 until a worker has made the schema."""
        try:
            return self.value(f"SELECT count(*) FROM {source}", params)
        except psycopg.errors.UndefinedTable:
            if self.value("SELECT to_regclass('audit_sessions') IS NULL"):
                return 0
            return self.value(f"SELECT count(*) FROM {source}", params)

    def wait_for_rows(self, source, at_least=1):
        wait_until(lambda: self.count(source) >= at_least, f"{at_least} rows in {source}")

    def outcome(self):
        """The advisories, seals, unsealed sessions and rejection codes in the views."""
        return views.outcome_of_views(self.query)

    def assert_matches_check(self, events, *flags):
        """The views say what `check` says of the same events, given the policy in `flags`."""
        expected = views.outcome_of_check(program.check(events, *flags))
        assert any(expected.values()), "check printed nothing to compare with"
        assert self.outcome() == expected

    def assert_topics_match_views(self):
        """The topics hold the stored advisories and seals, as JSON, and each session's in order."""
        stored = self.outcome()
        advisories, seals = (
            self.kafka.read_json(self.advisories_topic),
            self.kafka.read_json(self.seals_topic),
        )
        assert views.by_session(advisories, views.ADVISORY_FIELDS) == stored["advisories"]
        assert views.by_session(seals, views.SEAL_FIELDS) == stored["seals"]

    def end_workers(self):
        """Kills those that still run. Fails if any log holds a sanitizer's report."""
        with contextlib.ExitStack() as ending:
            for worker in self.workers:
                print(f"--- {worker.log_path.name}\n{worker.log[-6000:]}")  # pytest shows it on failure.
                ending.callback(worker.kill)

    def drop_topics(self):
        self.kafka.delete_topics(*(topic for topic in self.kafka.topics() if topic.startswith(self.name)))
