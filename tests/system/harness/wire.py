"""Avro bytes: from Apache Avro's library where it can write them, and by hand where it would refuse."""

import bz2
import io
import json
import lzma
import zlib

import avro.io
import avro.schema
import cramjam
from backports import zstd

from harness.paths import REPOSITORY

SYNC = bytes(range(16))
CODECS = ("null", "deflate", "snappy", "zstandard", "bzip2", "xz")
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
    compressors = {
        "deflate": lambda data: zlib.compress(data, 1)[2:-4],
        "snappy": lambda data: bytes(cramjam.snappy.compress_raw(data)) + zlib.crc32(data).to_bytes(4, "big"),
        "zstandard": zstd.compress,
        "bzip2": bz2.compress,
        "xz": lambda data: lzma.compress(data, preset=0),
    }
    return compressors.get(codec, bytes)(data)


def container(schema, *blocks, codec="null"):
    """Each block is a list of data."""
    meta = string("avro.schema") + string(json.dumps(schema)) + string("avro.codec") + string(codec)
    body = (long(len(block)) + string(compress(codec, b"".join(block))) + SYNC for block in blocks)
    return b"Obj\x01" + long(2) + meta + long(0) + SYNC + b"".join(body)
