"""Running the program under test."""

import functools
import os
import re
import subprocess

from harness.events import from_lines, to_lines
from harness.paths import BINARY
from harness.waiting import PATIENCE

# A sanitizer's own memory and time dwarf the program's.
SANITIZED = bool(re.search(rb"__[at]san_init", BINARY.read_bytes()))
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|FATAL): \w+Sanitizer|:\d+:\d+: runtime error: ")


def environment(extra=None):
    """The caller's, without the variables that would change what loopseal or libpq does."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("LOOPSEAL_", "PG"))}
    return kept | {name: str(value) for name, value in (extra or {}).items()}


def assert_no_sanitizer_report(log):
    if SANITIZER_REPORT.search(log):
        raise AssertionError(f"a sanitizer reported:\n{log}")


class Result(subprocess.CompletedProcess):
    @property
    def lines(self):
        """The objects that --json printed."""
        return from_lines(self.stdout.decode() if isinstance(self.stdout, bytes) else self.stdout)


def start_measured(*args, stdin=None):
    """Starts a command under GNU time, since a child's peak memory starts at its parent's."""
    command = ["time", "--format", "%U %S %M", BINARY, *map(str, args)]
    return subprocess.Popen(
        command, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=environment()
    )


def cost_of(process):
    """Waits for such a command, and gives what it printed, its processor time and its peak memory."""
    out, log = process.communicate()
    assert_no_sanitizer_report(log)
    user, system, kib = log.split()[-3:]
    return {"out": out, "cpu": float(user) + float(system), "kib": int(kib)}


def loopseal(*args, status=0, input="", env=None, cwd=None, timeout=PATIENCE, binary=BINARY):
    """Runs a command to its end and returns a Result.

    `status` is the exit status expected: a number, several, or None for any. Standard output is text, unless
    `input` is bytes.
    """
    raw = isinstance(input, bytes)
    done = subprocess.run(
        [binary, *map(str, args)],
        input=input if raw else input.encode(),
        capture_output=True,
        env=environment(env),
        cwd=cwd,
        timeout=timeout,
    )
    stdout = done.stdout if raw else done.stdout.decode(errors="surrogateescape")
    result = Result(done.args, done.returncode, stdout, done.stderr.decode(errors="replace"))
    assert_no_sanitizer_report(result.stderr)
    expected = (status,) if isinstance(status, int) else status
    if expected is not None and result.returncode not in expected:
        raise AssertionError(
            f"loopseal {' '.join(map(str, args))}\nexited with {result.returncode}, not {status}\n"
            f"{result.stderr[-4000:]}\n{result.stdout[-2000:]}"
        )
    return result


def check(events, *flags):
    """What `check --json` prints for these events."""
    return loopseal("check", "-", "--json", *flags, input=to_lines(events), status=(0, 1, 2)).lines


@functools.cache
def flags_of(command):
    """The flags, short and long, that a command's help lists."""
    listed = re.findall(r"^ {1,8}(?:(-\w), )?(--[\w-]+)", loopseal(command, "--help").stdout, re.MULTILINE)
    return {flag for pair in listed for flag in pair if flag}
