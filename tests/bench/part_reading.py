"""How long the reads take that must not grow with an audit's history, or that cover all of it."""

import subprocess
import time

import contenders
from harness.paths import BINARY
from harness.program import environment
from report import Row
from rig import Load, say

HISTORY = 10
# The columns of each copy of the stored data, by table. Copy n is n days older, and has sessions of its own.
COPIED = {
    "session": {"id": "id + n * %(step)s", "session_id": "session_id || '.' || n"},
    "entry": {"session": "session + n * %(step)s"},
    "advisory": {
        "session": "session + n * %(step)s",
        "session_id": "session_id || '.' || n",
        "stored_at": "stored_at - (n + 1) * interval '1 day'",
        "decision_hash": "sha256(decision_hash || int4send(n))",
    },
}


def milliseconds(audit, *words):
    start = time.perf_counter()
    command = [BINARY, *map(str, audit.args(*words))]
    done = subprocess.run(command, stdout=subprocess.DEVNULL, env=environment(None), check=False)
    assert done.returncode == (words[0] == "top"), words
    return (time.perf_counter() - start) * 1000


def add_history(audit):
    """Copies the sessions that have advisories, since no others can bear on a count of advisories."""
    step = audit.value("SELECT max(id) FROM session")
    for table, changed in COPIED.items():
        columns = audit.query(
            "SELECT quote_ident(attname) AS name FROM pg_attribute "
            "WHERE attrelid = %s::regclass AND attnum > 0 AND attidentity = '' AND NOT attisdropped",
            [table],
        )
        names = [column["name"] for column in columns]
        audit.query(
            f"INSERT INTO {table} ({', '.join(names)}) SELECT {', '.join(changed.get(c, c) for c in names)} "
            f"FROM generate_series(1, {HISTORY - 1}) n, {table} "
            f"WHERE {next(iter(changed))} IN (SELECT session FROM advisory) ORDER BY n",
            {"step": step},
        )
        audit.query(f"VACUUM ANALYZE {table}")


def measure(rig):
    rounds = range(rig.options.rounds)
    with rig.audit(Load(rig.options.records // 4)) as audit:
        contenders.start_worker(rig, audit, "--exit-at-end").wait(timeout=600)
        audit.query("VACUUM ANALYZE session, entry, advisory, seal")
        export, verify = zip(*([milliseconds(audit, name) for name in ("export", "verify")] for _ in rounds), strict=True)
        yield Row("export against verify: ms", export, verify, at_most=1.5)

        def tops():
            return {
                by: [min(milliseconds(audit, "top", "--by", by, "--since", "1d") for _ in range(3)) for _ in rounds]
                for by in ("agent", "check", "tool", "session")
            }

        today, day = audit.count("advisories"), tops()
        say(f"adding {HISTORY - 1} days to {today:,} advisories")
        add_history(audit)
        assert audit.count("advisories") == HISTORY * today
        assert sum(row["advisories"] for row in audit.json("top", "--by", "check", "--since", "1d", status=1)) == today
        for by, times in tops().items():
            yield Row(f"top --by {by} for a day, {HISTORY} days stored against 1: ms", times, day[by], at_most=2)
