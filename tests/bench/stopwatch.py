"""Times every contender the same way, from outside: by when its count of finished messages changes."""

import math
import os
import re
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from harness.waiting import PATIENCE

WARM_UP = 0.2  # This share of a run is not timed: it holds the start, the group join and JIT compilation.
POLL_SECONDS = 0.02


class Sample(NamedTuple):
    messages: int
    clock: float
    cpu: float
    peak_memory: int


def sample(pid, messages):
    """A process that has ended and is not yet reaped still shows its CPU time, but no memory."""
    clock = time.monotonic()
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    cpu = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return Sample(messages, clock, cpu, int(peak[1]) * 1024 if peak else 0)


@dataclass
class Run:
    rate: float  # Records a second.
    cpu: float  # Microseconds a record, in the contender's own process.
    memory: float  # Peak resident megabytes.
    findings: dict = field(default_factory=dict)  # By sealed session: both roots, and whether it is flagged.
    whole: bool = True  # False if it was stopped before the end of the load.
    disk: float = 0  # Bytes a record.


def steady_run(samples, load):
    last = samples[-1]
    first = next(sample for sample in samples if sample.messages >= last.messages * WARM_UP)
    if first is last:
        raise SystemExit("a run was over before it could be timed; give more records")
    records = (last.messages - first.messages) * load.records / load.totals["messages"]
    return Run(
        records / (last.clock - first.clock), (last.cpu - first.cpu) * 1e6 / records, last.peak_memory / 1e6
    )


def time_printed_progress(command, load):
    """For a program that prints its count as it goes."""
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as process:
        samples = [sample(process.pid, int(line)) for line in process.stdout]
    if process.returncode:
        raise SystemExit(f"{command[1]} failed")
    return steady_run(samples, load)


def watch_offsets(audit, worker, messages, seconds=math.inf):
    """Samples a worker as it commits offsets, until it has done `messages` or worked for `seconds`."""
    samples = []
    changed = time.monotonic()
    with audit.postgres.connect(audit.name) as connection:
        while not samples or (samples[-1].messages < messages and changed - samples[0].clock < seconds):
            time.sleep(POLL_SECONDS)
            if not worker.running or time.monotonic() - changed > PATIENCE:
                raise SystemExit(f"a worker stopped short:\n{worker.log}")
            done = connection.execute("SELECT sum(next_offset)::bigint FROM source_offset").fetchone()["sum"]
            if done and (not samples or done > samples[-1].messages):
                samples.append(sample(worker.process.pid, done))
                changed = samples[-1].clock
    return samples
