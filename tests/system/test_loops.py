"""The loop check beyond its rule: its flags, its words, and what is stored. test_model.py has the rule."""

import json

import pytest

from harness import model
from harness.events import clean_session, finalize, record, to_lines
from harness.labelled_runs import flagged_runs
from harness.paths import public_data
from harness.program import check, loopseal

NOTICE = "--loops would report"
FETCH = bytes.fromhex("5b5efe2d5bb21a8aed6facffa2c04884")  # The fingerprint of call()'s defaults.


def call(session, id, tool="fetch", arguments="INV-7", result="503", **fields):
    values = {"name": tool, "call.arguments": arguments, "call.result": result}
    return record(session, id, attributes={f"gen_ai.tool.{k}": v for k, v in values.items()}, **fields)


def stuck(session, calls=5):
    return [call(session, f"r{n}") for n in range(calls)]


def edit_and_test(session):
    """The same failure after five different edits, of which one is in another layer."""
    events = []
    for n in range(5):
        events.append(
            call(session, f"e{n}", "edit", f"try {n}", "ok", layer="other" if n == 2 else "default")
        )
        events.append(call(session, f"t{n}", "pytest", "-q tests/", "1 failed\x1b[2J"))
    return events


IN_WORDS = """\
      This call came 5 times, from t0 to t4:
        tool      │ pytest
        arguments │ -q tests/
        result    │ 1 failed\\x1b[2J
      In between:
        e1 │ edit try 1
        e2 │ edit try 2
        e3 │ edit try 3
        e4 │ edit try 4
"""


def loops_in(outputs):
    return [output for output in outputs if output.get("check") == "agent_loop"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--loop-repeats", 3], "need --loops"),
        (["--loop-exempt", "poll"], "need --loops"),
        (["--loops", "--loop-repeats", 1], "2 to 10"),
        (["--loops", "--loop-repeats", 11], "2 to 10"),
    ],
)
def test_bad_flags_are_refused(flags, cause):
    assert cause in loopseal("check", "-", *flags, status=2).stderr


def test_check_mentions_the_flag_once_and_only_where_it_would_help():
    def notices(events, *flags):
        return loopseal("check", "-", *flags, input=to_lines(events), status=(0, 1)).stderr.count(NOTICE)

    assert notices(stuck("a") + stuck("b")) == 1
    assert notices(stuck("a"), "--loops") == 0
    assert notices(clean_session("a", attributes={"k": '"gen_ai.tool.name":"x"'})) == 0


def test_check_puts_a_loop_in_words_and_the_advisory_has_none():
    events = edit_and_test("s")
    # Neither another session's calls, nor a redelivery, nor a conflict is a step of this one.
    events[4:4] = [*stuck("another", 2), events[2], call("s", "e0", "rewritten")]
    assert IN_WORDS in loopseal("check", "-", "--loops", input=to_lines(events), status=1).stdout
    (advisory,) = loops_in(check(events, "--loops"))
    assert not any(word in json.dumps(advisory) for word in ("pytest", "tests/", "failed"))


def test_show_puts_a_loop_in_words_within_its_scope_and_until_it_is_redacted(audit):
    audit.produce(edit_and_test("s"))
    audit.run_to_end("--loops")
    assert IN_WORDS in audit.cli("show", "s", status=(0, 1)).stdout
    in_layer = audit.cli("show", "s", "--layer", "default", status=(0, 1)).stdout
    assert IN_WORDS.replace("        e2 │ edit try 2\n", "") in in_layer and "try 2" not in in_layer

    audit.cli("redact", "s", "--reason", "asked")
    shown = audit.cli("show", "s", status=(0, 1)).stdout
    assert "This call came 5 times" in shown and "not stored" in shown and "pytest" not in shown
    audit.cli("verify")


@pytest.mark.parametrize("erasure", ["--no-content", "redact"])
def test_a_loop_is_found_across_a_restart_without_the_earlier_prose(audit, erasure):
    events = [*stuck("s"), finalize("s")]
    flags = ["--loops", *[erasure] * (erasure != "redact")]
    audit.produce(events[:3])
    audit.run_to_end(*flags)
    if erasure == "redact":
        audit.cli("redact", "s", "--reason", "asked")
    assert audit.count("thought_records WHERE attributes IS NOT NULL") == 0
    audit.produce(events[3:])
    audit.run_to_end(*flags)
    audit.assert_matches_check(events, "--loops")
    assert audit.count("advisories") == 1
    audit.cli("verify")

    # An export holds no fingerprint.
    exported = loopseal("check", "-", "--loops", "--json", input=audit.cli("export", "s").stdout).lines
    assert [output.get("log_root") for output in exported] == [
        audit.value("SELECT log_root FROM merkle_roots")
    ]


def test_the_stored_fingerprint_is_the_documented_one_and_verify_holds_it_to_the_prose(audit):
    audit.produce([call("s", "r1", arguments="\ud83d\0", result="id 0123456789abcdef0123 é"), *stuck("t", 2)])
    audit.run_to_end("--loops")
    stored = [row["fingerprint"] for row in audit.query("SELECT fingerprint FROM entry")]
    assert model.fingerprint_of(["t1", "agent-1", "fetch", "\ud83d\0", "id # é"]) in stored
    assert stored.count(FETCH) == 2
    audit.cli("verify")
    for step, fingerprint in (1, bytes(16)), (1, None), (2, FETCH), (None, None):
        audit.query("UPDATE entry SET step = %s, fingerprint = %s WHERE id = 'r0'", [step, fingerprint])
        field = "fingerprint" if step == 1 else "step"
        assert f'"r0", position 1: entry.{field}' in audit.cli("verify", status=1).stdout


def test_a_replay_finds_the_loops_of_an_audit_that_did_not_look_for_them(audit):
    audit.produce([*stuck("looped"), finalize("looped"), *stuck("fine", 2), finalize("fine")])
    assert audit.run_to_end().log.count(NOTICE) == 1
    assert audit.count("advisories") == 0
    assert "another policy" in audit.run_to_end("--loops", status=2).log
    for name, source in (f"{audit.name}_topic", []), (f"{audit.name}_stored", ["--from-db"]):
        told = audit.cli("replay", "-G", name, "--loops", "--against", audit.name, *source, status=1).stdout
        assert "looped" in told and "agent_loop" in told and "policy" in told
        assert [a["session_id"] for a in audit.json("advisories", "-G", name, status=(0, 1))] == ["looped"]
        audit.cli("verify", "-G", name)

    # Workers then take over the new audit, and finish a loop that began before it.
    audit.produce(stuck("fine")[2:])
    for name in f"{audit.name}_topic", f"{audit.name}_stored":
        audit.run_to_end("-G", name, "--loops")
        found = audit.json("advisories", "-G", name, "--check", "agent_loop", status=(0, 1))
        assert {advisory["session_id"] for advisory in found} == {"looped", "fine"}
        assert audit.json("rejections", "-G", name, status=(0, 1)) == []


def test_the_labelled_public_runs_are_scored_as_the_manual_says():
    runs = flagged_runs(public_data("loops"))
    scores = {label: (sum(flagged for _, flagged in of), len(of)) for label, of in runs.items()}
    assert (scores["looping"], scores["healthy"]) == ((22, 44), (2, 198))
