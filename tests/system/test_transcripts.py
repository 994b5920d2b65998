"""Chat transcripts as input to `check` and `send`."""

import json

import pytest

from harness.events import record, to_lines
from harness.paths import public_data
from harness.program import check, loopseal


def say(role, content, **more):
    return {"role": role, "content": content, **more}


def calls(*ids, name="grep"):
    function = {"name": name, "arguments": '{"a":[1.50,"é"],"b":null}'}
    return say(
        "assistant", None, tool_calls=[{"id": id, "type": "function", "function": function} for id in ids]
    )


def result(id, content):
    return say("tool", content, tool_call_id=id)


def block(type, **more):
    return {"type": type, **more}


def image(data):
    return block("image", source={"type": "base64", "media_type": "image/png", "data": data})


OPENAI = [
    say("system", "Be brief."),
    say("user", "Find it."),
    calls("c"),
    result("c", "found"),
    say("assistant", "Here."),
]
ANTHROPIC = [
    say("user", [block("text", text="Find it.")]),
    say("assistant", [block("tool_use", id="c", name="grep", input={"b": None, "a": ["NUMBER", "é"]})]),
    say("user", [block("tool_result", tool_use_id="c", content=[block("text", text="found")])]),
    say("assistant", [block("redacted_thinking", data="x"), block("text", text="Here.")]),
]
RESPONSES = [
    *OPENAI[:2],
    block("reasoning", summary=[]),
    block("function_call", id="fc", call_id="c", **calls("c")["tool_calls"][0]["function"]),
    block("function_call_output", call_id="c", output="found"),
    block("message", **say("assistant", [block("output_text", text="Here.")])),
]


def claude_code(messages, session="cc", **more):
    return [
        block(m["role"], sessionId=session, uuid=f"u{n}", timestamp=f"T{n}", isSidechain=False, message=m)
        | more
        for n, m in enumerate(messages)
    ]


def read(text, *flags, status=0):
    return loopseal("check", "-", "--json", "--finalize", *flags, input=text, status=status).lines


@pytest.fixture(scope="module")
def records_of(make_module_audit):
    """The records that `send` makes of messages."""
    audit = make_module_audit()
    seen = []

    def send(messages):
        audit.send(messages, "--format", "json")
        new = audit.kafka.read_json(audit.topic)[len(seen) :]
        seen.extend(new)
        return new

    return send


def test_each_record_rests_on_the_one_before_and_the_last_answer_decides(records_of):
    records = records_of(OPENAI)
    assert [(r["type"], r["agent_id"], r["content"]) for r in records] == [
        ("system", "system", "Be brief."),
        ("user", "user", "Find it."),
        ("tool", "assistant", "found"),
        ("decision", "assistant", "Here."),
    ]
    assert [r.get("refs") for r in records] == [None, *([r["id"]] for r in records[:-1])]
    assert records[2]["attributes"] == {
        "gen_ai.tool.name": "grep",
        "gen_ai.tool.call.id": "c",
        "gen_ai.tool.call.arguments": '{"a":[1.50,"é"],"b":null}',
    }
    assert check(records, "--finalize") == check(OPENAI, "--finalize")


FORMS = {
    "an array": json.dumps(OPENAI, indent=2),
    "an object": json.dumps({"model": "m", "messages": OPENAI, "tools": []}, indent=1, ensure_ascii=False),
    "an object with a message a line": '{"messages": [\n' + ",\n".join(map(json.dumps, OPENAI)) + "\n]}",
    "lines": to_lines(OPENAI),
    "Anthropic": json.dumps({"system": "Be brief.", "messages": ANTHROPIC}, indent=1).replace(
        '"NUMBER"', "1.50"
    ),
    "roles in capitals": to_lines(m | {"role": m["role"].title()} for m in OPENAI),
    "Responses": json.dumps(RESPONSES),
}


@pytest.mark.parametrize("form", FORMS)
def test_one_conversation_has_one_seal_in_every_form_and_release(form):
    (seal,) = read(FORMS[form])
    assert (seal["record_count"], seal["dead"]) == (4, 0)
    assert seal["session_id"] == "chat-13b413fce9c503f3"
    assert seal["log_root"] == "765a9f8fdd3a432bb7b6ec259204ee2c615f256a828b527d85b7b733626b6e46"


def outcomes(records):
    tools = [r for r in records if r["type"] == "tool"]
    return [
        (r["attributes"]["gen_ai.tool.name"], r["content"], r["attributes"].get("error.type")) for r in tools
    ]


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        ([calls("a", "b"), result("b", "B"), result("a", "A")], [("grep", "A", None), ("grep", "B", None)]),
        ([calls("a", "a"), result("a", "1"), result("a", "2")], [("grep", "1", None), ("grep", "2", None)]),
        ([calls("a"), calls("a", name="ls"), result("a", "")], [("grep", "", "no_result"), ("ls", "", None)]),
        ([result("gone", [{"n": 1}]) | {"name": "ls"}], [("ls", '[{"n":1}]', None)]),
        (
            [
                say("assistant", None, function_call={"name": "f", "arguments": "{}"}),
                say("function", "ok", name="f"),
            ],
            [("f", "ok", None)],
        ),
        (
            [
                calls("a"),
                say("user", [block("tool_result", tool_use_id="a", content="no\ud83d", is_error=True)]),
            ],
            [("grep", "no\ud83d", "tool_error")],
        ),
    ],
    ids=["parallel", "one id twice", "no result, then its id again", "no call", "function_call", "failure"],
)
def test_results_find_their_calls(messages, expected, records_of):
    assert outcomes(records_of(messages)) == expected


