"""A loopback relay to PostgreSQL that reads the client's messages, so that a test can stop a worker at one."""

import contextlib
import socket
import struct
import threading

from psycopg.conninfo import conninfo_to_dict

from harness.waiting import PATIENCE

# Message types, from "Message Formats" in PostgreSQL's manual.
QUERY, PARSE, COPY_DATA, COPY_DONE = b"Q", b"P", b"d", b"c"
STEPS = (QUERY, PARSE, COPY_DATA, COPY_DONE)


def is_commit(step):
    return step.startswith(QUERY) and b"COMMIT\0" in step


def is_copy_done(step):
    return step.startswith(COPY_DONE)


def in_batch(wanted):
    """For Relay.trap: the first step of a batch's transaction for which wanted(steps so far) holds."""

    def matches(steps):
        return any(b"source_offset" in step and b"FOR UPDATE" in step for step in steps) and wanted(steps)

    return matches


def at_batch_step(number):
    """That step of a batch, where 0 locks the offsets; its COMMIT if it has fewer."""
    return in_batch(lambda steps: len(steps) > number + 1 or is_commit(steps[-1]))


def inside_copy():
    return in_batch(lambda steps: is_copy_done(steps[-1]))


def at_commit(after=b"COPY"):
    """The COMMIT of a transaction that has sent that text."""
    return lambda steps: is_commit(steps[-1]) and any(after in step for step in steps)


class Trap:
    """Holds back one message, and all behind it, until the test says what becomes of it."""

    def __init__(self, task, matches):
        self.task = task
        self.matches = matches
        self.step = None  # The message, once it is held.
        self.fate = None
        self.decided = threading.Event()
        self.done = threading.Event()

    def _decide(self, fate):
        self.fate = fate
        self.decided.set()
        assert self.step is None or self.done.wait(PATIENCE)

    def release(self):
        self._decide("release")

    def cut_before(self):
        """The connection breaks, and the server never gets the message."""
        self._decide("cut before")

    def cut_after(self):
        """The server gets the message and answers, and the client never hears of it."""
        self._decide("cut after")


def hang_up(*sockets):
    for end in sockets:
        with contextlib.suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)


class Link:
    """One client's connection."""

    def __init__(self, relay, client):
        self.relay = relay
        self.client = client
        self.server = socket.socket()
        self.muted = False

    def run(self):
        with self.client, self.server, contextlib.suppress(OSError, EOFError):
            self.server.connect(self.relay.target)
            for end in (self.client, self.server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            answers = threading.Thread(target=self.pass_answers, daemon=True)
            answers.start()
            try:
                with self.client.makefile("rb") as source:
                    self.pass_requests(source, answers)
            finally:
                hang_up(self.client, self.server)
                answers.join()

    def pass_answers(self):
        with contextlib.suppress(OSError):
            while (data := self.server.recv(1 << 16)) and not self.muted:
                self.client.sendall(data)
        hang_up(self.client)

    def pass_requests(self, source, answers):
        startup = read_message(source, 0)
        self.server.sendall(startup)
        steps = []
        while True:
            message = read_message(source, 1)
            if message[:1] in STEPS:
                steps = [*([] if message.startswith(b"BEGIN", 5) else steps), message[:2000]]
                if trap := self.relay.spring(startup, steps):
                    try:
                        if not self.hold(trap, message, answers):
                            return
                    finally:
                        trap.done.set()
            self.server.sendall(message)

    def hold(self, trap, message, answers):
        """Returns whether the connection goes on."""
        trap.decided.wait()
        if trap.fate == "cut after":
            self.muted = True
            self.server.sendall(message)
            answers.join()
        return trap.fate == "release"


def read_message(source, type_bytes):
    head = source.read(type_bytes + 4)
    if len(head) < type_bytes + 4:
        raise EOFError
    (length,) = struct.unpack("!i", head[type_bytes:])
    return head + source.read(length - 4)


class Relay:
    def __init__(self, postgres):
        settings = conninfo_to_dict(postgres.url)
        self.target = (settings["host"], int(settings["port"]))
        self.listener = socket.create_server(("127.0.0.1", 0))
        port = self.listener.getsockname()[1]
        self.url = postgres.url_with(host="127.0.0.1", port=port, sslmode="disable", gssencmode="disable")
        self.lock = threading.Lock()
        self.links = []
        self.traps = []
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with self.listener, contextlib.suppress(OSError):
            while True:
                link = Link(self, self.listener.accept()[0])
                self.links.append(link)
                threading.Thread(target=link.run, daemon=True).start()

    def trap(self, matches, task="worker"):
        """Holds the next step for which matches(the transaction's steps up to it) is true.

        `task` is the end of the connection's application_name: worker, publisher or ledger.
        """
        with self.lock:
            self.traps.append(Trap(task, matches))
            return self.traps[-1]

    def spring(self, startup, steps):
        with self.lock:
            for trap in self.traps:
                armed = trap.step is None and trap.fate is None
                if armed and f"loopseal {trap.task}\0".encode() in startup and trap.matches(steps):
                    trap.step = steps[-1]
                    return trap
        return None

    def cut(self):
        """Breaks every connection. New ones are taken as before."""
        for link in list(self.links):
            hang_up(link.client, link.server)

    def close(self):
        hang_up(self.listener)
        self.cut()
        for trap in self.traps:
            trap.cut_before()
