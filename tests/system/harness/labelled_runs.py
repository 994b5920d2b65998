"""Scores the loop check on the public agent runs in the folder `loops` of the public data."""

import json
from collections import defaultdict

from harness.program import loopseal


def flagged_runs(folder):
    """By label, each run's number of records and whether it is flagged. Labels by a model are left out."""
    printed = loopseal("check", *sorted(folder.glob("*.jsonl.gz")), "--loops", "--json", status=1).lines
    flagged = {output["session_id"] for output in printed if output.get("check") == "agent_loop"}
    runs = defaultdict(list)
    for session, run in json.loads((folder / "labels.json").read_text()).items():
        if run["by"] != "model":
            runs[run["label"]].append((run["records"], session in flagged))
    return runs
