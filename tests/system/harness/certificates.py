"""Throwaway certificates for loopback servers and their clients."""

from harness.tools import run


class Authority:
    def __init__(self, folder, name):
        self.folder = folder
        self.certificate, self.key = self._make(name)

    def _make(self, name, *extras):
        certificate, key = self.folder / f"{name}.crt", self.folder / f"{name}.key"
        command = "openssl req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256".split()
        run(*command, "-subj", f"/CN={name}", "-out", certificate, "-keyout", key, *extras)
        return certificate, key

    def issue(self, name):
        """The files of a certificate for that name and for 127.0.0.1, and of its key."""
        return self._make(
            name,
            *("-CA", self.certificate, "-CAkey", self.key),
            *("-addext", "basicConstraints=CA:FALSE", "-addext", "subjectAltName=IP:127.0.0.1"),
        )
