"""The cache is bounded, and what it lets go of changes no result."""

import json
import re
from pathlib import Path

from harness.events import finalize, record
from harness.monitoring import metric, wait_until_ready
from harness.paths import BINARY
from harness.traffic import Traffic, stored_offsets

MIB = 1 << 20


def resident_bytes(worker):
    status = Path(f"/proc/{worker.process.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s+(\d+) kB", status)[1]) * 1024


def test_200000_open_sessions_fit_a_small_cache_without_a_rebalance(audit):
    sessions, partitions = 200_000, 4
    audit.create_topic(partitions)
    producer = audit.kafka.producer(transactional_id=audit.name, queue_buffering_max_messages=sessions)
    producer.init_transactions()
    worker = audit.start_worker("--cache-mb", 32, "-X", "max.poll.interval.ms=10000", listen=True)
    wait_until_ready(worker)

    def play(number):
        """One more record for every session, each of which has left the cache since its last."""
        plain, circular = (
            json.dumps(record(None, f"r{number}", refs=refs)) for refs in ([], [f"r{(number + 1) % 3}"])
        )
        # In one transaction, so that each round is the same backlog and fills the same buffers.
        producer.begin_transaction()
        for n in range(sessions):
            producer.produce(audit.topic, plain if n % 100 else circular, f"s{n}")
        producer.commit_transaction()
        end = (number + 1) * (sessions + partitions)  # Each partition gets a marker too.
        worker.wait_until(lambda: sum(stored_offsets(audit).values()) == end, f"round {number}", timeout=400)
        assert metric(worker, "loopseal_cache_bytes") <= 32 * MIB
        return resident_bytes(worker)

    resident = [play(number) for number in range(3)]
    print("resident MiB after each round:", [size // MIB for size in resident])
    assert metric(worker, "loopseal_rebalances_total") == 1
    assert metric(worker, "loopseal_cache_sessions") < sessions / 2
    assert audit.count("audit_sessions WHERE state = 'open' AND record_count = 3") == sessions
    assert audit.count("thought_records") == 3 * sessions
    worker.wait_until(lambda: audit.count("outbox") == 0, "an empty outbox")
    assert audit.count("advisories") == audit.kafka.end_offsets(audit.advisories_topic)[0] == sessions / 100
    # A sanitizer's own memory dwarfs the worker's.
    if b"Sanitizer" not in Path(BINARY).read_bytes():
        assert resident[2] < resident[1] * 1.25 and max(resident) < 400 * MIB


def test_a_session_larger_than_the_cache_stays_resident(audit):
    traffic = Traffic(audit)
    size = 20_000
    chain = [record("large", f"r{n}", refs=[f"r{(n - 1) % size}"]) for n in range(size)]
    worker = wait_until_ready(audit.start_worker("--cache-mb", 1, listen=True))
    for part in range(0, size, 4000):
        traffic.send_events([*chain[part : part + 4000], record(f"small{part}", "r0")])
        traffic.wait_until_stored(worker)
    worker.wait_until(lambda: metric(worker, "loopseal_cache_bytes") > MIB, "the cache to outgrow its limit")
    assert metric(worker, "loopseal_cache_loaded_entries_total") == 0

    # The next worker has to load all of it.
    worker.stop()
    traffic.send_events([finalize("large")])
    traffic.assert_audited(audit.start_worker("--cache-mb", 1))
    assert audit.value("SELECT cyclic_nodes FROM merkle_roots") == size
