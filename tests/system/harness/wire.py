"""Avro bytes: from Apache Avro's library where it can write them, and by hand where it would refuse."""

import ctypes
import io
import json
import zlib

import avro.io
import avro.schema

from harness.paths import REPOSITORY

SYNC = bytes(range(16))
CODECS = ("null", "deflate", "snappy")
# The fields that a record must have, in the order of `required_bytes`.
REQUIRED = ("session_id", "id", "type", "task_id", "agent_id", "timestamp", "content")


def builtin_schema(name="thought_event"):
    return json.loads((REPOSITORY / "schema" / f"{name}.avsc").read_text())


def record_schema(name="Event", /, **types):
    return {"type": "record", "name": name, "fields": [{"name": key, "type": t} for key, t in types.items()]}


def event_schema(**types):
    """The required fields as strings, with `types` in their place or after them."""
    return record_schema(**dict.fromkeys(REQUIRED, "string") | types)


def parse(schema):
    return avro.schema.parse(json.dumps(schema))


def datum(schema, value):
    out = io.BytesIO()
    avro.io.DatumWriter(parse(schema)).write(value, avro.io.BinaryEncoder(out))
    return out.getvalue()


def read_datum(schema, data):
    source = io.BytesIO(data)
    value = avro.io.DatumReader(parse(schema)).read(avro.io.BinaryDecoder(source))
    assert source.read() == b""
    return value


def single_object(schema, body):
    return b"\xc3\x01" + parse(schema).fingerprint("CRC-64-AVRO") + body


def confluent(schema_id, body):
    return b"\0" + schema_id.to_bytes(4, "big") + body


def long(number):
    zigzag = (number << 1) ^ (number >> 63)
    out = bytearray()
    while zigzag >= 0x80:
        out.append(zigzag & 0x7F | 0x80)
        zigzag >>= 7
    return bytes([*out, zigzag])


def string(text):
    data = text if isinstance(text, bytes) else text.encode()
    return long(len(data)) + data


def required_bytes(event):
    return b"".join(string(event[name]) for name in REQUIRED)


def compress(codec, data):
    if codec == "deflate":
        return zlib.compress(data, 1)[2:-4]
    if codec != "snappy":
        return data
    out = ctypes.create_string_buffer(64 + 2 * len(data))
    size = ctypes.c_size_t(len(out))
    library = ctypes.CDLL("libsnappy.so.1")
    assert library.snappy_compress(data, ctypes.c_size_t(len(data)), out, ctypes.byref(size)) == 0
    return out.raw[: size.value] + zlib.crc32(data).to_bytes(4, "big")


def container(schema, *blocks, codec="null"):
    """Each block is a list of data."""
    meta = string("avro.schema") + string(json.dumps(schema)) + string("avro.codec") + string(codec)
    body = (long(len(block)) + string(compress(codec, b"".join(block))) + SYNC for block in blocks)
    return b"Obj\x01" + long(2) + meta + long(0) + SYNC + b"".join(body)
