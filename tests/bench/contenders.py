"""One timed run of each contender."""

import math
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from psycopg.conninfo import conninfo_to_dict

from harness.paths import REPOSITORY
from harness.worker import Worker
from rig import BUILT, PARTITIONS, TOOL, Load, say, tool
from stopwatch import steady_run, time_printed_progress, watch_offsets

HERE = Path(__file__).parent
EVENT_SCHEMA = REPOSITORY / "schema" / "thought_event.avsc"
JAVA_OPTIONS = ["-XX:+UseParallelGC", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"]
LATENCY_RATE = 10_000
BARE_COMMIT_RATE = 25


def with_findings(run, audit):
    # One snapshot, in case the contender was cut short: every cycle of a sealed session must be there.
    rows = audit.query(
        "SELECT session_id, root, log_root, session_id IN (SELECT session_id FROM advisories) AS flagged "
        "FROM merkle_roots"
    )
    run.findings = {row["session_id"]: (row["root"], row["log_root"], row["flagged"]) for row in rows}
    return run


def start_worker(rig, audit, *flags, **options):
    return audit.spawn(
        "run", "--create-topics", "--partitions", PARTITIONS, *flags, *rig.options.worker_flags, **options
    )


def work_through(rig, audit, load, *flags, **options):
    worker = start_worker(rig, audit, *flags, **options)
    run = steady_run(watch_offsets(audit, worker, load.totals["messages"]), load)
    worker.stop()
    return run


def disk_bytes(audit):
    return audit.value(
        "SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class "
        "WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace"
    )


def loopseal(rig, load, *flags, **options):
    with rig.audit(load) as audit:
        audit.cli("migrate", **options)
        run = with_findings(work_through(rig, audit, load, *flags, **options), audit)
        run.disk = disk_bytes(audit) / load.records
    found = {"sessions": len(run.findings), "cycles": sum(flagged for *_, flagged in run.findings.values())}
    if not found.items() <= load.totals.items():
        sys.exit(f"loopseal found {found} in a load of {load.totals}")
    return run


def loopseal_on_a_full_database(rig, load, passes):
    """Has the worker store the load `passes` times over, and then times it for each round.

    Between passes the stored sessions get new random ids and the offsets are forgotten, so that one topic
    serves for all, while the tables and indexes grow as they would.
    """
    runs = []
    with rig.audit(load) as audit:
        audit.cli("migrate")
        for number in range(passes + rig.options.rounds):
            newest = audit.value("SELECT coalesce(max(id), 0) FROM session")
            if number >= passes:
                rig.settle(load)
            runs.append(work_through(rig, audit, load))
            say(f"with {number * load.records:,} records stored: {runs[-1].rate:,.0f} a second")
            audit.query("UPDATE session SET session_id = gen_random_uuid() WHERE id > %s", [newest])
            audit.query("DELETE FROM source_offset")
            audit.query("VACUUM session")
    return runs[passes:]


def bare_copy(rig, load):
    with rig.audit() as audit:
        audit.cli("migrate")
        return time_printed_progress([TOOL, "copy", audit.database, audit.name, load.records], load)


def bare_consumer(rig, load):
    topic = rig.topic(load)
    rig.settle(load)
    return time_printed_progress([TOOL, "consume", rig.kafka.brokers, topic, load.totals["messages"]], load)


def peer(rig, load, program, words, database_of):
    with rig.audit(load) as audit:
        audit.query(f"CREATE SCHEMA {audit.name}")
        audit.query((HERE / "peer.sql").read_text())
        words = [*words, audit.brokers, audit.topic, database_of(audit), audit.name, EVENT_SCHEMA]
        worker = Worker(words, rig.folder / f"{audit.name}.log", binary=program)
        audit.workers.append(worker)
        samples = watch_offsets(audit, worker, load.totals["messages"], rig.options.peer_seconds or math.inf)
        run = steady_run(samples, load)
        run.whole = samples[-1].messages == load.totals["messages"]
        if run.whole:
            worker.wait_until(lambda: audit.count("seal") == load.totals["sessions"], "its last seal")
        worker.kill()
        return with_findings(run, audit)


def jdbc_url(audit):
    given = {"host": "127.0.0.1", "port": 5432, "dbname": "postgres"} | conninfo_to_dict(audit.database)
    login = "".join(f"&{key}={given[key]}" for key in ("user", "password") if key in given)
    return "jdbc:postgresql://{host}:{port}/{dbname}".format(**given) + f"?currentSchema={audit.name}{login}"


def kafka_streams(rig, load, heap="512m"):
    """Left to itself the JVM would take a quarter of the machine. Its peak memory mostly follows `heap`."""
    words = [f"-Xmx{heap}", *JAVA_OPTIONS, "-cp", f"{BUILT}/classes:{BUILT}/jars/*", "StreamsPeer"]
    return peer(rig, load, "java", words, jdbc_url)


def python(rig, load):
    return peer(rig, load, sys.executable, [HERE / "python_peer.py"], lambda audit: audit.database)


def time_bare_commits(audit, seconds):
    """The milliseconds that one-row transactions take, each from when it was due, so a stall counts in full."""
    delays = []
    with audit.postgres.connect(audit.name) as connection:
        connection.execute("CREATE TABLE bare_commit (number integer)")
        start = time.monotonic()
        for number in range(seconds * BARE_COMMIT_RATE):
            due = start + number / BARE_COMMIT_RATE
            time.sleep(max(0, due - time.monotonic()))
            connection.execute("INSERT INTO bare_commit VALUES (%s)", [number])
            delays.append((time.monotonic() - due) * 1000)
    return delays


def latency(rig):
    """For one round: the milliseconds from each closing record to its advisory, and of bare commits meanwhile."""
    with rig.audit() as audit, ThreadPoolExecutor() as pool:
        audit.cli("migrate")
        warm_up = Load(LATENCY_RATE)
        rig.produce(audit.topic, warm_up)
        watch_offsets(audit, start_worker(rig, audit), warm_up.totals["messages"])
        commits = pool.submit(time_bare_commits, audit, rig.options.latency_seconds)
        records = LATENCY_RATE * rig.options.latency_seconds
        printed = tool("latency", audit.brokers, audit.topic, audit.advisories_topic, records, LATENCY_RATE)
        return list(map(float, printed.split())), commits.result()
