"""OpenTelemetry traces as sessions."""

import json

import pytest

from harness.events import finalize, to_lines
from harness.otlp import key_values, request, span, span_id, trace_id
from harness.paths import public_data
from harness.program import check, loopseal


def as_record(number, session=None, trace=1, attributes=None, **fields):
    """What docs/inputs.md says that span(number) becomes."""
    own = {"otel.name": f"step {number}", "otel.end_time": f"2023-11-14T22:13:{20 + number}.000000000Z"}
    return {
        "session_id": session or trace_id(trace),
        "id": span_id(number),
        "type": "span",
        "task_id": trace_id(trace),
        "agent_id": "planner",
        "timestamp": "2023-11-14T22:13:20.123456789Z",
        "content": f"step {number}",
        "attributes": own | (attributes or {}),
        **fields,
    }


def assert_same_seals(requests, records, *flags):
    found = check(requests, "--finalize", *flags)
    assert found == check(records, "--finalize")
    assert found[-1]["output"] == "seal"
    return found


@pytest.mark.parametrize(("name", "spans"), [("rag-earnings", 18), ("smol-deep-research", 8)])
def test_real_traces_seal_with_no_advisory_in_both_forms(name, spans):
    strict, original = (
        loopseal("check", public_data(f"traces/{name}.{form}.json"), "--finalize", "--json").lines
        for form in ("otlp", "original")
    )
    assert strict == original
    assert [(s["output"], s["record_count"], s["dead"]) for s in strict] == [("seal", spans, 0)]


def test_a_span_rests_on_its_children_and_links_however_they_are_batched():
    spans = [span(1, 3), span(2, 3, links=[(1, 1), (9, 9)]), span(3)]
    links = f"{trace_id(1)}/{span_id(1)},{trace_id(9)}/{span_id(9)}"
    records = [
        as_record(1),
        as_record(2, refs=[span_id(1)], attributes={"otel.links": links}),
        as_record(3, type="decision", refs=[span_id(1), span_id(2)]),
    ]
    assert_same_seals([request(*spans)], records)
    assert_same_seals([request(one) for one in [*reversed(spans), spans[0]]], records)


def test_attributes_give_the_fields():
    attributes = {
        "output.value": "the answer",
        "openinference.span.kind": "LLM",
        "gen_ai.agent.name": "critic",
        "loopseal.layer": "user",
        "tokens": 2**60,
        "nested": {"list": [1, 0.5, True, "x"]},
    }
    status = {"code": 2, "message": "boom"}
    events = [{"attributes": key_values({"exception.type": "Boom"}), "name": "exception"}]
    kept = {key: attributes[key] for key in ("openinference.span.kind", "gen_ai.agent.name", "tokens")} | {
        "nested": '{"list":[1,0.5,true,"x"]}',
        "otel.status_code": "ERROR",
        "otel.status_description": "boom",
        "otel.event.1.name": "exception",
        "otel.event.1.exception.type": "Boom",
    }
    assert_same_seals(
        [request(span(1, 2, attributes=attributes, status=status, events=events), span(2))],
        [
            as_record(1, type="LLM", agent_id="critic", layer="user", content="the answer", attributes=kept),
            as_record(2, type="decision", refs=[span_id(1)]),
        ],
    )


def test_claims_and_refs_in_spans_can_close_a_circle():
    spans = [
        span(1, 3, attributes={"loopseal.claim": "safe", "loopseal.refs": ["claim:solvent"]}),
        span(2, 3, attributes={"loopseal.claim": "solvent", "loopseal.refs": "claim:safe"}),
        span(3),
    ]
    (advisory, _) = check([request(*spans), finalize(trace_id(1))])
    assert advisory["evidence"][0]["records"] == ["claim:safe", "claim:solvent"]


def test_traces_that_name_a_session_share_it():
    named = {"session.id": "chat"}
    spans = [
        span(1, 2, attributes=named),
        span(2),
        span(3, trace=2, attributes=named, links=[(1, 2)]),
        span(4, trace=3),
    ]
    link = {"otel.links": f"{trace_id(1)}/{span_id(2)}"}
    records = [
        as_record(1, "chat", attributes=named),
        as_record(2, "chat", type="decision", refs=[span_id(1)]),
        as_record(3, "chat", 2, named | link, type="decision", refs=[span_id(2)]),
    ]
    assert_same_seals([request(*spans)], [*records, as_record(4, trace=3, type="decision")])
    assert_same_seals(
        [request(*spans)], [*records, as_record(4, "rest", 3, type="decision")], "--session", "rest"
    )


def test_a_bad_span_costs_only_itself():
    text = json.dumps(request(span(1, 3), span(2, 3, spanId="xyz"), span(3)), indent=1)
    rejection, seal = loopseal("check", "-", "--json", "--finalize", input=text, status=2).lines
    assert "spanId" in rejection["message"]
    assert rejection["line"] == text[: text.index('"xyz"')].count("\n") - 1
    assert (seal["record_count"], seal["advisory_count"]) == (2, 0)


def test_a_request_may_be_larger_than_an_event():
    spans = [span(n, 21, attributes={"output.value": "x" * (1 << 20)}) for n in range(1, 21)]
    (seal,) = loopseal(
        "check", "-", "--json", "--finalize", input=to_lines([request(*spans, span(21))])
    ).lines
    assert seal["record_count"] == 21
