"""Events as other programs write them give the outputs of their clean form; other formats get one rejection."""

import datetime
import decimal
import io
import json
import math
import random
import struct
import subprocess
import uuid

import fastavro
import pandas
import polars
import pytest
from cloudevents.v1.conversion import to_json
from cloudevents.v1.http import CloudEvent

from harness import otlp, wire
from harness.events import finalize, record, to_lines
from harness.program import check, loopseal

EVENTS = [
    record("s", "r1", claim="x", refs=["claim:y"], content='é 😀 "quoted"\n', attributes={"k": "v"}),
    record("s", "r2", claim="y", refs=["claim:x"], attributes={"k": "w"}),
]
TEXTS = {"type": "array", "items": "string"}
SCHEMA = wire.event_schema(claim="string", refs=TEXTS, attributes={"type": "map", "values": "string"})
CHANGE = wire.record_schema("Envelope", before=["null", SCHEMA], after=["null", "Event"], op="string")


def read(content, *flags, status=1):
    data = content if isinstance(content, bytes) else content.encode()
    return loopseal("check", "-", "--json", "--finalize", *flags, input=data, status=status)


@pytest.fixture(scope="module")
def expected():
    cycle, seal = check(EVENTS, "--finalize")
    assert cycle["check"] == "circular_logic"
    return [cycle, seal]


def written(write):
    out = io.BytesIO()
    write(out)
    return out.getvalue()


def avro_file(schema, values, codec="null"):
    return written(lambda out: fastavro.writer(out, schema, values, codec=codec))


def cloud_event(data):
    return json.loads(to_json(CloudEvent({"type": "thought", "source": "agent"}, data)))


def debezium(event):
    row = event | {"refs": json.dumps(event["refs"])}
    return {"before": None, "after": row, "source": {"table": "thoughts"}, "op": "c", "ts_ms": 1}


