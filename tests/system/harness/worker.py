"""A loopseal process in the background: a worker, or any other command that goes on."""

import re
import signal
import socket
import subprocess
import urllib.error
import urllib.request

from harness.paths import BINARY
from harness.program import assert_no_sanitizer_report, environment
from harness.waiting import PATIENCE, wait_until


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Worker:
    def __init__(self, args, log_path, env=None, binary=BINARY, address=None):
        self.log_path = log_path
        self.address = address  # ADDR:PORT, if it listens.
        with log_path.open("wb") as log:
            self.process = subprocess.Popen(
                [binary, *map(str, args)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=environment(env),
            )

    @property
    def log(self):
        """Standard output and standard error so far."""
        return self.log_path.read_text(errors="replace")

    @property
    def running(self):
        return self.process.poll() is None

    def wait_until(self, condition, what="a condition", timeout=PATIENCE):
        """Like waiting.wait_until, but fails at once if this process ends first."""

        def holds():
            ran = self.running
            value = condition()
            assert value or ran, f"exited with {self.process.returncode} before {what}:\n{self.log}"
            return value

        return wait_until(holds, what, timeout)

    def wait_for_log(self, pattern, timeout=PATIENCE):
        """Returns the first match of a regular expression."""
        return self.wait_until(lambda: re.search(pattern, self.log), f"{pattern!r} in the log", timeout)

    def get(self, path):
        """The status and text of an answer from its listener; (None, "") while nothing listens."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(f"http://{self.address}{path}", timeout=PATIENCE) as answer:
                return answer.status, answer.read().decode()
        except urllib.error.HTTPError as answer:
            return answer.code, answer.read().decode()
        except (urllib.error.URLError, ConnectionError):
            return None, ""

    def wait_ready(self):
        self.wait_until(lambda: self.get("/readyz")[0] == 200, "readiness")

    def wait(self, status=0, timeout=PATIENCE):
        """Waits for it to end with `status` (None for any), and returns the status."""
        found = self.process.wait(timeout)
        assert_no_sanitizer_report(self.log)
        assert status in (None, found), f"exited with {found}, not {status}:\n{self.log}"
        return found

    def stop(self, status=0):
        self.process.terminate()
        self.thaw()
        return self.wait(status)

    def kill(self):
        self.process.kill()
        self.wait(None)

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)
