"""verify on the database, against an administrator who changes it."""

import json

import pytest

from harness.events import circular_session, clean_session, finalize, record, rule, session_start
from harness.ledger import COLUMN_CHANGES, Backup, make_key, published

SESSION = "(SELECT id FROM session WHERE session_id = 's')"


def events(verdict="approve"):
    return [
        *clean_session("before"),
        session_start("s", intent="decide", profile=["rule:policy"]),
        rule("s", "policy"),
        record("s", "r1", claim="a", content=verdict, attributes={"model": "m"}, refs=["rule:policy"]),
        record("s", "r2", claim="b", refs=["claim:a"], content="nul \0", attributes={"lone": "\ud83d"}),
        record("s", "r3", claim="a", refs=["claim:b"]),
        record("s", "r4"),
        record("s", "r5"),
        finalize("s", expected_records=5),
        record("s", "r4", content="a late conflict"),
        *circular_session("after", tenant="other"),
        record("open", "r1"),
    ]


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return make_key(tmp_path_factory.mktemp("keys"))


@pytest.fixture(scope="module")
def backup(make_module_audit, key):
    audit = make_module_audit()
    audit.produce(events())
    audit.run_to_end("--signing-key", key.path)
    return Backup(audit)


@pytest.fixture
def stored(backup):
    yield backup.audit
    backup.restore()


@pytest.fixture
def kept(stored, tmp_path):
    (tmp_path / "checkpoint").write_text(published(stored)[-1].note)
    return tmp_path / "checkpoint"


def differences(audit, *flags):
    *remarks, summary = audit.json("verify", *flags, status=1)
    found = [remark for remark in remarks if remark["output"] == "difference"]
    assert len(found) == summary["differences"] > 0
    return {(each["session_id"], each["subject"], each["position"], each["field"]) for each in found}


def test_untouched_data_has_no_difference(stored, key, kept):
    (summary,) = stored.json("verify", "--key", key.verifier, "--checkpoint", kept)
    counts = {"sessions": 4, "entries": 18, "advisories": 4, "seals": 3, "ledger_size": 3, "signed_size": 3}
    assert summary.items() >= counts.items()
    (summary,) = stored.json("verify", "--session", "after", "--tenant", "other", "--key", key.verifier)
    assert (summary["sessions"], summary["entries"]) == (1, 4)
    assert "signature was not checked" in stored.cli("verify").stdout
    assert "ERR_SESSION_NOT_FOUND" in stored.cli("verify", "--session", "nobody", status=2).stderr


@pytest.mark.parametrize(
    ("table", "row", "unhashed"),
    [
        ("entry", f"session = {SESSION} AND position = 3", {"kafka_offset", "kafka_time"}),
        ("seal", f"session = {SESSION}", {"stored_at"}),
        ("advisory", f"session = {SESSION} AND number = 1", {"id", "stored_at", "xact"}),
        ("session", "session_id = 's'", {"kafka_partition"}),
        ("ledger", "ledger_index = 1", set()),
        ("checkpoint", "size = 3", {"id", "stored_at"}),
    ],
)
def test_a_change_to_any_hashed_or_derived_column_is_reported(stored, backup, table, row, unhashed):
    columns = stored.query(
        "SELECT column_name, data_type FROM information_schema.columns "
        "WHERE table_schema = %s AND table_name = %s AND column_name <> ALL (%s)",
        [stored.name, table, list(unhashed)],
    )
    assert columns
    for column, kind in (each.values() for each in columns):
        change = COLUMN_CHANGES[kind].format(f'"{column}"')
        assert stored.query(f'UPDATE {table} SET "{column}" = {change} WHERE {row} RETURNING 1')
        assert stored.cli("verify", status=None).returncode == 1, f"{table}.{column}"
        backup.restore()


