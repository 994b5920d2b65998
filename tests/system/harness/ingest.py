"""A `loopseal ingest` on loopback, and the OpenTelemetry Collector of tests/peers/collector."""

import http.client
import json
import socket
from dataclasses import dataclass
from pathlib import Path

from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from harness.tools import fetched
from harness.waiting import PATIENCE
from harness.worker import Worker, free_port

JSON, PROTOBUF = "application/json", "application/x-protobuf"


@dataclass
class Reply:
    status: int
    headers: dict
    body: bytes

    @property
    def rejected(self):
        """The count and the message of a partial success."""
        assert self.status == 200, self
        if self.headers["Content-Type"] == JSON:
            partial = json.loads(self.body).get("partialSuccess", {})
            return int(partial.get("rejectedSpans", 0)), partial.get("errorMessage", "")
        partial = ExportTraceServiceResponse.FromString(self.body).partial_success
        return partial.rejected_spans, partial.error_message

    @property
    def refusal(self):
        is_json = self.headers["Content-Type"] == JSON
        return self.status, json.loads(self.body)["message"] if is_json else Status.FromString(
            self.body
        ).message


def post(port, body, headers=None, path="/v1/traces", method="POST"):
    """Sends a dictionary as JSON, and anything else as protobuf unless the headers say otherwise."""
    is_json = isinstance(body, dict)
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
    try:
        usual = {"Content-Type": JSON if is_json else PROTOBUF}
        connection.request(method, path, json.dumps(body) if is_json else body, usual | (headers or {}))
        response = connection.getresponse()
        return Reply(response.status, dict(response.getheaders()), response.read())
    finally:
        connection.close()


class Ingest:
    def __init__(self, audit, *flags, port=0):
        self.audit = audit
        self.server = audit.spawn(
            "ingest", "--create-topics", "--partitions", 1, "--listen", f"127.0.0.1:{port}", *flags
        )
        self.port = int(self.server.wait_for_log(r"taking traces at http://127\.0\.0\.1:(\d+)/")[1])
        self.server.address = f"127.0.0.1:{self.port}"
        self.server.wait_until(lambda: self.server.get("/readyz")[0] == 200, "readiness")

    def post(self, body, headers=None, **options):
        return post(self.port, body, headers, **options)

    def deliver(self, body, headers=None):
        """As an exporter does: again after a 503, which a busy machine can cause."""
        return self.server.wait_until(
            lambda: (reply := self.post(body, headers)).status != 503 and reply, "an answer other than 503"
        )

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=PATIENCE)

    def events(self):
        return self.audit.kafka.read_json(self.audit.topic)

    @property
    def peak_memory(self):
        status = Path(f"/proc/{self.server.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) << 10


def kafka_exporter(audit, topic, encoding="otlp_proto", **settings):
    return {"brokers": [audit.brokers], "traces": {"topic": topic, "encoding": encoding}, **settings}


def start_collector(audit, exporters):
    """Returns the process, which ends with the audit, and the port of its OTLP/HTTP receiver."""
    port = free_port()
    config = {
        "receivers": {"otlp": {"protocols": {"http": {"endpoint": f"127.0.0.1:{port}"}}}},
        "exporters": exporters,
        "service": {"pipelines": {"traces": {"receivers": ["otlp"], "exporters": list(exporters)}}},
    }
    path = audit.folder / f"collector-{port}.yaml"
    path.write_text(json.dumps(config))
    binary = Path(fetched("collector"), "collector")
    collector = Worker(
        ["--config", path], path.with_suffix(".log"), binary=binary, address=f"127.0.0.1:{port}"
    )
    audit.workers.append(collector)
    collector.wait_until(lambda: collector.get("/")[0], "the Collector to listen")
    return collector, port