ENVELOPES = {
    "Kafka Connect": lambda event: {"schema": {"type": "struct"}, "payload": event},
    "Debezium with a jsonb column": debezium,
    "Debezium through Kafka Connect": lambda event: {"schema": {}, "payload": debezium(event)},
    "CloudEvent": cloud_event,
    "CloudEvent of text": lambda event: cloud_event(json.dumps(event)),
    "CloudEvent of bytes": lambda event: cloud_event(json.dumps(event).encode()),
}
ENTRIES = {
    "type": "array",
    "items": wire.record_schema("MapEntry", key=["null", "string"], value=["null", "string"]),
}
FILES = {
    **{name: lambda wrap=wrap: to_lines(map(wrap, EVENTS)) for name, wrap in ENVELOPES.items()},
    **{f"fastavro, {codec}": lambda codec=codec: avro_file(SCHEMA, EVENTS, codec) for codec in wire.CODECS},
    **{
        f"Polars, {codec}": lambda codec=codec: written(
            lambda out: polars.DataFrame(EVENTS).write_avro(out, codec)
        )
        for codec in ("uncompressed", "deflate", "snappy")
    },
    "Polars, JSON": lambda: polars.DataFrame(EVENTS).write_ndjson(),
    "pandas, records": lambda: pandas.DataFrame(EVENTS).to_json(orient="records"),
    "pandas, xz": lambda: written(
        lambda out: pandas.DataFrame(EVENTS).to_json(out, orient="records", lines=True, compression="xz")
    ),
    "the zstd program": lambda: subprocess.check_output(["zstd"], input=to_lines(EVENTS).encode()),
    "Python's NaN": lambda: to_lines(event | {"score": [math.nan, -math.inf]} for event in EVENTS),
    "Debezium in Avro": lambda: avro_file(CHANGE, [{"after": event, "op": "c"} for event in EVENTS]),
    "an outbox in Avro": lambda: avro_file(
        wire.record_schema(id="long", payload="string"), [{"id": 1, "payload": json.dumps(e)} for e in EVENTS]
    ),
    "a list as JSON text in Avro": lambda: avro_file(
        wire.event_schema(claim="string", refs="string", attributes={"type": "map", "values": "string"}),
        [debezium(event)["after"] for event in EVENTS],
    ),
    "a map as ksqlDB writes it": lambda: avro_file(
        wire.event_schema(claim="string", refs=TEXTS, attributes=["null", ENTRIES]),
        [e | {"attributes": [{"key": "k", "value": e["attributes"]["k"]}, {"key": "unset"}]} for e in EVENTS],
    ),
    "after padding": lambda: "\0" * 5000 + to_lines(EVENTS),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_gives_the_outputs_of_its_clean_form(name, expected):
    result = read(FILES[name]())
    assert result.lines == expected
    assert result.stderr.count("warning") == ("NaN" in name)


def fixed(size, **more):
    return {"type": "fixed", "name": "F", "size": size, **more}


def decimal_type(base, precision, scale):
    return base | {"logicalType": "decimal", "precision": precision, "scale": scale}


def assert_read_as(avro_type, values, texts):
    schema = wire.event_schema(attributes={"type": "map", "values": avro_type})
    sent, clean = (
        [record("s", "r", attributes={str(n): x for n, x in enumerate(xs)})] for xs in (values, texts)
    )
    assert read(avro_file(schema, sent), status=0).lines == check(clean, "--finalize")


def test_avro_decimals_and_uuids_are_their_usual_text():
    texts = ["0.65", "-0.05", "0.00", "12.50", "-1.28", "-" + "9" * 36 + ".99"]
    for base in ({"type": "bytes"}, fixed(16)):
        assert_read_as(decimal_type(base, 38, 2), map(decimal.Decimal, texts), texts)
    assert_read_as(
        decimal_type({"type": "bytes"}, 3, 0), [decimal.Decimal(0), decimal.Decimal(-700)], ["0", "-700"]
    )
    one = uuid.UUID("00112233-4455-6677-8899-aabbccddeeff")
    assert_read_as(fixed(16, logicalType="uuid"), [one.bytes], [str(one)])
    day = datetime.date(1970, 1, 9)
    assert_read_as({"type": "int", "logicalType": "date"}, [day], ["8"])


def test_an_avro_float_is_the_shortest_text_that_reads_back():
    texts = ["0.7", "1", "-0", "100", "0.000001", "1e-7", "1e+21", "3.4028235e+38", "NaN", "-Infinity"]
    for avro_type in ("float", "double"):
        assert_read_as(avro_type, [float(text) for text in texts], texts)

    def laid_out(number):
        """Python's shortest digits, with an exponent where ECMAScript has one."""
        exact = decimal.Decimal(repr(number)).normalize()
        return format(exact, "f" if -7 < exact.adjusted() < 21 else "e")

    numbers = [2.0**power for power in range(-1074, 1024)]
    numbers += filter(math.isfinite, struct.unpack("2000d", random.Random(1).randbytes(16000)))
    assert_read_as("double", numbers, map(laid_out, numbers))


ROWS = [
    {"name": "span", "id": str(n), "sessionId": "s", "type": "GENERATION", "latency": n} for n in range(9)
]
OTHER_FORMATS = {
    "Jaeger": (lambda: '{"data": [{"traceID": "0af7", "spans": [{"operationName": "a"}]}]}', '"data"'),
    "an API's answer": (lambda: '{"data": {"id": "1"}, "meta": {}}', '"meta"'),
    "pandas by columns": (lambda: pandas.DataFrame(EVENTS).to_json(), '"agent_id"'),
    "pandas, split": (lambda: pandas.DataFrame(EVENTS).to_json(orient="split"), '"columns"'),
    "pandas, values": (lambda: pandas.DataFrame(EVENTS).to_json(orient="values"), "next 1 is no event"),
    "some rows": (lambda: to_lines(ROWS[:3]), "next 2 are no events"),
    "many rows": (lambda: json.dumps([{"n": 1}] * 100_001), "the rest was not read"),
    "rows in Avro": (lambda: written(polars.DataFrame(ROWS).write_avro), '"latency"'),
    "lines encoded twice": (lambda: to_lines(map(json.dumps, EVENTS)), "encoded twice"),
    "an array encoded twice": (lambda: json.dumps(json.dumps(EVENTS, indent=1)), "encoded twice"),
    "items encoded twice": (lambda: json.dumps([json.dumps(event) for event in EVENTS]), "encoded twice"),
    "a log": (lambda: "Monday, start\nstep 1\n", "no JSON object"),
}


@pytest.mark.parametrize("name", OTHER_FORMATS)
@pytest.mark.parametrize("flags", [[], ["--session", "s"]])
def test_another_format_gets_one_rejection_that_blames_no_field(name, flags):
    make, clue = OTHER_FORMATS[name]
    result = read(make(), *flags, status=2)
    (rejection,) = result.lines
    assert clue in rejection["message"]
    assert "twice" in clue or "OTLP traces" in rejection["message"]
    assert not any(
        word in rejection["message"] + result.stderr for word in ("missing", "CSV", "unknown field")
    )


def test_among_events_each_other_object_is_rejected_on_its_own():
    lines = check([*ROWS[:2], EVENTS[0], *ROWS[:2]])
    assert [line.get("line") for line in lines] == [1, 4, 5, None]


def test_envelopes_on_the_topic_and_in_kcats_dump_of_it(audit, expected):
    keyed = [{name: value for name, value in event.items() if name != "session_id"} for event in EVENTS]
    values = [
        ENVELOPES["Debezium through Kafka Connect"](keyed[0]),
        cloud_event(keyed[1]),
        {"event": "finalize"},
    ]
    audit.produce_raw(*({"key": "s", "value": json.dumps(value, ensure_ascii=False)} for value in values))
    audit.run_to_end()
    audit.assert_matches_check([*EVENTS, finalize("s")])
    dump = subprocess.check_output(["kcat", "-C", "-J", "-q", "-c3", "-b", audit.brokers, "-t", audit.topic])
    assert read(dump, "--session", "other").lines == expected


def test_a_key_in_json_quotes_and_a_second_topic_are_each_warned_of_once(audit):
    audit.produce_raw(*({"key": '"s"', "value": json.dumps(record(None, id))} for id in "ab"))
    log = audit.run_to_end("-t", "first", "-t", audit.topic).log
    assert log.count("StringConverter") == log.count("--topic is given more than once") == 1
    assert audit.value("SELECT session_id FROM audit_sessions") == '"s"'


def test_an_export_adds_the_key_only_to_events(audit):
    request = otlp.request(otlp.span(1))
    faulty = record(None, "a", hash="oops", tenant="acme")
    del faulty["session_id"]
    audit.produce_raw(
        {"key": "k", "value": json.dumps(request)},
        {"key": "k", "value": json.dumps({"schema": {}, "payload": faulty})},
        {"value": json.dumps(faulty)},
    )
    audit.run_to_end()
    exported = audit.cli("rejections", "--all-tenants", "--export").lines
    assert exported == [request, faulty | {"session_id": "k"}, faulty]
    assert [r["session_id"] for r in audit.json("rejections", "--tenant", "acme")] == [None, "k"]


def test_send_keeps_the_first_schema_for_events_without_cited_by(audit):
    events = [record("s", "a", refs=["b"]), record("s", "b", cited_by=["a", "claim:c"]), finalize("s")]
    audit.send(events)
    schemas = [wire.builtin_schema(f"thought_event{version}") for version in ("", "_v2", "")]
    for message, schema, event in zip(audit.kafka.read(audit.topic), schemas, events, strict=True):
        assert message.value()[:10] == wire.single_object(schema, b"")
        assert wire.read_datum(schema, message.value()[10:]).get("cited_by") == event.get("cited_by")
    assert wire.single_object(schemas[0], b"").hex() == "c301f42b196088554f61"
    audit.run_to_end()
    audit.assert_matches_check(events)