def entry(position):
    return f"session = {SESSION} AND position = {position}"


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        (f"UPDATE entry SET content = 'reject' WHERE {entry(3)}", ("entry", 3, "content")),
        (f"UPDATE entry SET content = 'other' WHERE {entry(1)}", ("entry", 1, "content")),
        (f"UPDATE entry SET content = 'shown in SQL' WHERE {entry(4)}", ("entry", 4, "content")),
        (f"UPDATE entry SET attributes = '{{}}' WHERE {entry(4)}", ("entry", 4, "attributes")),
        (
            f"UPDATE entry SET content_exact = convert_to(content, 'UTF8'), content = 'x' WHERE {entry(3)}",
            ("entry", 3, "content"),
        ),
        (f"UPDATE entry SET digest = leaf WHERE {entry(3)}", ("entry", 3, "digest")),
        (f"UPDATE entry SET hash = 'short' WHERE {entry(3)}", ("entry", 3, "hash")),
        (f"UPDATE entry SET agent_id = 'someone else' WHERE {entry(6)}", ("entry", 6, "leaf")),
        (f"UPDATE entry SET expected_records = 4 WHERE {entry(8)}", ("entry", 8, "leaf")),
        (f"UPDATE entry SET kafka_time = now() + '1 day' WHERE {entry(8)}", ("seal", 8, "finalized_at")),
        (f"UPDATE entry SET late = false WHERE {entry(9)}", ("entry", 9, "late")),
        (f"UPDATE seal SET root = log_root WHERE session = {SESSION}", ("seal", 8, "root")),
        (f"UPDATE advisory SET severity = 'LOW' WHERE {entry(5)}", ("advisory", 5, "severity")),
        (
            f"UPDATE entry SET position = -position WHERE {entry(6)} OR {entry(7)};"
            "UPDATE entry SET position = 13 + position WHERE position < 0",
            ("seal", 8, "log_root"),
        ),
        (f"DELETE FROM entry WHERE {entry(6)}", ("entry", 6, None)),
        (f"DELETE FROM entry WHERE {entry(9)}", ("entry", 9, None)),
        (f"DELETE FROM entry WHERE session = {SESSION}", ("entry", 1, None)),
        (f"DELETE FROM advisory WHERE {entry(5)}", ("advisory", 5, None)),
        (f"DELETE FROM seal WHERE session = {SESSION}", ("seal", 8, None)),
        (f"DELETE FROM ledger WHERE session = {SESSION}", ("ledger", None, None)),
        ("UPDATE session SET pruned_at = now() WHERE session_id = 's'", ("session", None, "pruned_at")),
    ],
)
def test_a_difference_names_its_session_position_and_field(stored, statement, expected):
    stored.query(statement)
    assert ("s", *expected) in differences(stored)
    assert ("s", *expected) in differences(stored, "--session", "s")


@pytest.mark.parametrize("name", ["s", "after"])
def test_a_session_is_missed_however_much_of_it_is_deleted(stored, kept, name):
    number = stored.value("SELECT id FROM session WHERE session_id = %s", [name])
    stored.query("DELETE FROM session WHERE id = %s", [number])
    assert (name, "session", None, None) in differences(stored)
    for table in ("entry", "advisory", "seal", "ledger"):
        stored.query(f"DELETE FROM {table} WHERE session = %s", [number])
        differences(stored)
    stored.query("DELETE FROM checkpoint")
    assert (None, "ledger", None, None) in differences(stored, "--checkpoint", kept)


def test_a_consistent_rewrite_is_found_by_the_key_and_by_a_kept_checkpoint(
    stored, make_audit, key, kept, tmp_path
):
    origin = stored.value("SELECT origin FROM audit")
    forger = make_audit()
    forger.cli("migrate")
    forger.query("UPDATE audit SET origin = %s", [origin])
    forger.produce(events("reject"))
    forger.run_to_end("--signing-key", make_key(tmp_path).path)
    Backup(forger).restore(into=stored)

    stored.cli("verify")
    assert differences(stored, "--key", key.verifier) == {(None, "checkpoint", None, "signature")}
    assert differences(stored, "--checkpoint", kept) == {(None, "ledger", None, None)}
    differences(stored, "--session", "s", "--key", key.verifier)
    differences(stored, "--session", "s", "--checkpoint", kept)

    # Nor can the forger have a worker sign it.
    stored.query("DELETE FROM source_offset")
    assert "diverged" in stored.run_to_end("--signing-key", key.path).log
    assert (None, "checkpoint", None, "signature") in differences(stored, "--key", key.verifier)


