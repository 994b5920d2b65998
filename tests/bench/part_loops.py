"""What --loops finds in labelled public runs, and what it costs the worker on a load of tool calls."""

import json
import random
import subprocess
import sys
from dataclasses import dataclass

import contenders
from harness.events import finalize, record
from harness.labelled_runs import flagged_runs
from harness.paths import BINARY, PUBLIC_DATA
from report import Row
from rig import PARTITIONS, say, tool

LONG_RUN = 30
CALLS_IN_A_SESSION = 50
OPEN_SESSIONS = 1000
STUCK_EVERY = 20
WORDS = "the invoice for order was not found in ledger retry with another account status amount".split()


def score():
    folder = PUBLIC_DATA / "loops"
    if not folder.exists():
        say(f"skipping the labelled runs: public data is absent: {folder}")
        return
    runs = flagged_runs(folder)
    long = [run for run in runs["healthy"] if run[0] >= LONG_RUN]
    for name, of, target in [
        ("looping runs", runs["looping"], {"at_least": 22}),
        ("healthy runs", runs["healthy"], {"at_most": 2}),
        (f"healthy runs of {LONG_RUN} records or more", long, {}),
    ]:
        yield Row(f"flagged, of {len(of)} {name}", [sum(flagged for _, flagged in of)], **target)


@dataclass(frozen=True)
class Calls:
    """Each has JSON arguments, and a result of about 450 bytes of JSON with a generated id in it."""

    sessions: int

    @property
    def records(self):
        return self.sessions * CALLS_IN_A_SESSION

    @property
    def totals(self):
        return {"messages": self.records + self.sessions}

    def events(self):
        rng = random.Random(1)
        texts = [" ".join(rng.choices(WORDS, k=65)) for _ in range(1000)]
        for first in range(0, self.sessions, OPEN_SESSIONS):
            sessions = range(first, min(first + OPEN_SESSIONS, self.sessions))
            for n in range(CALLS_IN_A_SESSION):
                for s in sessions:
                    asked = n if s % STUCK_EVERY else 0
                    result = {
                        "request": f"{rng.getrandbits(128):032x}",
                        "text": texts[(s + asked) % len(texts)],
                    }
                    attributes = {
                        "gen_ai.tool.name": "search",
                        "gen_ai.tool.call.arguments": json.dumps({"account": s, "page": asked}),
                        "gen_ai.tool.call.result": json.dumps(result),
                    }
                    yield record(f"s{s}", f"r{n}", refs=[f"r{n - 1}"] if n else [], attributes=attributes)
            yield from (finalize(f"s{s}") for s in sessions)


def produce(rig, topic, load):
    rig.kafka.create_topic(topic, PARTITIONS)
    rig.callback(rig.kafka.delete_topics, topic)
    command = [BINARY, "send", "-", "-b", rig.kafka.brokers, "-t", topic, "--format", "avro"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as send:
        send.stdin.writelines(json.dumps(event) + "\n" for event in load.events())
    if send.returncode:
        sys.exit("the load of tool calls could not be sent")


def work_through(rig, topic, load, *flags):
    with rig.audit() as audit:
        audit.topic = topic
        tool("consume", rig.kafka.brokers, topic, load.totals["messages"])
        audit.cli("migrate", *flags)
        run = contenders.work_through(rig, audit, load, *flags)
        expected = len(range(0, load.sessions, STUCK_EVERY)) if flags else 0
        if (found := audit.count("advisories")) != expected:
            sys.exit(f"loopseal found {found} loops in a load with {expected}")
        return run


def measure(rig):
    yield from score()
    load = Calls(rig.options.records // 4 // CALLS_IN_A_SESSION)
    topic = f"bench.calls.{rig.folder.name}"
    say(f"producing {topic}")
    produce(rig, topic, load)
    rounds = [
        [work_through(rig, topic, load, *flags) for flags in (["--loops"], [])]
        for _ in range(rig.options.rounds)
    ]
    for name, quantity, target in (
        ("tool calls a second", "rate", {"at_least": 0.85}),
        ("CPU µs a call", "cpu", {}),
    ):
        figures = ([getattr(run, quantity) for run in runs] for runs in zip(*rounds, strict=True))
        yield Row(f"{name}, with --loops against without", *figures, **target)
