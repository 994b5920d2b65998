"""The librdkafka that the program under test runs with."""

import re

from harness.program import loopseal


def librdkafka_version():
    found = re.search(r"librdkafka (\d+)\.(\d+)\.(\d+)", loopseal("--version").stdout)
    return tuple(map(int, found.groups()))
