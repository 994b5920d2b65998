"""How long an event takes to become a row, at a low rate, with the database some milliseconds away."""

import json
import time
from statistics import median

import contenders
from harness.events import record
from report import Row

RATE, SESSIONS, SECONDS, WARM_UP_SECONDS = 100, 50, 10, 2
TARGETS = {5: 40, 20: 120}


def delays_ms(rig, round_trip_ms):
    """Each counts from when the event was due until a direct connection sees its row."""
    with rig.audit() as audit, audit.postgres.connect(audit.name) as connection:
        audit.cli("migrate")
        worker = contenders.start_worker(rig, audit, "-d", rig.distant_database(round_trip_ms), listen=True)
        worker.wait_ready()
        producer = rig.kafka.producer(linger_ms=0)
        start, total = time.monotonic(), (WARM_UP_SECONDS + SECONDS) * RATE
        sent, pending, delays = 0, {}, {}
        while len(delays) < total:
            while sent < total and (due := start + sent / RATE) <= time.monotonic():
                event = record(f"s{sent % SESSIONS}", str(sent), content="x" * 512)
                producer.produce(audit.topic, json.dumps(event), event["session_id"])
                pending[event["id"]] = due
                sent += 1
            for row in connection.execute("SELECT id FROM entry WHERE id = ANY (%s)", [list(pending)]):
                delays[int(row["id"])] = (time.monotonic() - pending.pop(row["id"])) * 1000
            assert worker.running, worker.log
            time.sleep(0.001)
        return [delays[number] for number in range(WARM_UP_SECONDS * RATE, total)]


def measure(rig):
    for distance, target in TARGETS.items():
        rounds = [median(delays_ms(rig, distance)) for _ in range(rig.options.rounds)]
        yield Row(
            f"event to row at {RATE} a second, database {distance} ms away: p50 ms", rounds, at_most=target
        )
