"""A worker that is killed, or loses its connection, at any point loses nothing and stores nothing twice."""

import itertools

import pytest

from harness.events import circular_session, finalize, record
from harness.monitoring import metric
from harness.relay import at_batch_step, at_commit, is_commit
from harness.traffic import IMPATIENT, Traffic, stored_offsets

# A static member takes its own place at once, so a restart need not wait for the session's time-out.
STATIC = ("-X", "group.instance.id=only")


@pytest.fixture
def relay(audit, make_relay):
    return make_relay(audit.postgres)


def test_kill_mid_stream_gives_the_views_of_an_undisturbed_run(audit, make_audit):
    traffic = Traffic(audit, partitions=3)
    with traffic.flowing():
        for _ in range(3):
            worker = audit.start_worker(*IMPATIENT)
            audit.wait_for_rows("thought_records", audit.count("thought_records") + 50)
            worker.kill()
    audit.run_to_end()
    traffic.assert_audited()

    undisturbed = make_audit(topic=audit.topic)
    undisturbed.run_to_end()
    for view in ("audit_sessions", "thought_records", "merkle_roots", "advisories", "rejections"):
        # The ledger's order and the time of storing are those of the commits.
        rows = f"SELECT to_jsonb(one) - 'ledger_index' - 'stored_at' FROM {view} one ORDER BY 1"
        assert audit.query(rows) == undisturbed.query(rows) != []


def test_a_bad_event_is_rejected_with_its_cause_and_both_neighbours_are_stored(audit):
    traffic = Traffic(audit)
    traffic.send_events([record("s", "before"), record("s", "bad", agent_id=None), record("s", "after")])
    audit.run_to_end()
    traffic.assert_audited()
    assert [row["id"] for row in audit.query("SELECT id FROM thought_records ORDER BY position")] == [
        "before",
        "after",
    ]
    (rejection,) = audit.query("SELECT * FROM rejections")
    assert (rejection["code"], rejection["kafka_offset"]) == ("ERR_INVALID_FIELD", 1)
    assert "agent_id" in rejection["message"]


def test_kill_at_each_step_of_a_batch(audit, relay):
    traffic = Traffic(audit)
    traffic.send_events([record("old", "r0")])
    audit.run_to_end()
    before = audit.outcome(), stored_offsets(audit)
    # Few enough for one batch, which loads a session, opens another, and has every kind of output.
    traffic.send_events([finalize("old"), record("old", "bad", type=None), *circular_session("new")])

    def kill_at(number):
        trap = relay.trap(at_batch_step(number))
        worker = audit.spawn("run", "-d", relay.url, *STATIC)
        step = worker.wait_until(lambda: trap.step, f"step {number}")
        worker.kill()
        trap.cut_before()
        assert (audit.outcome(), stored_offsets(audit)) == before
        return step

    unseen = {
        b"INTO entry",
        b"INTO advisory",
        b"INTO seal",
        b"INTO rejection",
        b"outbox",
        b"UPDATE source_offset",
    }
    # A worker that is held up can end its batch early, and so skip a step. Another pass then finds it.
    for _ in range(4):
        for number in itertools.count():
            step = kill_at(number)
            unseen = {text for text in unseen if text not in step}
            if is_commit(step):
                break
        if not unseen:
            break
    assert not unseen
    audit.run_to_end(*STATIC)
    traffic.assert_audited()


def test_kill_between_commit_and_publish(audit, relay):
    traffic = Traffic(audit)
    traffic.send(300)
    trap = relay.trap(lambda steps: b"DELETE FROM outbox" in steps[-1], "publisher")
    worker = audit.start_worker("-d", relay.url, *STATIC)
    worker.wait_until(lambda: trap.step)
    traffic.wait_until_stored(worker)
    worker.kill()
    trap.cut_before()
    assert audit.count("advisories") > 0 and audit.count("merkle_roots") > 0
    assert audit.kafka.read(audit.advisories_topic) == audit.kafka.read(audit.seals_topic) == []

    # No event comes that would wake the next worker's publisher.
    traffic.assert_audited(audit.start_worker(*STATIC))


def test_kill_between_publish_and_clearing_the_outbox_only_repeats_messages(audit, relay):
    traffic = Traffic(audit)
    traffic.send_events(circular_session("s")[:-1])
    trap = relay.trap(at_commit(after=b"DELETE FROM outbox"), "publisher")
    worker = audit.start_worker("-d", relay.url, *STATIC)
    worker.wait_until(lambda: trap.step)
    worker.kill()
    trap.cut_before()
    traffic.assert_audited(audit.start_worker(*STATIC))
    first, second = audit.kafka.read(audit.advisories_topic)
    assert first.value() == second.value()


@pytest.mark.parametrize("committed", [True, False])
def test_the_connection_is_cut_at_commit(audit, relay, committed):
    traffic = Traffic(audit)
    worker = audit.start_worker("-d", relay.url, listen=True)
    # The first batch inserts its offset, and later ones update it.
    for cuts in (1, 2):
        trap = relay.trap(at_commit(after=b"INTO rejection"))
        traffic.send(150)
        worker.wait_until(lambda trap=trap: trap.step)
        trap.cut_after() if committed else trap.cut_before()
        traffic.send(50)
        traffic.wait_until_stored(worker)
        assert metric(worker, "loopseal_rewinds_total") == (cuts if committed else 0)
    traffic.assert_audited(worker)
