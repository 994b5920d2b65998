"""The schema registry client: what holds a partition, what rejects an event, and how it signs in."""

import base64
import json
import ssl
import subprocess
import threading
import time

import pytest

from harness import wire
from harness.events import record
from harness.registry import Registry, error
from harness.worker import free_port

SCHEMA = wire.event_schema()


@pytest.fixture
def registry():
    with Registry() as running:
        yield running


@pytest.fixture(scope="module")
def sender(make_module_audit):
    """sender(*flags) sends one event, for which it must register a schema."""
    audit = make_module_audit()
    audit.create_topic()

    def send(*flags, **options):
        return audit.cli("send", "-", *flags, input='{"event": "finalize", "session_id": "s"}', **options)

    send.subject = f"{audit.topic}-value"
    return send


def framed(schema_id, id):
    return {"value": wire.confluent(schema_id, wire.required_bytes(record("s", id)))}


def test_no_failure_of_the_registry_rejects_an_event(audit, registry):
    answer_late = threading.Event()
    failures = [
        lambda: error(50001, "Error in the backend data store"),
        lambda: (401, {"error_code": 401, "message": "Unauthorized"}),
        lambda: (404, b"<html>no such page</html>"),
        lambda: (404, {"error_code": 404, "message": "HTTP 404 Not Found"}),
        lambda: (200, b"<html>please sign in</html>"),
        lambda: answer_late.wait(30) and None,
    ]
    # Each failure meets another schema once, so that the pause between tries stays short.
    ids = [registry.add("any", SCHEMA | {"name": f"E{n}"}) for n in range(len(failures))]
    pending = {f"/schemas/ids/{number}": failure for number, failure in zip(ids, failures, strict=True)}
    registry.intercept = lambda method, path, headers: pending.pop(path, lambda: None)()
    audit.produce_raw(*(framed(number, f"r{number}") for number in ids))
    worker = audit.run_to_end("--registry", registry.url, "--registry-timeout", "500ms")
    answer_late.set()
    assert not pending
    assert audit.count("rejections") == 0
    stored = audit.query("SELECT id FROM thought_records ORDER BY position")
    assert [row["id"] for row in stored] == [f"r{number}" for number in ids]
    assert "HTTP 500" in worker.log


def test_only_a_definite_miss_is_an_unknown_schema(audit, registry):
    good = registry.add("good", SCHEMA)
    orphan = registry.add("orphan", '"Gone"', references=[{"name": "Gone", "subject": "gone", "version": 1}])
    protobuf = registry.add("proto", 'syntax = "proto3";', schemaType="PROTOBUF")
    invalid = registry.add("invalid", '{"type": "record"}')
    by_text = {"value": wire.required_bytes(record("s", "text")), "headers": {"__value_schema_id": str(good)}}
    misses = [framed(99, "x")] * 50
    audit.produce_raw(
        *misses, *(framed(number, "r") for number in (2**31, orphan, protobuf, invalid, good)), by_text
    )
    audit.run_to_end("--registry", registry.url)
    codes = [row["code"] for row in audit.query("SELECT code FROM rejections ORDER BY kafka_offset")]
    assert codes == ["ERR_UNKNOWN_SCHEMA"] * 52 + ["ERR_MALFORMED"] * 2
    assert audit.count("thought_records") == 2
    # A look-up asks with the subject and then without, and there are four within the grace.
    assert registry.asked("/schemas/ids/99") < 2 * 5

    # Once the registry has the schema, an export needs no mending.
    registry.intercept = lambda *_: (200, {"schema": json.dumps(SCHEMA)})
    flags = ["--all-tenants", "--export", "--limit", 1, "--registry", registry.url]
    assert audit.cli("rejections", *flags).lines == [record("s", "x")]


def test_a_node_that_lags_costs_no_event(audit, registry):
    number = registry.add("any", SCHEMA)
    registry.intercept = lambda *_: len(registry.requests) <= 2 and error(40403, "Schema not found")
    audit.produce_raw(*(framed(number, f"r{n}") for n in range(5000)))
    audit.run_to_end("--registry", registry.url)
    assert (audit.count("thought_records"), audit.count("rejections")) == (5000, 0)


def test_every_url_is_asked_and_unknown_ids_share_one_grace(audit, registry):
    """The first URL never catches up, and answers as Apicurio does."""
    number = registry.add("any", SCHEMA)
    unknown = range(100, 130)
    audit.produce_raw(framed(number, "good"), *(framed(other, "x") for other in unknown))
    with Registry() as stale:
        stale.intercept = lambda *_: error(40401, "No artifact was found")
        audit.run_to_end("--registry", f"{stale.url},{registry.url}")
    assert audit.query("SELECT id FROM thought_records") == [{"id": "good"}]
    assert audit.count("rejections WHERE code = 'ERR_UNKNOWN_SCHEMA'") == len(unknown)
    assert registry.asked(f"/schemas/ids/{unknown[-1]}") == 2


