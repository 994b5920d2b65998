"""Real citation graphs, each sent in a random order as one session."""

import functools

import pytest

from harness.citations import read_citations
from harness.events import finalize, record
from harness.paths import public_data
from harness.program import check

# Papers on some cycle, self-citations included, as NetworkX counts them.
CYCLIC_NODES = {"cora": 304, "citeseer": 225, "cit-hepth": 7823}


@functools.cache
def session_of(name):
    """The papers that each paper cites, and the events."""
    cited = read_citations(public_data(f"graphs/{name}.tsv.gz"))
    records = [record(name, paper, refs=refs) for paper, refs in cited.items()]
    return cited, [*records, finalize(name, expected_records=len(records))]


def assert_cycles_are_real(name, advisories):
    cited, _ = session_of(name)
    assert advisories
    assert len({advisory["decision_hash"] for advisory in advisories}) == len(advisories)
    for advisory in advisories:
        assert advisory["check"] == "circular_logic"
        (evidence,) = advisory["evidence"]
        papers = evidence["records"]
        assert len(set(papers)) == len(papers)
        whole = evidence["length"] == len(papers)
        for citing, paper in zip(papers, papers[1:] + papers[:1] * whole, strict=False):
            assert paper in cited[citing]


@pytest.mark.parametrize("flags", [[], ["--cycles-per-edge", 100, "--max-advisories", 2000]], ids=str)
@pytest.mark.parametrize("name", CYCLIC_NODES)
def test_check_counts_the_cyclic_nodes_and_reports_only_real_cycles(name, flags):
    *advisories, seal = check(session_of(name)[1], *flags)
    assert seal["cyclic_nodes"] == CYCLIC_NODES[name]
    assert_cycles_are_real(name, advisories)


def test_the_worker_does_the_same(audit):
    events = [event for name in CYCLIC_NODES for event in session_of(name)[1]]
    audit.send(events)
    audit.run_to_end()

    seals = audit.query("SELECT session_id, cyclic_nodes FROM merkle_roots")
    assert {seal["session_id"]: seal["cyclic_nodes"] for seal in seals} == CYCLIC_NODES
    advisories = audit.kafka.read_json(audit.advisories_topic)
    for name in CYCLIC_NODES:
        assert_cycles_are_real(name, [advisory for advisory in advisories if advisory["session_id"] == name])
    audit.assert_matches_check(events)