def test_thinking_is_kept_and_an_image_is_named_by_its_hash(records_of):
    user, thought = records_of(
        [
            say("user", [block("text", text="See"), image("A" * 20_000_000)]),
            say("assistant", [block("thinking", thinking="Hm")]),
        ]
    )
    assert user["content"].startswith("See\n[image ")
    assert len(user["content"]) == 79
    assert (thought["type"], thought["content"]) == ("reasoning", "Hm")


@pytest.mark.parametrize(("screens", "loops"), [("AAAAA", 1), ("ABCDE", 0)])
def test_a_stuck_agent_is_found(screens, loops):
    messages = [
        m for n, screen in enumerate(screens) for m in (calls(f"c{n}"), result(f"c{n}", [image(screen)]))
    ]
    assert [line.get("check") for line in check(messages, "--loops")] == ["agent_loop"] * loops + [None]


def test_claude_codes_bookkeeping_repeats_and_subagents(records_of):
    main = claude_code(ANTHROPIC)
    noise = [
        block("queue-operation", operation="enqueue", sessionId="cc", timestamp="T", content="Find it."),
        block("summary", summary="A search", leafUuid="u3"),
        block("system", sessionId="cc", agentId="a", timestamp="T", content="Compacted", isSidechain=False),
        block("progress", sessionId="cc", data={"type": "hook"}),
    ]
    side = claude_code([say("user", "Help."), say("assistant", "Done.")], isSidechain=True, agentId="helper")
    side = [line | {"uuid": f"side-{line['uuid']}"} for line in side]
    records = records_of([*noise, *main[:2], *noise, *main, *side])
    assert [(r["session_id"], r["task_id"], r["type"], r["timestamp"]) for r in records] == [
        ("cc", "cc", "user", "T0"),
        ("cc", "cc", "tool", "T1"),
        ("cc", "cc", "decision", "T3"),
        ("cc", "helper", "user", "T0"),
        ("cc", "helper", "assistant", "T1"),
    ]


def test_conversations_are_apart_and_never_conflict():
    other = [*OPENAI[:2], say("assistant", "No.")]
    for text in (to_lines([OPENAI, other]), to_lines({"messages": m} for m in (OPENAI, other))):
        assert [seal["record_count"] for seal in read(text)] == [4, 3]
        assert [(seal["session_id"], seal["record_count"]) for seal in read(text, "--session", "s")] == [
            ("s", 7)
        ]
    two = to_lines(claude_code(OPENAI) + claude_code(other, "next"))
    assert [seal["session_id"] for seal in read(two, "--session", "s")] == ["cc", "next"]


def test_a_session_file_that_has_grown_adds_only_what_is_new(tmp_path):
    grown = claude_code([*OPENAI, say("user", "More."), say("assistant", "More.")])
    (tmp_path / "then").write_text(to_lines(grown[:5]))
    (tmp_path / "now").write_text(to_lines(grown))
    done = loopseal("check", "then", "now", cwd=tmp_path)
    assert "10 events, 3 of them repeats, 1 session, 0 sealed, 0 advisories" in done.stderr


@pytest.mark.parametrize(
    ("form", "cause", "rest"),
    [
        ("lines", "is cut short", [("seal", 3)]),
        ("an array", "cut short", [("open", 3)]),
        ("an object", "the transcript is cut short", []),
    ],
)
def test_a_transcript_that_is_cut_short_says_so(form, cause, rest):
    lines = read(FORMS[form][: FORMS[form].index("ere.")], status=2)
    assert all(cause in line["message"] for line in lines if line["output"] == "rejection")
    assert [(line["output"], line["record_count"]) for line in lines if line["output"] != "rejection"] == rest


def test_what_cannot_be_a_record_is_rejected_with_its_line():
    huge = [OPENAI[1], say("user", "x" * (17 << 20)), OPENAI[4]]
    rejection, seal = read(json.dumps({"messages": huge}, indent=1), status=2)
    assert (rejection["code"], rejection["line"], seal["record_count"], seal["dead"]) == (
        "ERR_TOO_LARGE",
        7,
        2,
        0,
    )
    (rejection,) = read(json.dumps({"messages": [OPENAI[0], 7]}), status=2)
    assert "a message without a role" in rejection["message"]


def test_another_role_is_kept_once_the_file_is_known_for_a_transcript(records_of):
    assert [r["type"] for r in records_of([say("user", "a"), say("critic", "b")])] == ["user", "critic"]
    chats = to_lines([[say("user", "a"), say("critic", "b")]] * 2)
    assert loopseal("check", "-", input=chats).stderr.count('unknown role "critic"') == 1
    assert [line["output"] for line in check([say("critic", "b"), say("user", "a")])] == ["rejection", "open"]


def test_a_faulty_event_with_a_role_is_no_message():
    (rejection,) = check([record("s", "a", role="assistant", agent_id=None)])
    assert rejection["message"] == "agent_id is missing or empty"


@pytest.mark.parametrize(("name", "count"), [("tau-retail.openai.json", 19), ("sample.anthropic.jsonl", 9)])
def test_public_transcripts(name, count):
    (seal,) = read(public_data(f"transcripts/{name}").read_text(), "--loops")
    assert seal["record_count"] == count
