"""Odd and oversized input between good events: rejected with its cause or read exactly, at a bounded cost."""

import functools
import gzip
import json
import random

import pytest

from harness import wire
from harness.events import finalize, from_lines, record
from harness.program import SANITIZED, check, cost_of, start_measured

MAX_BYTES = 16 << 20
MAX_ITEMS = 65536
MAX_MEMORY_KIB = 256 << 10

PLAIN = wire.event_schema()
LISTS = wire.event_schema(refs={"type": "array", "items": "string"})
NULLS = wire.event_schema(extra={"type": "array", "items": "null"})
CHAIN = wire.event_schema(extra=["null", wire.record_schema("Link", next=["null", "Link"])])
SCHEMAS = [PLAIN, LISTS, NULLS, CHAIN]


def as_json(id="odd", **fields):
    return json.dumps(record("s", id) | fields).encode()


def fields(id="odd", **more):
    return wire.required_bytes(record("s", id, **more))


def array(count, item=b""):
    return wire.long(count) + (item * count if item else b"") + b"\0"


def chain(depth):
    """The event's own record is the first level."""
    return b"\2" * (depth - 1) + b"\0"


def nested_json(depth, id="odd"):
    return as_json(id)[:-1] + b',"extra":' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}"


def noise(size):
    """Text that does not compress to fit a topic."""
    return random.Random(1).randbytes(size // 2 + 1).hex()[:size]


def of_size(size, build):
    """`build` makes an event from its content."""
    return build("x" * (size - len(build("x" * (size // 2))) + size // 2))


# Each is the schema, a function that makes the datum, and part of the message, or None if it is within the limit.
AVRO_LIMITS = {
    "2 GiB in 7 bytes": (PLAIN, lambda: wire.long(2**31) + b"ab", "claims 2147483648 bytes"),
    "2^40 nulls": (NULLS, lambda: fields() + array(2**40), "more than 65536 items"),
    "60000 deep": (CHAIN, lambda: fields() + chain(60000), "more than 64 deep"),
    "65 deep": (CHAIN, lambda: fields() + chain(65), "more than 64 deep"),
    "64 deep": (CHAIN, lambda: fields("deep") + chain(64), None),
    "65537 refs": (LISTS, lambda: fields() + array(MAX_ITEMS + 1, b"\2r"), "refs: a list or map has more"),
    "65536 refs": (LISTS, lambda: fields("refs") + array(MAX_ITEMS, b"\2r"), None),
}

# Each is a function that makes the message, the code, and part of the cause.
REJECTED = {
    "null value": (lambda: None, "ERR_MALFORMED", "the value is null"),
    "empty value": (lambda: b"", "ERR_MALFORMED", "the value is empty"),
    "3 bytes": (lambda: b"\0\0\0", "ERR_MALFORMED", "has 3 bytes"),
    "3 bytes of text": (lambda: b"abc", "ERR_MALFORMED", "starts with the byte 61"),
    "null key": (lambda: as_json(session_id=None), "ERR_INVALID_FIELD", "session_id is missing"),
    "NUL in an id": (lambda: as_json("a\0b"), "ERR_INVALID_FIELD", "id has the control character U+0000"),
    "8000-character id": (lambda: as_json("i" * 8000), "ERR_TOO_LARGE", "id has 8000 bytes"),
    "unknown schema id": (lambda: wire.confluent(7, fields()), "ERR_UNKNOWN_SCHEMA", "schema 7"),
    "unknown fingerprint": (lambda: b"\xc3\x01" + bytes(9), "ERR_UNKNOWN_SCHEMA", "--schema-dir"),
    "invalid UTF-8": (lambda: as_json().replace(b"of", b"\xe9"), "ERR_MALFORMED", "content: invalid JSON"),
    "invalid UTF-8 in Avro": (
        lambda: wire.single_object(PLAIN, fields(content=b"\xed\xa0\xbd")),
        "ERR_INVALID_FIELD",
        "content is not valid UTF-8",
    ),
    "trailing bytes": (lambda: as_json() + b" x", "ERR_MALFORMED", "more follows"),
    "trailing Avro": (lambda: wire.single_object(PLAIN, fields() + b"xy"), "ERR_MALFORMED", "2 bytes follow"),
    "JSON 60000 deep": (lambda: nested_json(60000), "ERR_TOO_LARGE", "more than 64 deep"),
    "16 MiB and 1": (
        lambda: of_size(MAX_BYTES + 1, lambda content: as_json(content=noise(len(content)))),
        "ERR_TOO_LARGE",
        "has 16777217 bytes",
    ),
} | {
    name: (lambda schema=schema, make=make: wire.single_object(schema, make()), "ERR_TOO_LARGE", cause)
    for name, (schema, make, cause) in AVRO_LIMITS.items()
    if cause
}

# Each is a function that makes the message, and what its stored record must have.
ACCEPTED = {
    "null key with a session": (lambda: as_json("keyless"), {"id": "keyless"}),
    "beyond 2^53": (lambda: as_json(2**53 + 1), {"id": "9007199254740993"}),
    "beyond 2^64": (lambda: as_json(2**64 + 1), {"id": "18446744073709551617"}),
    "nanoseconds": (
        lambda: as_json("ns", timestamp=1776384000123456789),
        {"timestamp": "1776384000123456789"},
    ),
    "nanoseconds as text": (
        lambda: as_json("iso", timestamp="2026-04-17T00:00:00.123456789Z"),
        {"timestamp": "2026-04-17T00:00:00.123456789Z"},
    ),
    "NUL in content": (lambda: as_json("nul", content="a\0b"), {"id": "nul"}),
    "16 MiB": (lambda: of_size(MAX_BYTES, lambda content: as_json("big", content=content)), {"id": "big"}),
    "Avro 64 deep": (lambda: wire.single_object(CHAIN, AVRO_LIMITS["64 deep"][1]()), {"id": "deep"}),
    "Avro 65536 refs": (lambda: wire.single_object(LISTS, AVRO_LIMITS["65536 refs"][1]()), {"id": "refs"}),
}


def schema_folder(folder):
    for number, schema in enumerate(SCHEMAS):
        (folder / f"{number}.avsc").write_text(json.dumps(schema))
    return folder


@pytest.fixture(scope="module")
def odd(make_module_audit, tmp_path_factory):
    """An audit of all those messages, each after a good one, and with one more at the end."""
    audit = make_module_audit()
    audit.create_topic(config={"max.message.bytes": MAX_BYTES + (1 << 20)})
    audit.kafka.create_topic(audit.rejected_topic, config={"max.message.bytes": 1 << 20})
    cases = REJECTED | ACCEPTED
    values = [value for name, (make, *_) in cases.items() for value in (as_json(f"before {name}"), make())]
    audit.produce_raw(*({"value": value} for value in [*values, as_json("last")]))
    audit.offsets = {name: 2 * number + 1 for number, name in enumerate(cases)}
    audit.run_to_end("--schema-dir", schema_folder(tmp_path_factory.mktemp("schemas")))
    return audit


def assert_neighbours_stored(audit, offset):
    assert audit.count("thought_records WHERE kafka_offset IN (%s, %s)", [offset - 1, offset + 1]) == 2


@pytest.mark.parametrize("name", REJECTED)
def test_a_bad_message_is_rejected_with_its_cause(odd, name):
    make, code, cause = REJECTED[name]
    (row,) = odd.query("SELECT * FROM rejections WHERE kafka_offset = %s", [odd.offsets[name]])
    assert row["code"] == code
    assert cause in row["message"]
    assert row["payload"] == make()
    assert_neighbours_stored(odd, odd.offsets[name])


@pytest.mark.parametrize("name", ACCEPTED)
def test_an_odd_message_is_read_exactly(odd, name):
    wanted = ACCEPTED[name][1]
    statement = f"SELECT {', '.join(wanted)} FROM thought_records WHERE kafka_offset = %s"
    assert odd.query(statement, [odd.offsets[name]]) == [wanted]
    assert_neighbours_stored(odd, odd.offsets[name])


def test_nul_in_content_comes_back(odd):
    assert [e["content"] for e in odd.cli("export", "s").lines if e["id"] == "nul"] == ["a\0b"]


def test_a_rejection_too_large_for_its_topic_is_flagged(odd):
    published = {int(dict(m.headers())["loopseal.offset"]): m for m in odd.kafka.read(odd.rejected_topic)}
    assert published.keys() == {odd.offsets[name] for name in REJECTED}
    flagged = {
        offset for offset, message in published.items() if "loopseal.omitted" in dict(message.headers())
    }
    assert flagged == {odd.offsets["16 MiB and 1"]}
    assert published[flagged.pop()].value() is None
    assert published[odd.offsets["trailing bytes"]].value() == REJECTED["trailing bytes"][0]()


def test_send_takes_an_event_at_the_limit(audit):
    def compact(content):
        return json.dumps(record("s", "big", content=content), separators=(",", ":"))

    sent = audit.json("send", "-", "--create-topics", "--partitions", 1, input=of_size(MAX_BYTES, compact))
    assert sent[0]["delivered"] == 1


def test_refusals_on_the_topic_are_cheap(audit, tmp_path):
    audit.create_topic(config={"max.message.bytes": MAX_BYTES + (1 << 20)})
    too_large = [make() for make, code, _ in REJECTED.values() if code == "ERR_TOO_LARGE"]
    audit.produce_raw(*({"value": value} for value in too_large))
    cost = measured(
        *audit.args(
            "run",
            "--create-topics",
            "--partitions",
            1,
            "--exit-at-end",
            "--schema-dir",
            schema_folder(tmp_path),
        )
    )
    assert audit.count("rejections WHERE code = 'ERR_TOO_LARGE'") == len(too_large)
    assert_cheap(cost)


def measured(*args):
    return cost_of(start_measured(*args))


def assert_cheap(cost):
    """Processor time, which a busy machine does not stretch."""
    print(f"{cost['cpu']:.2f} s, {cost['kib'] >> 10} MiB")
    assert SANITIZED or (cost["cpu"] < 1 and cost["kib"] < MAX_MEMORY_KIB)


def check_file(path, content, cause):
    """The file has three events, of which the second is too large for `cause`, or fine if that is None."""
    path.write_bytes(content)
    cost = measured("check", path, "--json")
    path.unlink()
    *rejections, session = from_lines(cost["out"])
    assert [(r["code"], r["line"]) for r in rejections] == ([("ERR_TOO_LARGE", 2)] if cause else [])
    assert not cause or cause in rejections[0]["message"]
    assert session["record_count"] == (2 if cause else 3)
    assert_cheap(cost)


CONTAINER_LIMITS = AVRO_LIMITS | {
    "16 MiB": (PLAIN, lambda: of_size(MAX_BYTES, lambda content: fields(content=content)), None),
    "16 MiB and 1": (
        PLAIN,
        lambda: of_size(MAX_BYTES + 1, lambda content: fields(content=content)),
        "more than",
    ),
}


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy"])
@pytest.mark.parametrize("name", CONTAINER_LIMITS)
def test_limits_inside_a_container_file(name, codec, tmp_path):
    schema, make, cause = CONTAINER_LIMITS[name]
    first, last = (fields(id) + (b"" if schema is PLAIN else b"\0") for id in ("first", "last"))
    # A datum that lies about its length hides where the next one starts, so that one has its own block.
    blocks = [[first, make()], [last]] if "GiB" in name else [[first, make(), last]]
    check_file(tmp_path / "file", wire.container(schema, *blocks, codec=codec), cause)


def test_a_block_that_inflates_beyond_memory(tmp_path):
    bomb = wire.long(300 << 20) + bytes(300 << 20)
    file = wire.container(PLAIN, [fields("first")], [bomb], [fields("last")], codec="deflate")
    check_file(tmp_path / "file", file, "more than 16777216 bytes")


def bomb_of_members(codec, start, filler):
    """16 GiB, as one compressed piece again and again."""
    compress = gzip.compress if codec == "gzip" else functools.partial(wire.compress, codec)
    return compress(start) + compress(filler * (4 << 20)) * 4096


def bomb_of_blocks(codec):
    head = wire.container(PLAIN, codec=codec)
    block = wire.container(PLAIN, [fields(content="x" * (4 << 20))], codec=codec)[len(head) :]
    if codec == "snappy":  # It packs only 20 to 1 by itself.
        return gzip.compress(head) + gzip.compress(block) * 4096
    return head + block * 4096


BOMBS = {
    **{
        f"{codec} event": (bomb_of_members, codec, b'{"content":"', b"x")
        for codec in ("gzip", "zstandard", "xz", "bzip2")
    },
    **{f"{codec} blocks": (bomb_of_blocks, codec) for codec in wire.CODECS[1:]},
    "padding": (bomb_of_members, "zstandard", b"", b"\0"),
    "traces": (bomb_of_members, "zstandard", b'{"resourceSpans":[', b" "),
    "transcript": (bomb_of_members, "zstandard", b'{"role":"user","content":"', b"x"),
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_small_file_that_unpacks_to_gigabytes_is_refused(name, tmp_path):
    make, *args = BOMBS[name]
    (tmp_path / "file").write_bytes(make(*args))
    cost = measured("check", tmp_path / "file", "--json", "--finalize")
    *rejections, last = (line for line in from_lines(cost["out"]) if line["output"] != "open")
    assert (last["code"], rejections) == ("ERR_TOO_LARGE", [])
    assert "100 times its size" in last["message"]
    assert SANITIZED or (cost["cpu"] < 5 and cost["kib"] < MAX_MEMORY_KIB)


def keys(count):
    return dict.fromkeys(map(str, range(count)), "")


# Each is the limit, a function that makes an event of a given size, and part of the message.
JSON_LIMITS = {
    "event": (
        MAX_BYTES,
        lambda n: of_size(n, lambda content: as_json(content=content)),
        "has 16777217 bytes",
    ),
    "list": (MAX_ITEMS, lambda n: as_json(refs=["r"] * n), "refs: a list or map has more"),
    "map": (MAX_ITEMS, lambda n: as_json(attributes=keys(n)), "attributes: a list or map has more"),
    "unknown list": (MAX_ITEMS, lambda n: as_json(extra=[0] * n), "a list or map has more"),
    "depth": (64, nested_json, "more than 64 deep"),
    "id": (512, lambda n: as_json("é" * 256 + "i" * (n - 512)), "id has 513 bytes"),
    "ref": (512, lambda n: as_json(refs=["r" * n]), "item 1 of refs has 513 bytes"),
    "claim": (506, lambda n: as_json(claim="c" * n), "claim has 507 bytes"),
    "key": (512, lambda n: as_json(attributes={"k" * n: ""}), "a key of attributes has 513 bytes"),
}


@pytest.mark.parametrize("over", [0, 1])
@pytest.mark.parametrize("name", JSON_LIMITS)
def test_limits_in_json_lines(name, over, tmp_path):
    limit, make, cause = JSON_LIMITS[name]
    lines = [as_json("first"), make(limit + over), as_json("last")]
    check_file(tmp_path / "file", b"\r\n".join(lines), cause if over else None)


@pytest.mark.slow
def test_a_line_far_over_the_limit_is_not_held(tmp_path):
    lines = [as_json("first"), b'{"content":"' + b"x" * (300 << 20) + b'"}', as_json("last")]
    check_file(tmp_path / "file", b"\n".join(lines), "the limit is 16777216")


@pytest.mark.parametrize(
    ("count", "output"), [(0, "rejection"), (1, "open"), (10**6, "open"), (10**6 + 1, "rejection")]
)
def test_the_range_of_expected_records(count, output):
    assert [line["output"] for line in check([finalize("s", expected_records=count)])] == [output]
