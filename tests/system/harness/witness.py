"""A real C2SP witness: litewitness, with its key in an SSH agent of its own."""

import contextlib
import re
import socket
import subprocess
from pathlib import Path

from harness.tools import fetched, run
from harness.waiting import wait_until
from harness.worker import free_port


class Witness(contextlib.ExitStack):
    def __init__(self, folder, name):
        super().__init__()
        self.programs = Path(fetched("litewitness"))
        self.folder, self.name, self.port = folder, name, free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def spawn(self, *command):
        with (self.folder / "log").open("ab") as log:
            process = subprocess.Popen(list(map(str, command)), cwd=self.folder, stdout=log, stderr=log)
        self.enter_context(process)
        self.callback(process.kill)
        return process

    def create(self):
        self.folder.mkdir()
        self.spawn("ssh-agent", "-D", "-a", "agent")
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "key", cwd=self.folder)
        self.fingerprint = run("ssh-keygen", "-l", "-f", "key", cwd=self.folder).split()[1]
        wait_until((self.folder / "agent").exists, "the agent's socket")
        run("ssh-add", "key", env={"SSH_AUTH_SOCK": "agent"}, cwd=self.folder)
        self.start()
        self.key = re.search(r'vkey="?([^\s"]+)', (self.folder / "log").read_text())[1]
        return self

    def start(self):
        flags = ["-name", self.name, "-ssh-agent", "agent", "-key", self.fingerprint, "-db", "db"]
        self.process = self.spawn(self.programs / "litewitness", *flags, "-listen", f"127.0.0.1:{self.port}")

        def listens():
            assert self.process.poll() is None, (self.folder / "log").read_text()
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        wait_until(listens, "the witness to listen")

    def stop(self):
        self.process.kill()
        self.process.wait()

    def trust(self, origin, verifier):
        control = self.programs / "witnessctl"
        run(control, "add-log", "-db", "db", "-origin", origin, cwd=self.folder)
        run(control, "add-key", "-db", "db", "-origin", origin, "-key", verifier, cwd=self.folder)

    @property
    def flags(self):
        return ["--witness", f"{self.url},{self.key}"]