def test_a_signature_counts_only_for_the_origin_that_it_names(stored, key):
    stored.query("UPDATE audit SET origin = 'loopseal/production/00'")
    assert differences(stored, "--key", key.verifier) == {(None, "checkpoint", None, "signature")}


def test_prove_refuses_data_that_gives_no_valid_proof(stored):
    stored.query(f"UPDATE entry SET agent_id = 'someone else' WHERE {entry(3)}")
    assert "no valid proof" in stored.cli("prove", "s", "r1", status=2).stderr


def test_redacted_pruned_and_withheld_prose_is_listed_and_is_no_difference(stored, key):
    def listed():
        return [
            (each["output"], each["session_id"]) for each in stored.json("verify", "--key", key.verifier)[:-1]
        ]

    stored.cli("redact", "s", "--reason", "asked to")
    stored.query("UPDATE entry SET content = NULL WHERE id = 'r0'")
    assert sorted(listed()) == [("redacted", "s"), ("withheld", "before")]
    proved = stored.cli("prove", "s", "r1", "--with-content")
    assert "no content is stored" in proved.stderr
    assert "content" not in json.loads(proved.stdout)

    stored.cli("prune", "--before", "2999-01-01")
    assert sorted(listed()) == [("pruned", "before"), ("pruned", "s")]
    assert "ERR_PRUNED" in stored.cli("prove", "s", "r1", status=2).stderr
    stored.query(f"UPDATE seal SET root = log_root WHERE session = {SESSION}")
    assert differences(stored) == {("s", "ledger", None, "leaf")}


def test_rows_in_a_pruned_session_are_a_difference(stored, backup, key):
    stored.cli("prune", "--before", "2999-01-01")
    stored.cli("verify", "--key", key.verifier)
    stored.query(f"INSERT INTO entry SELECT * FROM {backup.schema}.entry WHERE {entry(3)}")
    assert stored.count("thought_records WHERE session_id = 's'") == 1
    for emptied in True, False:
        stored.query("UPDATE pruned_session SET emptied = %s", [emptied])
        assert ("s", "session", None, "pruned_at") in differences(stored, "--key", key.verifier)
    stored.cli("prune", "--before", "2999-01-01")
    stored.cli("verify", "--key", key.verifier)

    stored.query(f"DELETE FROM advisory WHERE {entry(9)}")
    assert ("s", "session", None, None) in differences(stored)


def test_marking_a_session_as_pruned_does_not_hide_a_change(stored, key, kept):
    stored.query(
        f"UPDATE entry SET content = 'reject' WHERE {entry(3)};"
        "UPDATE session SET pruned_at = now() WHERE session_id = 's';"
        "INSERT INTO prune (sealed_before, operator) VALUES (now(), 'x');"
        f"INSERT INTO pruned_session SELECT {SESSION}, max(id) FROM prune"
    )
    assert differences(stored, "--key", key.verifier, "--checkpoint", kept) == {("s", "entry", 3, "content")}
    assert [each["id"] for each in stored.json("verify", status=1) if each["output"] == "difference"] == [
        "r1"
    ]


def test_what_no_seal_covers_and_a_gap_are_reported_and_are_no_difference(stored):
    stored.query(f"INSERT INTO session_gap VALUES ({SESSION})")
    remark, summary = stored.json("verify")
    assert (remark["output"], remark["session_id"]) == ("gap", "s")
    assert summary.items() >= {"gaps": 1, "late": 1, "unsealed": 1}.items()
    assert "open across a gap" in stored.cli("verify", "--session", "s").stdout
