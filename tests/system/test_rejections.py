"""`rejections`: listing them, and the way from an export back to the topic."""

import json

import pytest

from harness import wire
from harness.events import finalize, record
from harness.program import check, loopseal

GOOD = [record("s", f"r{n}", refs=["r0"] if n else [], attributes={"k": "v"}) for n in range(4)]


@pytest.fixture(scope="module")
def rejected(make_module_audit):
    """Of four records, one was stored, and each of the others has a mistake."""
    audit = make_module_audit()
    schema = wire.builtin_schema()
    keyed = {name: value for name, value in GOOD[1].items() if name != "session_id"}
    values = [
        json.dumps(GOOD[0]),
        json.dumps(keyed | {"hash": "oops"}, indent=2),
        wire.single_object(schema, wire.datum(schema, GOOD[2] | {"id": "rule:r2"})),
        json.dumps(GOOD[3])[:-1],
        None,
        b"\x1b[2J",
        json.dumps(finalize("other", tenant="acme")),
    ]
    audit.produce_raw(*({"key": "s", "value": value} for value in values))
    audit.run_to_end()
    return audit


def offsets(audit, *flags):
    return [line["kafka_offset"] for line in audit.json("rejections", *flags)]


def test_the_listing_keeps_to_its_scope_and_filters(rejected):
    assert offsets(rejected) == [2, 1]
    assert offsets(rejected, "--tenant", "acme") == [6]
    assert offsets(rejected, "--all-tenants") == [6, 5, 4, 3, 2, 1]
    assert offsets(rejected, "--all-tenants", "--code", "ERR_MALFORMED", "--limit", 2) == [5, 4]
    assert offsets(rejected, "--all-tenants", "--session", "other") == [6]
    assert "ERR_NO_RECORDS" in rejected.cli("rejections", "--code", "MALFORMED", status=2).stderr


def test_people_see_the_place_and_the_cause(rejected):
    result = rejected.cli("rejections")
    assert (
        f"ERR_INVALID_FIELD at {rejected.topic} [0] offset 1, in session s\n  hash has 4 bytes"
        in result.stdout
    )
    assert "--all-tenants" in result.stderr


def test_an_export_is_refused_until_it_is_mended(rejected, audit):
    export = rejected.cli("rejections", "--all-tenants", "--export")
    assert "left out 1" in export.stderr
    refused = loopseal("check", "-", "--json", input=export.stdout, status=2).lines
    assert [line["line"] for line in refused] == [1, 2, 3, 4, 5]

    keyed, avro, cut, unreadable, _ = export.stdout.splitlines()
    assert json.loads(unreadable)["payload_base64"] == "G1sySg=="
    mended = [json.dumps(GOOD[0]), keyed.replace('"oops"', "null"), avro.replace("rule:", ""), cut + "}"]
    audit.cli("send", "-", "--create-topics", "--partitions", 1, "--finalize", input="\n".join(mended))
    audit.run_to_end()
    assert audit.value("SELECT log_root FROM merkle_roots") == check(GOOD, "--finalize")[0]["log_root"]
