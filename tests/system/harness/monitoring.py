"""What a worker that was started with listen=True says of itself.

It says so only some time after the database shows it, so a test waits for a metric to move.
"""

import re

from prometheus_client.parser import text_string_to_metric_families


def samples(worker, name):
    """One metric's values, by the value of its label; the key is None where it has no label."""
    return {
        next(iter(sample.labels.values()), None): sample.value
        for family in text_string_to_metric_families(worker.get("/metrics")[1])
        for sample in family.samples
        if sample.name == name
    }


def metric(worker, name):
    """The sum over its labels."""
    return sum(samples(worker, name).values())


def wait_for_metric(worker, name, value):
    worker.wait_until(lambda: metric(worker, name) == value, f"{name} to be {value}")


def partitions_of(worker):
    """Those that it is reading."""
    return {int(partition) for partition in samples(worker, "loopseal_lag_messages")}


def wait_until_ready(worker):
    worker.wait_until(lambda: worker.get("/readyz") == (200, "ok\n"), "readiness")
    return worker


def wait_until_unready(worker, pattern):
    """Until both readiness and the log give that reason. The worker stays alive meanwhile."""

    def says_so():
        status, reasons = worker.get("/readyz")
        return status == 503 and re.search(pattern, reasons)

    worker.wait_until(says_so, f"{pattern!r} in readiness")
    worker.wait_for_log(pattern)
    assert worker.get("/healthz") == (200, "ok\n")


def wait_until_shared(workers, partitions):
    """Until each worker reads some of that many partitions, and each partition has one reader."""

    def shared():
        shares = [partitions_of(worker) for worker in workers]
        return all(shares) and sorted(number for share in shares for number in share) == [*range(partitions)]

    workers[-1].wait_until(shared, "the partitions to be shared")
