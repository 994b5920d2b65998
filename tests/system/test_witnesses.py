"""Checkpoints cosigned by real witnesses."""

import contextlib
import json
import signal

import pytest

from harness.ledger import Backup, make_key, published, seal, wait_for_published
from harness.monitoring import samples
from harness.program import loopseal
from harness.witness import Witness

ORIGIN = "example.com/audit"


@pytest.fixture
def key(tmp_path):
    return make_key(tmp_path, ORIGIN)


@pytest.fixture
def make_witness(tmp_path, key):
    with contextlib.ExitStack() as cleanup:

        def make(name, trusting=True):
            witness = cleanup.enter_context(Witness(tmp_path / name, f"{name}.example.org")).create()
            if trusting:
                witness.trust(ORIGIN, key.verifier)
            return witness

        yield make


def signing(key, *witnesses):
    return ["--signing-key", key.path, "--origin", ORIGIN, *(flag for w in witnesses for flag in w.flags)]


def test_a_witness_cosigns_again_after_a_409_and_refuses_a_rewrite_by_the_keys_holder(
    audit, make_audit, key, make_witness
):
    witness = make_witness("one")
    trust = ["--key", key.verifier, "--witness-key", witness.key, "--wait", "0s"]
    # Each worker starts by assuming size 0, so from the second on the witness answers 409.
    for names in ["pay"], ["b", "c"], ["d", "e"]:
        seal(audit, *names, content="pay 100")
        assert "witness" not in audit.run_to_end(*signing(key, witness)).log
    assert audit.json("verify", *trust)[-1]["witnessed_size"] == 5
    audit.cli("verify", "--session", "b", *trust)
    (row,) = audit.query("SELECT * FROM checkpoints WHERE size = 5")
    assert row["witnesses"] == [witness.key]
    assert row["note"] == published(audit)[-1].note
    for id in [], ["r0"]:
        proof = audit.cli("prove", "pay", *id).stdout
        assert loopseal("verify", "-", "--json", *trust, input=proof).lines[-1]["witnesses"] == 1

    forger = make_audit()
    for names, complaint in (["pay"], "cut back"), (list("bcdef"), "refuses the ledger"):
        seal(forger, *names, content="pay 900")
        assert complaint in forger.run_to_end(*signing(key, witness)).log
    Backup(forger).restore(into=audit)
    audit.cli("verify", "--key", key.verifier)
    assert "no quorum" in audit.cli("verify", *trust, status=1).stdout
    audit.cli("verify", "--session", "pay", *trust, status=1)
    assert "quorum" in audit.cli("prove", "pay", *trust[2:], status=2).stderr
    proof = audit.cli("prove", "pay").stdout
    assert "quorum is 1" in loopseal("verify", "-", *trust, input=proof, status=1).stdout

    # The cosignature of the true ledger does not fit the rewritten one.
    line = row["note"].splitlines(keepends=True)[-1]
    audit.query("INSERT INTO cosignature SELECT max(id), %s, %s FROM checkpoint", [witness.key, line])
    assert "is not valid" in audit.cli("verify", *trust, status=1).stdout


def test_a_witness_that_hangs_holds_up_nothing_and_catches_up(audit, key, make_witness, tmp_path):
    slow, quick = make_witness("slow"), make_witness("quick")
    (tmp_path / "keys").write_text(f"{slow.key}\n{quick.key}\n{quick.key}\n")
    trust = ["--witness-key", tmp_path / "keys"]

    def wait_for_lags(*lags):
        expected = {slow.name: lags[0], quick.name: lags[1]}
        worker.wait_until(lambda: samples(worker, "loopseal_witness_lag") == expected, f"lags of {lags}")

    slow.process.send_signal(signal.SIGSTOP)
    seal(audit, "a")
    worker = audit.start_worker(*signing(key, slow, quick), listen=True)
    wait_for_published(audit, 1)
    seal(audit, "b", "c")
    wait_for_published(audit, 3)
    slow.stop()
    wait_for_lags(3, 0)
    audit.cli("verify", *trust, "--witness-quorum", 1)
    audit.cli("verify", *trust, "--wait", "0s", status=1)

    slow.start()
    audit.cli("verify", *trust, "--wait", "1m")
    wait_for_lags(0, 0)
    proof = json.loads(audit.cli("prove", "a", "r0").stdout)
    assert "cosigned by 2" in loopseal("verify", "-", *trust, input=json.dumps(proof)).stdout


def test_a_witness_that_cannot_serve_is_explained(audit, key, make_witness):
    known, stranger = make_witness("known"), make_witness("stranger", trusting=False)
    seal(audit, "a")
    assert "does not know the origin" in audit.run_to_end(*signing(key, stranger)).log
    mixed_up = ["--witness", f"{known.url},{stranger.key}"]
    assert "no signature by the given key" in audit.run_to_end(*signing(key), *mixed_up).log
    assert audit.count("cosignature") == 0

    for flags, complaint in [
        (known.flags, "needs --signing-key"),
        ([*signing(key), "--witness", known.url], "a comma"),
        ([*signing(key), "--witness", f"{known.url},{key.verifier}"], "not of a witness"),
        (signing(key, known, known), "which no other has"),
    ]:
        assert complaint in audit.cli("run", *flags, status=2).stderr
    assert "not of a ledger" in audit.cli("verify", "--key", known.key, status=2).stderr
    audit.cli("verify", "--witness-key", known.key, "--witness-quorum", 2, status=2)
