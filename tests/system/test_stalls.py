"""What is slow, or damaged, holds up no more than it must, and says so."""

import itertools
import json
import select
import threading

import pytest

from harness import wire
from harness.events import finalize, record
from harness.monitoring import (
    metric,
    wait_for_metric,
    wait_until_ready,
    wait_until_shared,
    wait_until_unready,
)
from harness.registry import Registry
from harness.relay import at_commit
from harness.traffic import Traffic, stored_offsets


@pytest.mark.parametrize(
    "delay", [{"commit_seconds": 1.1}, {"round_trip_seconds": 0.15}], ids=lambda d: min(d)
)
def test_a_fixed_cost_makes_batches_larger(audit, make_relay, delay):
    traffic = Traffic(audit)
    relay = make_relay(audit.postgres)
    worker = wait_until_ready(audit.start_worker("-d", relay.url, listen=True))
    vars(relay).update(delay)
    traffic.send_events([record("s", "r0", refs=["r0"]), finalize("s"), record("s", "bad", type=None)])
    traffic.wait_until_stored(worker)
    traffic.send(2500)
    traffic.wait_until_stored(worker)
    assert metric(worker, "loopseal_commit_seconds_count") <= 10
    vars(relay).update(dict.fromkeys(delay, 0))
    traffic.assert_audited(worker)


def test_a_committer_that_is_held_up_delays_only_its_own_partitions_and_shows_its_lag(audit, make_relay):
    traffic = Traffic(audit, partitions=2)
    relay = make_relay(audit.postgres)
    worker = audit.start_worker("-d", relay.url, "--transaction-timeout", "10m", listen=True)
    wait_until_shared([worker], 2)
    trap = relay.trap(at_commit())
    traffic.send_events([record("slow", "r0")], partition=0)
    worker.wait_until(lambda: trap.step)
    # More than its next batch takes.
    traffic.send_events((record("slow", f"r{n}", content="x" * 500_000) for n in range(1, 40)), partition=0)
    for count in range(1, 4):
        traffic.send_events([record("other", f"r{count}")], partition=1)
        worker.wait_until(lambda count=count: stored_offsets(audit).get(1) == count, "the other partition")
    worker.wait_until(lambda: metric(worker, "loopseal_lag_seconds") >= 1, "the lag")
    trap.release()
    traffic.assert_audited(worker)
    wait_for_metric(worker, "loopseal_lag_seconds", 0)


def test_a_registry_that_hangs_holds_up_only_the_partition_that_needs_it(audit):
    traffic = Traffic(audit, partitions=3)
    answer = threading.Event()
    with Registry() as registry:
        schema_id = registry.add("events", {}, schemaType="JSON")
        registry.intercept = lambda *_: answer.wait() and None
        worker = wait_until_ready(audit.start_worker("--registry", registry.url, listen=True))
        try:
            traffic.queue("s", json.dumps(record("s", "r0")), wire.confluent(schema_id, b""), partition=0)
            worker.wait_until(lambda: registry.requests, "the look-up")
            counts = itertools.count(1)

            def stored_during_a_look_up():
                connection, count = registry.connection, next(counts)
                traffic.send_events([record("other", f"r{count}")], partition=2)
                worker.wait_until(lambda: stored_offsets(audit).get(2) == count, "the other partition")
                # It becomes readable when the worker gives up and closes it.
                return not select.select([connection], [], [], 0)[0]

            for _ in range(5):
                worker.wait_until(stored_during_a_look_up, "an event to pass while the registry hangs")
            wait_until_unready(worker, "registry: ")
        finally:
            answer.set()
        traffic.assert_audited(worker)


STRAYS = {
    "entry": "UPDATE stray SET position = position + 1",
    "advisory": "UPDATE stray SET id = id + 100, number = number + 1",
    "seal": "UPDATE stray SET session = (SELECT id FROM session WHERE session_id = 'victim')",
}


@pytest.mark.parametrize("table", STRAYS)
def test_a_stray_row_stops_the_worker_with_the_session_and_the_remedy(audit, table):
    traffic = Traffic(audit)
    traffic.send_events([record("victim", "r0", refs=["r0"]), record("sealed", "r0"), finalize("sealed")])
    audit.run_to_end()
    audit.query(
        f"CREATE TEMP TABLE stray AS SELECT * FROM {table} ORDER BY session DESC LIMIT 1; {STRAYS[table]};"
        f"INSERT INTO {table} OVERRIDING SYSTEM VALUE SELECT * FROM stray"
    )
    traffic.send_events([record("victim", "r1", refs=["r1"]), finalize("victim")])
    log = audit.run_to_end(status=2).log
    assert f'session "victim" of tenant "default" has a row in the table {table}' in log
    assert "delete that row" in log

    audit.query(f"DELETE FROM {table} WHERE ctid = (SELECT max(ctid) FROM {table})")
    audit.run_to_end()
    traffic.assert_audited()


def add_trigger(audit, when, body):
    audit.query(
        f"CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body}; RETURN NULL; END $$;"
        f"CREATE TRIGGER meddle {when} EXECUTE FUNCTION meddle()"
    )


def test_a_transaction_that_times_out_is_tried_again_smaller(audit):
    """The trigger stands in for transaction_timeout, which PostgreSQL has from version 17."""
    traffic = Traffic(audit)
    audit.cli("migrate")
    add_trigger(
        audit,
        "AFTER INSERT ON entry REFERENCING NEW TABLE AS added FOR EACH STATEMENT",
        "IF (SELECT count(*) FROM added) > 100 THEN RAISE 'too long' USING ERRCODE = '25P04'; END IF",
    )
    traffic.send(400)
    assert "too long" in audit.run_to_end().log
    audit.query("DROP FUNCTION meddle CASCADE")
    traffic.assert_audited()


def test_nothing_commits_if_a_session_row_is_not_updated(audit):
    audit.produce([record("s", "r0")])
    audit.run_to_end()
    add_trigger(audit, "BEFORE UPDATE ON session FOR EACH ROW", "NULL")
    audit.produce([record("s", "r1")])
    assert "remove any trigger" in audit.run_to_end(status=2).log
    assert (audit.count("thought_records"), stored_offsets(audit)) == (1, {0: 1})
