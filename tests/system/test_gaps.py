"""A session that was open across an accepted gap says so wherever it is read."""

import pytest
from confluent_kafka import TopicPartition

from harness import kept
from harness.events import clean_session, finalize, record
from harness.tools import psql
from harness.waiting import PATIENCE
from harness.web import Site


def with_gap(audit):
    return sorted(row["session_id"] for row in audit.query("SELECT session_id FROM audit_sessions WHERE gap"))


def test_only_the_sessions_that_were_open_on_that_partition_are_marked(audit):
    audit.create_topic(partitions=2)
    events = [record("torn", f"r{n}") for n in range(55)]
    audit.produce([*clean_session("before"), *events[:10], record("silent", "r")], partition=0)
    audit.produce([record("elsewhere", "r")], partition=1)
    audit.run_to_end()
    places = audit.produce([*events[10:], finalize("torn"), *clean_session("after")], partition=0)
    (deletion,) = audit.kafka.admin.delete_records([TopicPartition(audit.topic, *places[38])]).values()
    deletion.result(PATIENCE)
    audit.run_to_end("--accept-gap")

    site = Site(audit)
    assert with_gap(audit) == ["silent", "torn"]
    for sessions in (
        audit.json("sessions"),
        audit.json("sessions", "--layer", "default"),
        site.items("/v1/sessions"),
    ):
        assert sorted(session["session_id"] for session in sessions if session["gap"]) == ["silent", "torn"]
    assert "sealed, gap" in audit.cli("sessions").stdout
    for name, gap in {"torn": True, "before": False, "after": False}.items():
        assert audit.json("root", name)[0]["gap"] == site.get("/v1/seal", session_id=name)["gap"] == gap
        for command in "show", "root":
            assert ("open across a gap" in audit.cli(command, name).stdout) == gap

    assert sorted(line["session_id"] for line in audit.json("verify") if line["output"] == "gap") == [
        "silent",
        "torn",
    ]

    (seal,) = audit.json("root", "torn")
    assert (seal["record_count"], seal["advisory_count"]) == (17, 0)
    audit.cli("prune", "--before", "2200-01-01")
    assert audit.json("root", "torn") == [seal]


@pytest.mark.parametrize(
    ("gap", "marked"),
    [
        (None, ["open", "waiting"]),  # The kept audit's own, from a topic that was made anew.
        ((1000, 2000), ["open", "waiting"]),
        ((0, 2000), []),
    ],
)
def test_a_gap_that_the_first_release_accepted_marks_its_sessions(audit, gap, marked):
    dump = audit.folder / "audit.sql"
    dump.write_text((kept.FOLDER / "1.0.0" / "audit.sql").read_text().replace(kept.AUDIT, audit.name))
    psql(audit.database, "-f", dump)
    if gap:
        audit.query("DELETE FROM source_gap WHERE partition = 1")
        audit.query(
            "UPDATE source_gap SET stored_offset = %s, resumed_at = %s, accepted_at = '2200-01-01'", gap
        )
    audit.cli("migrate")
    assert with_gap(audit) == marked
