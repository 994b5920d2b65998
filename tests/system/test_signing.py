"""What a worker signs, when the database or the topic of checkpoints lies to it."""

import base64

import pytest

from harness.ledger import Backup, make_key, published, seal, wait_for_published
from harness.program import loopseal

REFUSED = "origin was changed.*--new-origin --signing-key"


@pytest.fixture
def key(tmp_path):
    return make_key(tmp_path)


@pytest.fixture
def signing(key):
    return ["--signing-key", key.path]


@pytest.fixture
def forge(audit, make_audit):
    """Replaces the audit's sessions and ledger by a consistent rewrite, in which "pay" is of 900."""

    def rewrite(*flags, keep=()):
        forger = make_audit()
        seal(forger, "pay", content="pay 900")
        forger.run_to_end(*flags)
        if not flags:
            forger.query("DELETE FROM checkpoint")
        Backup(forger).restore(into=audit, without=["source_offset", *keep])

    return rewrite


def assert_nothing_vouches_for_it(audit, key, before):
    audit.wait_for_rows("checkpoints")
    assert published(audit) == before
    audit.cli("verify", "--key", key.verifier, status=1)
    proof = audit.cli("prove", "pay", "r0", "--with-content").stdout
    assert "pay 900" in proof
    loopseal("verify", "-", "--key", key.verifier, input=proof, status=1)


def test_a_rewrite_under_a_new_origin_is_not_signed_before_or_after_a_restart(audit, key, signing, forge):
    seal(audit, "pay", content="pay 100")
    worker = audit.start_worker(*signing)
    wait_for_published(audit, 1)
    before = published(audit)

    forge()
    worker.wait_for_log(REFUSED)
    worker.stop()
    assert_nothing_vouches_for_it(audit, key, before)
    audit.query("DELETE FROM checkpoint; DELETE FROM divergence")
    audit.kafka.produce(audit.checkpoints_topic, [{"key": "another", "value": "x"}] * 300)
    audit.run_to_end(*signing).wait_for_log(REFUSED)
    assert audit.count("checkpoints WHERE signed") == 0
    assert len(audit.kafka.read(audit.checkpoints_topic)) == len(before) + 300


def test_another_audit_of_the_same_key_does_not_pass_for_this_one(audit, key, signing, make_audit):
    other = make_audit()
    seal(other, "pay", content="pay 900")
    other.cli("migrate", "--new-origin", *signing)
    other.run_to_end(*signing)
    seal(audit, "pay", content="pay 100")
    audit.run_to_end(*signing)
    before = published(audit)

    Backup(other).restore(into=audit, without=["source_offset"])
    audit.run_to_end(*signing).wait_for_log(REFUSED)
    assert published(audit) == before
    said = audit.cli("verify", "--key", key.verifier, "--origin", before[0].origin, status=1).stdout
    assert "ledger.origin" in said


def test_only_the_workers_key_moves_a_signed_ledger_and_only_as_it_stood(
    audit, key, signing, forge, tmp_path
):
    seal(audit, "pay", content="pay 100")
    audit.run_to_end(*signing)
    before = published(audit)
    assert "--signing-key" in audit.cli("migrate", "--new-origin").stderr
    audit.run_to_end(*signing).wait_for_log(REFUSED)
    audit.cli("migrate", "--new-origin", "--signing-key", make_key(tmp_path, "stranger").path)
    audit.run_to_end(*signing).wait_for_log(REFUSED)

    audit.cli("migrate", "--new-origin", *signing)
    forge(keep=["audit"])
    audit.run_to_end(*signing).wait_for_log("does not extend")
    assert_nothing_vouches_for_it(audit, key, before)


def test_the_word_for_an_origin_does_not_outlast_later_checkpoints(audit, signing):
    seal(audit, "a")
    audit.run_to_end(*signing)
    audit.cli("migrate", "--new-origin", *signing)
    unused = Backup(audit)
    (moved,) = audit.json("migrate", "--new-origin", *signing)
    seal(audit, "b")
    audit.run_to_end(*signing)
    before = published(audit)
    assert before[-1][:2] == (moved["origin"], 2)

    unused.restore(without=["source_offset"])
    audit.run_to_end(*signing).wait_for_log(REFUSED)
    assert published(audit) == before


def test_an_audit_that_is_not_signed_takes_a_new_origin_without_a_key(audit):
    seal(audit, "a")
    audit.run_to_end()
    moved = audit.cli("migrate", "--new-origin", "--json")
    assert not moved.stderr
    audit.run_to_end()
    assert published(audit)[-1].origin == moved.lines[0]["origin"]


def test_notes_that_the_key_did_not_sign_do_not_stop_it(audit, key, signing):
    def post_forgeries():
        def message(origin, signature=""):
            note = f"{origin}\n{10**15}\n{base64.b64encode(bytes(32)).decode()}\n{signature}"
            return {"key": origin, "value": note, "headers": [("audit", audit.name)]}

        stolen = "\n" + first.note.split("\n\n")[1]
        notes = [message(first.origin), message(first.origin, stolen), message("another/origin")]
        audit.kafka.produce(audit.checkpoints_topic, notes * 100)

    seal(audit, "a")
    worker = audit.start_worker(*signing)
    wait_for_published(audit, 1)
    (first,) = published(audit)
    post_forgeries()
    # It publishes its own again, since compaction would keep only the forgery.
    wait_for_published(audit, 1)
    worker.stop()

    for size, compacted in (2, False), (3, True):
        if compacted:
            audit.kafka.delete_topics(audit.checkpoints_topic)
            audit.kafka.create_topic(audit.checkpoints_topic)
        post_forgeries()
        seal(audit, f"s{size}")
        assert "diverged" not in audit.run_to_end(*signing).log
        assert published(audit)[-1].size == size
        audit.cli("verify", "--key", key.verifier)


def test_an_unsigned_note_does_not_stop_the_next_key(audit, signing, tmp_path):
    seal(audit, "a")
    audit.run_to_end(*signing)
    (first,) = published(audit)
    forged = first.note.split("\n\n")[0].replace("\n1\n", "\n1000\n") + "\n"
    audit.kafka.produce(audit.checkpoints_topic, [{"key": first.origin, "value": forged}])
    new = make_key(tmp_path, "new")
    audit.run_to_end("--signing-key", new.path)
    audit.cli("verify", "--key", new.verifier)


def test_origin_names_a_new_ledger_and_must_then_stay(audit, key, signing):
    assert "without spaces" in audit.cli("migrate", "--origin", "a b", status=2).stderr
    seal(audit, "a")
    audit.run_to_end(*signing, "--origin", "example.com/audit")
    assert [each.origin for each in published(audit)] == ["example.com/audit"]
    assert "not that of --origin" in audit.run_to_end("--origin", "other", status=2).log
    assert "already" in audit.cli("migrate", "--new-origin", "--origin", "example.com/audit", status=2).stderr

    proofs = [audit.cli("prove", "a", *id).stdout for id in ([], ["r0"])]
    for origin, status in ("example.com/audit", 0), ("other", 1):
        flags = ["--key", key.verifier, "--origin", origin]
        audit.cli("verify", *flags, status=status)
        audit.cli("verify", "--session", "a", *flags, status=status)
        for proof in proofs:
            loopseal("verify", "-", *flags, input=proof, status=status)

    audit.cli("migrate", "--new-origin", "--origin", "example.com/audit/2", *signing)
    audit.run_to_end(*signing)
    assert published(audit)[-1].origin == "example.com/audit/2"