def test_a_schema_and_its_references_are_taken_from_the_topics_context(audit, registry):
    def named(schema, subject):
        return {"references": [{"name": schema["name"], "subject": subject, "version": 1}]}

    registry.add("other", {"type": "record", "name": "SameIdInTheDefaultContext", "fields": []})
    registry.add("event", {"type": "record", "name": SCHEMA["name"], "fields": []})
    with Registry() as team, Registry() as shared:
        registry.contexts = {".team": team, ".shared": shared}
        whole = json.dumps(SCHEMA["name"])
        unused = {"type": "fixed", "name": "Unused", "size": 1}
        number = team.add(f"{audit.topic}-value", whole, **named(SCHEMA, "event"))
        team.add("event", SCHEMA, **named(unused, ":.shared:unused"))
        shared.add("unused", unused)
        audit.produce_raw(framed(number, "r1"))
        audit.run_to_end("--registry", registry.url)
    assert audit.query("SELECT id FROM thought_records") == [{"id": "r1"}]


def test_retry_after_is_obeyed_and_a_redirect_is_followed(audit, registry):
    asked = []

    def busy_then_moved(method, path, headers):
        asked.append(time.monotonic())
        if len(asked) == 1:
            return 429, b"", {"Retry-After": "2"}
        return 307, b"", {"Location": registry.url + path}

    audit.produce_raw(framed(registry.add("any", SCHEMA), "r1"))
    with Registry() as follower:
        follower.intercept = busy_then_moved
        audit.run_to_end("--registry", follower.url)
        audit.send([record("s", "r2")], "--registry", follower.url)
    assert audit.count("thought_records") == 1
    assert asked[1] - asked[0] >= 1.99
    assert f"{audit.topic}-value" in registry.subjects


def test_an_outage_holds_only_the_partition_that_needs_the_registry(audit, registry):
    number = registry.add("any", SCHEMA)
    registry.intercept = lambda *_: (503, b"down")
    audit.create_topic(partitions=2)
    audit.produce_raw(framed(number, "held") | {"partition": 0})
    audit.produce([record("s", "behind")], partition=0)
    worker = audit.start_worker("--registry", registry.url)
    worker.wait_for_log("HTTP 503")
    audit.produce([record("other", "free")], partition=1)
    audit.wait_for_rows("thought_records")
    assert audit.query("SELECT id FROM thought_records") == [{"id": "free"}]
    registry.intercept = None
    audit.wait_for_rows("thought_records", 3)
    assert audit.value("SELECT position FROM thought_records WHERE id = 'behind'") == 2


def test_credentials_are_sent_and_never_shown(sender, registry, tmp_path):
    (tmp_path / "token").write_text("hush\n")
    basic = "Basic " + base64.b64encode(b"me:hush").decode()
    registry.intercept = lambda *_: (401, {"error_code": 401, "message": "Unauthorized"})
    for flags, header in [
        (["--registry", registry.url, "--registry-auth", "me:hush"], basic),
        (["--registry", registry.url.replace("//", "//me:hush@")], basic),
        (["--registry", registry.url, "--registry-token", "hush"], "Bearer hush"),
        (["--registry", registry.url, "--registry-token-file", tmp_path / "token"], "Bearer hush"),
    ]:
        result = sender(*flags, "--registry-header", "Pool: p1", status=2)
        headers = registry.requests.pop()[2]
        assert (headers["Authorization"], headers["Pool"]) == (header, "p1")
        assert "HTTP 401" in result.stderr
        assert "hush" not in result.stderr


def test_tls_checks_the_server_and_offers_a_certificate(sender, tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-out", cert, "-keyout", key], check=True, capture_output=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=cert)
    tls.load_cert_chain(cert, key)
    tls.verify_mode = ssl.CERT_REQUIRED
    with Registry(tls) as registry:
        flags = ["--registry", registry.url, "--registry-cert", cert, "--registry-key", key]
        assert "certificate" in sender(*flags, status=2).stderr
        assert not registry.requests
        sender(*flags, "--registry-ca", cert)
        assert sender.subject in registry.subjects


def test_the_next_url_stands_in_for_one_that_is_down(sender, registry):
    down = f"http://127.0.0.1:{free_port()}"
    assert down in sender("--registry", down, status=2).stderr
    sender("--registry", f"{down},{registry.url}/")
    assert sender.subject in registry.subjects


def test_a_client_that_may_not_register_finds_the_schema(sender, registry):
    sender("--registry", registry.url)
    registry.intercept = lambda method, path, headers: path.endswith("/versions") and error(40301, "Denied")
    sender("--registry", registry.url)
    registry.subjects.clear()
    assert "Denied" in sender("--registry", registry.url, status=2).stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--registry", "registry:8081"], "--registry takes a URL"),
        (["--schema-dir", "/no/such/folder"], "--schema-dir: cannot read /no/such/folder"),
    ],
)
def test_a_wrong_flag_is_named(sender, flags, message):
    assert message in sender(*flags, status=2).stderr
