"""`reach` on random sessions, against a plain search and the seal."""

import random

import pytest

from harness.events import finalize, record, rule, session_start

SEEDS = range(25)


def random_session(seed):
    rng = random.Random(seed)
    name, claims = f"s{seed}", [f"c{n}" for n in range(4)]
    records, rules = [f"r{n}" for n in range(rng.randint(3, 25))], [f"q{n}" for n in range(rng.randint(0, 5))]
    ids = records + [f"rule:{r}" for r in rules] + [f"claim:{c}" for c in claims] + ["never"]
    events = [session_start(name, profile=rng.sample(ids, 3))]
    events += [rule(name, r, refs=rng.sample(ids, rng.randint(0, 1))) for r in rules]
    for id in records:
        type = rng.choice(["plan", "analysis", "analysis", "analysis", "reflection", "decision"])
        claim = rng.choice([*claims, *[None] * 12])
        events.append(record(name, id, type=type, claim=claim, refs=rng.sample(ids, rng.randint(0, 2))))
    rng.shuffle(events)
    return [*events, finalize(name)]


def expected_classes(events):
    """The unreachable ids, and those of them that the profile reaches."""
    entries = {e.get("id") or f"rule:{e['name']}": e for e in events if "id" in e or "name" in e}
    node = {id: f"claim:{e['claim']}" if e.get("claim") else id for id, e in entries.items()}
    node |= {n: n for n in node.values()}

    def reached(ids):
        seen = {node[id] for id in ids if id in node}
        while (
            more := {node[r] for id, e in entries.items() if node[id] in seen for r in e["refs"] if r in node}
            - seen
        ):
            seen |= more
        return seen

    action = reached(id for id, e in entries.items() if e.get("type") == "decision")
    profile = reached(next(e["profile"] for e in events if "profile" in e))
    unreachable = {
        id for id, e in entries.items() if node[id] not in action and e.get("type") != "reflection"
    }
    return unreachable, {id for id in unreachable if node[id] in profile}


def checklist(name, refs):
    return [
        rule(name, "kyc"),
        record(name, "papers", claim="identified"),
        record(name, "review", refs=refs),
        record(name, "yes", type="decision", refs=["review"]),
    ]


@pytest.fixture(scope="module")
def audit(make_module_audit):
    audit = make_module_audit()
    audit.produce(event for seed in SEEDS for event in random_session(seed))
    audit.produce(
        checklist("whole", ["rule:kyc", "claim:identified"]) + checklist("cut", ["claim:identified"])
    )
    audit.run_to_end()
    return audit


def test_dead_and_profile_delivered_split_the_unreachable_as_the_seal_counts_them(audit):
    seals = {row["session_id"]: row for row in audit.query("SELECT * FROM merkle_roots")}
    assert sum(s["dead"] > 0 and s["profile_delivered"] > 0 for s in seals.values()) > 5
    for seed in SEEDS:
        events, seal = random_session(seed), seals[f"s{seed}"]
        (reach,) = audit.json("reach", f"s{seed}")
        dead, delivered = ([entry["id"] for entry in reach[name]] for name in ("dead", "profile_delivered"))
        unreachable, in_profile = expected_classes(events)
        assert sorted(dead + delivered) == sorted(unreachable), seed
        assert set(delivered) == in_profile, seed
        assert not {e["id"] for e in events if e.get("type") == "reflection"} & {*dead, *delivered}, seed
        assert (len(dead), len(delivered)) == (seal["dead"], seal["profile_delivered"]), seed


def test_removing_one_ref_makes_require_name_its_id(audit):
    required = ["--require", "rule:kyc,claim:identified,papers"]
    assert audit.json("reach", "whole", *required)[0]["unreachable_required"] == []
    assert audit.json("reach", "cut", *required, status=1)[0]["unreachable_required"] == ["rule:kyc"]
    assert audit.cli("reach", "cut", *required, status=1).stdout.endswith("rests on these\n  rule:kyc\n")


def test_a_required_id_that_never_came_is_named_once(audit):
    assert audit.cli("reach", "whole", "--require", "x,x", status=1).stdout.endswith(
        "these\n  x (not found)\n"
    )
