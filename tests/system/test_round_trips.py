"""What a batch asks of PostgreSQL, counted at the relay."""

import pytest

from harness.events import circular_session, finalize, record
from harness.monitoring import metric, wait_until_shared
from harness.relay import at_commit, batch_steps
from harness.traffic import Traffic


class Counted:
    """A worker behind a relay, which is given batches of exactly the events that a test chooses."""

    def __init__(self, audit, relay):
        self.relay = relay
        self.traffic = Traffic(audit, partitions=2)
        self.worker = audit.start_worker("-d", relay.url, listen=True)
        wait_until_shared([self.worker], 2)

    def store(self, events, partition=0):
        """The steps and round trips of each transaction that stored some of them."""
        # They are read while the committer is held, and so make one batch.
        trap = self.relay.trap(at_commit())
        self.traffic.send_events([record(f"hold{len(self.traffic.lines)}", "r0")], partition=partition)
        self.worker.wait_until(lambda: trap.step)
        self.traffic.send_events(events, partition=partition)
        self.worker.wait_until(lambda: metric(self.worker, "loopseal_lag_messages") == len(events) + 1)
        before = len(self.relay.commits)
        trap.release()
        self.traffic.wait_until_stored(self.worker)
        return [commit for commit in self.relay.commits[before:] if batch_steps(commit[0])][1:]


@pytest.fixture
def counted(audit, make_relay):
    return Counted(audit, make_relay(audit.postgres))


def mentions(commits, text):
    return any(text in step for steps, _ in commits for step in steps)


def test_a_small_batch_takes_two_round_trips_and_so_do_its_outputs(counted):
    counted.store([record("old", "r0")])
    commits = counted.store([finalize("old"), record("old", "bad", type=None), *circular_session("new")])
    for text in (
        b"UPDATE session",
        b"INTO session",
        b"INTO entry",
        b"INTO advisory",
        b"INTO seal",
        b"INTO rejection",
    ):
        assert mentions(commits, text)
    assert {round_trips for _, round_trips in commits} == {2}

    counted.traffic.assert_audited(counted.worker)
    published = [commit for commit in counted.relay.commits if mentions([commit], b"DELETE FROM outbox")]
    assert {round_trips for _, round_trips in published} == {2}


def test_a_large_batch_takes_four_round_trips(counted):
    commits = counted.store([event for n in range(500) for event in circular_session(f"s{n}")])
    assert mentions(commits, b"COPY entry")
    assert max(round_trips for _, round_trips in commits) == 4
    counted.traffic.assert_audited(counted.worker)


def test_many_cached_sessions_are_not_locked_and_a_change_to_one_is_still_found(counted, audit):
    def one_more_for_each(id):
        return counted.store([record(f"s{n}", id, refs=["other"]) for n in range(1000)])

    assert mentions(one_more_for_each("r0"), b"FROM session s")
    assert not mentions(one_more_for_each("r1"), b"FROM session s")
    # The other partition has another committer, with a cache of its own.
    counted.store([record("s7", "other", refs=["r2"])], partition=1)
    assert mentions(one_more_for_each("r2"), b"FROM session s")
    assert audit.count("advisories WHERE session_id = 's7'") == 1
    counted.traffic.assert_audited(counted.worker)
