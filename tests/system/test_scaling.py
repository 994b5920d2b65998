"""Any number of workers, coming, going and freezing, leave the state of one."""

import pytest
from confluent_kafka.admin import NewPartitions

from harness import program
from harness.events import circular_session, finalize, record
from harness.monitoring import metric, wait_for_metric, wait_until_ready, wait_until_shared
from harness.relay import at_commit, inside_copy
from harness.traffic import IMPATIENT, Traffic, wait_with
from harness.waiting import PATIENCE


@pytest.mark.parametrize("strategy", ["roundrobin", "cooperative-sticky"])
def test_workers_join_and_leave(audit, strategy):
    traffic = Traffic(audit, partitions=6)
    flags = (*IMPATIENT, "-X", f"partition.assignment.strategy={strategy}")
    workers = []

    def all_work():
        wait_until_shared(workers, 6)
        before = {worker: metric(worker, "loopseal_events_total") for worker in workers}
        wait_with(
            workers,
            lambda: all(metric(worker, "loopseal_events_total") > before[worker] for worker in workers),
            "each worker to store more",
        )

    with traffic.flowing():
        for _ in range(3):
            workers.append(audit.start_worker(*flags, listen=True))
            all_work()
        workers.pop(0).stop()
        all_work()
        workers.pop(0).kill()
        all_work()
    traffic.assert_audited(*workers)


def test_a_partition_goes_to_another_worker_and_back(audit):
    """What the first worker has cached is behind by then. Each cycle needs the entries of both."""
    traffic = Traffic(audit, partitions=2)

    def send(worker_count, make):
        wait_until_shared(workers[:worker_count], 2)
        for partition in range(2):
            traffic.send_events(make(f"s{partition}"), partition=partition)
        traffic.wait_until_stored(*workers[:worker_count])

    workers = [audit.start_worker(*IMPATIENT, listen=True)]
    send(1, lambda name: [record(name, "a", refs=["b"])])
    workers.append(audit.start_worker(*IMPATIENT, listen=True))
    send(2, lambda name: [record(name, "b", refs=["c"])])
    wait_for_metric(workers[1], "loopseal_events_total", 1)
    workers[1].stop()
    send(1, lambda name: [record(name, "c", refs=["a"]), finalize(name)])
    traffic.assert_audited(workers[0])
    assert audit.count("advisories WHERE \"check\" = 'circular_logic'") == 2
    wait_for_metric(workers[0], "loopseal_cache_loaded_entries_total", 1)


@pytest.mark.parametrize("place", [inside_copy, at_commit()], ids=["inside COPY", "before COMMIT"])
def test_a_worker_is_frozen_inside_a_transaction_and_thawed(audit, make_relay, place):
    traffic = Traffic(audit, partitions=2)
    relay = make_relay(audit.postgres)
    frozen = audit.start_worker("-d", relay.url, *IMPATIENT, listen=True)
    other = audit.start_worker(*IMPATIENT, listen=True)
    wait_until_shared([frozen, other], 2)
    traffic.send(100)
    traffic.wait_until_stored(frozen, other)

    trap = relay.trap(place)
    traffic.send(200)
    frozen.wait_until(lambda: trap.step)
    frozen.freeze()
    traffic.send(200)
    traffic.wait_until_stored(other)
    wait_until_shared([other], 2)

    frozen.thaw()
    trap.release()
    wait_until_shared([frozen, other], 2)
    traffic.send(200)
    traffic.assert_audited(frozen, other)


def assert_one_split_seal(audit, events, workers):
    wait_with(workers, lambda: audit.count("merkle_roots") and not audit.count("outbox"), "the seal")
    (expected,) = (line for line in program.check(events) if line["output"] == "seal")
    (seal,) = audit.query("SELECT * FROM merkle_roots")
    assert (seal["root"], seal["record_count"], seal["cyclic_nodes"]) == (expected["root"], 2, 2)
    (advisory,) = audit.query("SELECT * FROM advisories")
    assert advisory["evidence"][0]["records"] == ["A", "B"]
    assert audit.query("SELECT state, split FROM audit_sessions") == [{"state": "sealed", "split": True}]
    audit.assert_topics_match_views()


SPLIT = [record("s", "A", refs=["B"]), record("s", "B", refs=["A"]), finalize("s", expected_records=2)]


def test_two_workers_open_one_session_at_once_from_two_partitions(audit, make_relay):
    audit.create_topic(2)
    relays = [make_relay(audit.postgres) for _ in range(2)]
    workers = [audit.start_worker("-d", relay.url, listen=True) for relay in relays]
    wait_until_shared(workers, 2)
    # Both have found that the session is new before either stores it.
    traps = [relay.trap(inside_copy) for relay in relays]
    audit.produce([SPLIT[0], SPLIT[2]], partition=0)
    audit.produce([SPLIT[1]], partition=1)
    wait_with(workers, lambda: all(trap.step for trap in traps), "both transactions")
    for trap in traps:
        trap.release()
    assert_one_split_seal(audit, SPLIT, workers)


def test_partitions_are_added_in_the_middle_of_a_session(audit):
    audit.produce(SPLIT[:1])
    flags = ("-X", "topic.metadata.refresh.interval.ms=500", *IMPATIENT)
    workers = [wait_until_ready(audit.start_worker(*flags, listen=True)) for _ in range(2)]
    audit.wait_for_rows("thought_records")
    audit.kafka.admin.create_partitions([NewPartitions(audit.topic, 3)])[audit.topic].result(PATIENCE)
    audit.kafka.create_topic(audit.topic)
    wait_with(workers, lambda: len(audit.kafka.topics()[audit.topic]) == 3, "the new partitions")
    audit.produce(SPLIT[2:], partition=2)
    audit.produce(SPLIT[1:2], partition=1)
    assert_one_split_seal(audit, SPLIT, workers)


def test_two_audits_read_one_topic_at_once(audit, make_audit):
    traffic = Traffic(audit, partitions=3)
    other = make_audit(topic=audit.topic)
    workers = [audit.start_worker(), other.start_worker()]
    with traffic.flowing():
        for each in (audit, other):
            each.wait_for_rows("merkle_roots", 5)
    for each in (audit, other):
        traffic.assert_audited(*workers, audit=each)
    roots = "SELECT session_id, root, log_root, finalized_at FROM merkle_roots ORDER BY session_id"
    assert audit.query(roots) == other.query(roots)


def test_workers_of_one_audit_read_different_topics(audit, make_audit):
    """They are one group. Each keeps its own topic's offsets, and a session may span both."""
    other = make_audit(name=audit.name, topic=f"{audit.name}.more")
    for each in (audit, other):
        each.create_topic(2)
    workers = [wait_until_ready(each.start_worker(*IMPATIENT, listen=True)) for each in (audit, other)]
    for worker in workers:
        wait_until_shared([worker], 2)
    first, second = circular_session("first"), circular_session("second")
    both = circular_session("both")
    audit.produce([*first, *both[:2]])
    audit.wait_for_rows("thought_records", 5)
    other.produce([*second, *both[2:]])
    wait_with(workers, lambda: audit.count("merkle_roots") == 3 and not audit.count("outbox"), "the seals")
    audit.assert_matches_check([*first, *second, *both])
    audit.assert_topics_match_views()
    offsets = audit.query("SELECT topic, sum(next_offset) FROM source_offset GROUP BY topic")
    assert {row["topic"]: row["sum"] for row in offsets} == {audit.topic: 6, other.topic: 6}
