"""The everyday reads cost the same in a large audit as in a small one.

Cost is what PostgreSQL counts: the scans that a command's plans made, and the pages that they touched.
"""

import time

import pytest

from harness.events import circular_session, record, session_start
from harness.postgres import Postgres
from harness.waiting import wait_until

RECORDS = 25  # In each session.
TABLES = {"session": "id", "entry": "session", "advisory": "session", "seal": "session", "ledger": "session"}
READS = [
    ["show", "s500"],
    ["show", "s500", "--layer", "default"],
    ["root", "s500"],
    ["sessions"],
    ["sessions", "--cursor", 500],
    ["sessions", "--all-tenants"],
    ["sessions", "--layer", "default"],
    ["advisories"],
    ["advisories", "--cursor", 500],
    ["advisories", "--all-tenants"],
    ["advisories", "--check", "chain_fork"],
    ["advisories", "s500"],
]


def seed(audit):
    """Stores one real session, with a cycle and a seal, for `grow` to copy."""
    filler = [record("s1", f"f{n}") for n in range(RECORDS - 3)]
    audit.produce([session_start("s1", intent="To be copied"), *filler, *circular_session("s1")[:3]])
    audit.produce([{"event": "finalize", "session_id": "s1"}])
    audit.run_to_end()
    for table in TABLES:
        # No log to write, and no background reads to count.
        audit.query(f"ALTER TABLE {table} SET UNLOGGED, SET (autovacuum_enabled = off)")


def grow(audit, records):
    first, last = audit.value("SELECT max(id) + 1 FROM session"), records // RECORDS
    for table, key in TABLES.items():
        columns = audit.query(
            "SELECT quote_ident(attname) AS name FROM pg_attribute "
            "WHERE attrelid = %s::regclass AND attnum > 0 AND attidentity = '' AND NOT attisdropped",
            [table],
        )
        names = [column["name"] for column in columns]
        changed = {key: "n", "session_id": "'s' || n", "ledger_index": "n"}
        # The model is read once, and the reference to n keeps each copy's rows together, as a worker would.
        audit.query(
            f"WITH model AS MATERIALIZED (SELECT * FROM {table} WHERE {key} = (SELECT min(id) FROM session)) "
            f"INSERT INTO {table} ({', '.join(names)}) SELECT {', '.join(changed.get(c, c) for c in names)} "
            f"FROM generate_series({first}, {last}) n, LATERAL (SELECT * FROM model LIMIT n + 99) copy; "
            f"ANALYZE {table}"
        )


COUNTERS = """
SELECT indexrelname AS name, idx_scan AS count FROM pg_stat_user_indexes WHERE relid = ANY (%(t)s::regclass[])
UNION ALL SELECT 'all of ' || relname, seq_scan FROM pg_stat_user_tables WHERE relid = ANY (%(t)s::regclass[])
UNION ALL SELECT 'pages', sum(pg_stat_get_blocks_fetched(oid))::bigint FROM pg_class
WHERE oid = ANY (%(t)s::regclass[]) OR oid IN (SELECT indexrelid FROM pg_index WHERE indrelid = ANY (%(t)s::regclass[]))
"""


def counters(watcher, audit):
    """A backend reports its counts as it ends, so this waits for those of the audit to be gone."""
    others = "SELECT FROM pg_stat_activity WHERE application_name = %s"
    wait_until(lambda: not watcher.execute(others, [audit.name]).rowcount, "the backends to end")
    return {row["name"]: row["count"] for row in watcher.execute(COUNTERS, {"t": list(TABLES)})}


def costs(audit):
    """For each read, the pages that it touches, and the indexes and whole tables that it scans."""
    with audit.postgres.connect(audit.name, application_name="watcher") as watcher:
        after = counters(watcher, audit)
        for read in READS:
            audit.cli(*read, status=(0, 1))
            before, after = after, counters(watcher, audit)
            used = {name: count - before[name] for name, count in after.items() if count > before[name]}
            yield used.pop("pages"), set(used)


def milliseconds(audits, read):
    """The best of several runs on each audit, taken in turns so that the machine's load falls on both."""

    def once(audit):
        start = time.perf_counter()
        audit.cli(*read, status=(0, 1))
        return 1000 * (time.perf_counter() - start)

    rounds = [[once(audit) for audit in audits] for _ in range(15)]
    return [min(times) for times in zip(*rounds, strict=True)]


def filled(audit, records):
    audit.database = audit.postgres.url_with(application_name=audit.name)
    audit.postgres = Postgres(audit.database)
    seed(audit)
    grow(audit, records)
    assert audit.count("entry WHERE kind = 0") == records
    assert len(audit.json("sessions")) == len(audit.json("advisories", status=1)) == 50
    return audit


def assert_flat(small, large):
    for read, (small_pages, _), (pages, scans) in zip(READS, small, large, strict=True):
        assert scans, read
        assert not [scan for scan in scans if scan.startswith("all of")], read
        assert pages <= 2 * small_pages + 10, read


def test_reads_use_indexes_and_their_pages_do_not_grow_with_the_audit(audit):
    small = list(costs(filled(audit, 25_000)))
    grow(audit, 100_000)
    assert_flat(small, list(costs(audit)))


@pytest.mark.slow
def test_reads_cost_about_the_same_with_5_000_000_records_as_with_50_000(make_audit):
    """`pytest -s` shows the times too."""
    audits = [filled(make_audit(), records) for records in (50_000, 5_000_000)]
    small, large = (list(costs(audit)) for audit in audits)
    for read, (few, _), (many, scans) in zip(READS, small, large, strict=True):
        times = " -> ".join(f"{ms:.0f}" for ms in milliseconds(audits, read))
        print(*read, f"| {times} ms | {few} -> {many} pages |", *sorted(scans))
    assert_flat(small, large)
