"""Servers that a test owns, and so may stop, kill and configure. deploy/servers.sh runs them."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from harness.kafka import Kafka
from harness.paths import REPOSITORY
from harness.postgres import Postgres
from harness.tools import run


class OwnServer:
    kind = None

    def __init__(self):
        # Not under pytest's tmp_path, which PostgreSQL could not enter when the tests run as root.
        self.folder = Path(tempfile.mkdtemp(prefix=f"loopseal-{self.kind}."))
        self.folder.chmod(0o755)
        self.home = self.folder / self.kind

    def _script(self, action, *settings):
        command = [REPOSITORY / "deploy" / "servers.sh", action, self.folder, self.kind, *settings]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout.strip()

    @property
    def port(self):
        return int((self.home / "port").read_text())

    @property
    def log(self):
        return (self.home / "log").read_text(errors="replace")

    def start(self, settings=None):
        """With the port, data and settings of the last start. A list gives a setting several times."""
        pairs = [
            f"{name}={item}"
            for name, value in (settings or {}).items()
            for item in (value if isinstance(value, list) else [value])
        ]
        self._script("start", *pairs)

    def stop(self):
        self._script("stop")

    def kill(self):
        self._script("kill")

    def remove(self):
        self.kill()
        shutil.rmtree(self.folder)


class OwnKafka(OwnServer, Kafka):
    kind = "kafka"

    @property
    def brokers(self):
        return f"127.0.0.1:{self.port}"

    @contextlib.contextmanager
    def frozen(self):
        """Its connections stay open meanwhile, and nothing answers on them."""
        pid = int((self.home / "pid").read_text())
        os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(pid, signal.SIGCONT)

    @property
    def secure_brokers(self):
        """The listener that the setting `secure` adds."""
        return f"127.0.0.1:{int((self.home / 'secure-port').read_text())}"


class OwnPostgres(OwnServer, Postgres):
    kind = "postgres"

    @property
    def url(self):
        return f"postgresql://postgres@127.0.0.1:{self.port}/postgres"

    def back_up(self):
        """Takes a base backup while it runs, in place of the last one."""
        shutil.rmtree(self.home / "backup", ignore_errors=True)
        run("pg_basebackup", "-d", self.url, "-D", self.home / "backup", "--checkpoint=fast", "--no-sync")

    def restore(self):
        """Crashes, and comes back as it was at the backup."""
        self.kill()
        data = self.home / "data"
        owner = data.stat()
        shutil.rmtree(data)
        shutil.copytree(self.home / "backup", data)
        run("chown", "-R", f"{owner.st_uid}:{owner.st_gid}", data)
        self.start()
