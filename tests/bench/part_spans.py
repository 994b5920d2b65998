"""Real spans from an exporter's request to their rows, through `ingest` and a worker that run at once."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import contenders
from harness.ingest import Ingest
from harness.otlp import RUNS, recorded, spans_in
from part_ingest import CLIENTS, send
from report import Row
from rig import PARTITIONS
from stopwatch import sample, watch_offsets


def copies(body, traces, numbers):
    """The request with other trace ids for each number, so that no span is a redelivery."""
    for number in numbers:
        copy = body
        for trace in traces:
            copy = copy.replace(trace, trace[:12] + number.to_bytes(4))
        yield copy


def one_round(rig, requests, spans, size):
    with rig.audit() as audit, ThreadPoolExecutor(CLIENTS) as pool:
        audit.cli("migrate", "--loops")
        worker = contenders.start_worker(rig, audit, "--loops", listen=True)
        worker.wait_ready()
        ingest = Ingest(audit, "--partitions", PARTITIONS)
        pids = [ingest.server.process.pid, worker.process.pid]
        start, before = time.monotonic(), [sample(pid, 0).cpu for pid in pids]
        sending = pool.map(
            send, itertools.repeat(ingest.port), (requests[n::CLIENTS] for n in range(CLIENTS))
        )
        end = watch_offsets(audit, worker, spans)[-1].clock
        list(sending)
        assert audit.count("thought_records") == spans
        cpu = [(sample(pid, 0).cpu - was) * 1e6 / spans for pid, was in zip(pids, before, strict=True)]
        return size / 1e6 / (end - start), spans / (end - start), *cpu, contenders.disk_bytes(audit) / size


def measure(rig):
    runs = [b"".join(recorded(run)) for run in RUNS]
    traces = [{span.trace_id for span in spans_in(body)} for body in runs]
    in_a_copy = sum(len(spans_in(body)) for body in runs)
    numbers = range(max(1, rig.options.records // 8 // in_a_copy))
    each_run = [copies(body, ids, numbers) for body, ids in zip(runs, traces, strict=True)]
    requests = [b"".join(parts) for parts in zip(*each_run, strict=True)]
    spans, size = in_a_copy * len(requests), sum(map(len, requests))
    rounds = [one_round(rig, requests, spans, size) for _ in range(rig.options.rounds)]
    names = [
        "MB a second",
        "spans a second",
        "ingest's CPU µs",
        "the worker's CPU µs",
        "disk for a byte sent",
    ]
    for name, figures in zip(names, zip(*rounds, strict=True), strict=True):
        yield Row(f"spans of {size // spans:,} bytes through ingest and the worker: {name}", figures)
