"""The audits that released versions left under tests/compatibility."""

import json
import re

from harness.paths import REPOSITORY
from harness.tools import run

FOLDER = REPOSITORY / "tests" / "compatibility"
AUDIT = "kept_audit"
REPLAY = "kept_audit_replayed"


def view_rows(audit, like=None):
    """Every row of every view, as sorted JSON text; with `like`, only the views and columns that it has."""
    views = like or [
        row["viewname"]
        for row in audit.query("SELECT viewname FROM pg_views WHERE schemaname = current_schema()")
    ]
    found = {}
    for view in sorted(views):
        rows = [row["json"] for row in audit.query(f"SELECT to_json(whole) AS json FROM {view} whole")]
        if like:
            rows = [{column: row[column] for column in json.loads(like[view][0])} for row in rows]
        found[view] = sorted(json.dumps(row) for row in rows)
    return found


def dump(url, schemas, *flags):
    text = run("pg_dump", "--no-owner", "--no-privileges", "--schema", schemas, *flags, url)
    # Only some versions of psql know \restrict.
    text = re.sub(r"^(\\(un)?restrict .*|--.*)\n", "", text, flags=re.MULTILINE)
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"
