"""Servers that a test owns, and so may stop, kill and configure. deploy/servers.sh runs them."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from harness.kafka import Kafka
from harness.paths import REPOSITORY
from harness.postgres import Postgres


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

    @property
    def secure_brokers(self):
        """The listener that the setting `secure` adds."""
        return f"127.0.0.1:{int((self.home / 'secure-port').read_text())}"


class OwnPostgres(OwnServer, Postgres):
    kind = "postgres"

    @property
    def url(self):
        return f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
