"""Every case in tests/cases gives its expected output through `check`."""

import json

import pytest

from harness.events import from_lines
from harness.model import fixed_fields
from harness.paths import CASES
from harness.program import loopseal

INDEX = json.loads((CASES / "index.json").read_text())


def test_the_index_names_every_case():
    assert {path.name.split(".")[0] for path in CASES.glob("*.jsonl")} == set(INDEX)


@pytest.mark.parametrize("name", INDEX)
def test_case(name):
    case = INDEX[name]
    printed = loopseal(
        "check", f"{name}.jsonl", "--json", *case["flags"], cwd=CASES, status=case["exit"]
    ).lines
    expected = from_lines((CASES / f"{name}.expected.jsonl").read_text())
    assert list(map(fixed_fields, printed)) == expected
    for output in printed:
        if output["output"] == "advisory":
            assert output["recommendation"]
        if output["output"] == "rejection":
            assert output["message"]
            assert output["file"] == f"{name}.jsonl"
