"""Prints each of loopseal's advisories once, although Kafka may deliver it again.

usage: python consumer.py BROKERS [TOPIC [SEEN_FILE]]
"""

import contextlib
import json
import sqlite3
import sys

from confluent_kafka import Consumer, KafkaException


def handle(advisory: dict[str, object]) -> None:
    """Put your own reaction here. JSON keeps the agents' text from acting on a terminal."""
    shown = {name: advisory[name] for name in ("tenant", "session_id", "check", "recommendation")}
    print(json.dumps(shown), flush=True)


def main(brokers: str, topic: str = "advisories", seen_file: str = "seen-advisories.db") -> None:
    # A file, because a repeat can come after a restart.
    seen = sqlite3.connect(seen_file)
    seen.execute("CREATE TABLE IF NOT EXISTS seen (audit, decision_hash, PRIMARY KEY (audit, decision_hash))")
    settings = {
        "bootstrap.servers": brokers,
        "group.id": f"{topic}-reader",
        "auto.offset.reset": "earliest",
        "enable.auto.offset.store": False,
    }
    with contextlib.closing(Consumer(settings)) as consumer:
        consumer.subscribe([topic])
        while True:
            if (message := consumer.poll(0.5)) is None:
                continue
            if error := message.error():
                if error.fatal():
                    raise KafkaException(error)
                print(error.str(), file=sys.stderr)
                continue
            # The hash covers the tenant and the session, but two audits may share a topic.
            headers = dict(message.headers() or ())
            with seen:  # If handle fails, the insert is undone and the advisory comes again.
                key = (headers["audit"], headers["decision_hash"])
                if seen.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", key).rowcount:
                    handle(json.loads(message.value() or b""))
            consumer.store_offsets(message)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3, 4):
        sys.exit(__doc__)
    with contextlib.suppress(KeyboardInterrupt):
        main(*sys.argv[1:])
