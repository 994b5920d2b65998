"""Sends one audited session to loopseal, and prints its id.

usage: python producer.py BROKERS [TOPIC]
"""

import hashlib
import json
import re
import sys
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime

from confluent_kafka import KafkaError, KafkaException, Message, Producer

NO_PREVIOUS = "0" * 64


def record_hash(fields: dict[str, str]) -> str:
    """SHA-256 of the six hashed fields, written as JavaScript's JSON.stringify would write them."""
    text = json.dumps(fields, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    # Text that was cut in UTF-16 can hold half a character, which JSON.stringify escapes.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    text = re.sub("[\ud800-\udfff]", lambda half: f"\\u{ord(half[0]):04x}", text)
    return hashlib.sha256(text.encode()).hexdigest()


class Session:
    def __init__(self, producer: Producer, topic: str) -> None:
        self.id = str(uuid.uuid4())
        self._producer = producer
        self._topic = topic
        self._count = 0
        self._last_hash: dict[str, str] = {}  # Each task has a chain of its own.
        self._failure: KafkaError | None = None

    def record(
        self,
        agent: str,
        type: str,
        content: str,
        *,
        task: str = "main",
        claim: str | None = None,
        refs: Sequence[str] = (),
    ) -> str:
        """Sends a record that asserts `claim` and rests on `refs`. Returns its id, for later refs."""
        self._count += 1
        hashed = {
            "id": f"r{self._count}",
            "type": type,
            "task_id": task,
            "content": content,
            "timestamp": datetime.now(UTC).isoformat(),
            "prev_hash": self._last_hash.get(task, NO_PREVIOUS),
        }
        self._last_hash[task] = record_hash(hashed)
        self._send(
            {**hashed, "hash": self._last_hash[task], "agent_id": agent, "claim": claim, "refs": [*refs]}
        )
        return hashed["id"]

    def finalize(self) -> None:
        """With the count, loopseal waits for every record before it seals."""
        self._send({"event": "finalize", "expected_records": self._count})
        self._producer.flush()
        if self._failure:
            raise KafkaException(self._failure)

    def _send(self, event: dict[str, object]) -> None:
        value = json.dumps({"session_id": self.id, **event})
        self._producer.produce(self._topic, key=self.id, value=value, on_delivery=self._delivered)
        self._producer.poll(0)

    def _delivered(self, failure: KafkaError | None, _message: Message) -> None:
        self._failure = self._failure or failure


def main(brokers: str, topic: str = "thought-events") -> None:
    # murmur2_random picks the partition that Java, KafkaJS and `loopseal send` pick for the same key.
    settings = {"bootstrap.servers": brokers, "enable.idempotence": True, "partitioner": "murmur2_random"}
    session = Session(Producer(settings), topic)

    plan = session.record("planner", "plan", "Find out whether the café's lease should be renewed.")
    session.record(
        "sales", "analysis", "Takings should rise.", task="sales", claim="takings-rise", refs=[plan]
    )
    session.record(
        "site",
        "analysis",
        "Rising takings show a good site.",
        task="site",
        claim="good-site",
        refs=["claim:takings-rise"],
    )
    # This closes a circle: each of the two claims is now the evidence for the other.
    session.record(
        "sales",
        "analysis",
        "A good site will lift takings.",
        task="sales",
        claim="takings-rise",
        refs=["claim:good-site"],
    )
    session.record("planner", "decision", "Renew the lease.", refs=["claim:takings-rise"])
    session.finalize()
    print(session.id)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
