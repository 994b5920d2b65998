"""A loopback relay to PostgreSQL that reads the client's messages, so that a test can stop a worker at one."""

import contextlib
import socket
import struct
import threading
import time

from psycopg.conninfo import conninfo_to_dict

from harness.waiting import PATIENCE

# Message types, from "Message Formats" in PostgreSQL's manual.
QUERY, PARSE, SYNC, COPY_DATA, COPY_DONE = b"Q", b"P", b"S", b"d", b"c"
STEPS = (QUERY, PARSE, COPY_DATA, COPY_DONE)
AWAITED = (QUERY, SYNC, COPY_DONE)  # The client waits for an answer after each of these.
READY = b"Z\0\0\0\5"


def is_statement(step, start):
    """An unnamed Parse has one more byte before its text than a Query."""
    return step.startswith(start, 6 if step.startswith(PARSE) else 5)


def is_commit(step):
    return is_statement(step, b"COMMIT\0")


def batch_steps(steps):
    """A transaction's steps from the one that locks a batch's offsets; none if it has no such step."""
    locks = (at for at, step in enumerate(steps) if b"source_offset" in step and b"FOR UPDATE" in step)
    return steps[next(locks, len(steps)) :]


def at_batch_step(number):
    """For Relay.trap: that step of a batch, where 0 locks the offsets; its COMMIT if it has fewer."""
    return lambda steps: batch_steps(steps) and (len(batch_steps(steps)) > number or is_commit(steps[-1]))


def inside_copy(steps):
    """A small batch inserts its entries. The relay cuts that off, since the next attempt then copies them."""
    return steps[-1].startswith(COPY_DONE)


def at_commit(after=b" entry ("):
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

    @property
    def armed(self):
        return self.step is None and self.fate is None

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
        self.cutting = None  # The trap that is done once this connection has ended.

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
                if self.cutting:
                    self.cutting.done.set()

    def pass_answers(self):
        with contextlib.suppress(OSError):
            while data := self.server.recv(1 << 16):
                if not self.muted:
                    self.client.sendall(data)
                elif data[-6:-1] == READY:
                    break
        hang_up(self.client)

    def pass_requests(self, source, answers):
        startup = read_message(source, 0)
        self.server.sendall(startup)
        steps, round_trips = [], 0
        while True:
            message = read_message(source, 1)
            if message[:1] in STEPS:
                if is_statement(message, b"BEGIN"):
                    steps, round_trips = [], 0
                steps.append(message[:2000])
                if not self.passes(startup, steps):
                    return
                if is_commit(message):
                    time.sleep(self.relay.commit_seconds)
            if message[:1] in AWAITED:
                round_trips += 1
                time.sleep(self.relay.round_trip_seconds)
                if steps and is_commit(steps[-1]):
                    self.relay.commits.append((steps, round_trips))
            self.server.sendall(message)
            if self.muted and message[:1] in AWAITED:
                answers.join()
                return

    def passes(self, startup, steps):
        """Returns whether the server gets the last step, once any trap has been decided."""
        if is_statement(steps[-1], b"INSERT INTO entry") and self.relay.awaits(inside_copy):
            return False
        if not (trap := self.relay.spring(startup, steps)):
            return True
        trap.decided.wait()
        self.muted = trap.fate == "cut after"
        if self.muted:
            self.cutting = trap
        else:
            trap.done.set()
        return trap.fate != "cut before"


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
        self.commit_seconds = self.round_trip_seconds = 0  # Delays that a test may set.
        self.commits = []  # The steps and the number of round trips of each transaction that was committed.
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

    def awaits(self, matches):
        with self.lock:
            return any(trap.armed and trap.matches is matches for trap in self.traps)

    def spring(self, startup, steps):
        with self.lock:
            for trap in self.traps:
                if trap.armed and f"loopseal {trap.task}\0".encode() in startup and trap.matches(steps):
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
