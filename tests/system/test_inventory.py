"""`inventory`."""

import hashlib
import json
import os

import pytest

from harness.events import record, rule

MARKERS = "# Personal details.\r\nbirthday\r\n[0-9]{3}-[0-9]{4}\r\nmüller\r\n"
EXCLUSIONS = "# version: 7\nswitchboard is 555\nnever[- ]matches\n"


def in_agent(session, id, content, **fields):
    return record(session, id, content=content, **({"layer": "agent"} | fields))


@pytest.fixture(scope="module")
def audit(make_module_audit):
    audit = make_module_audit()
    audit.produce(
        [
            rule("s", "tone", layer="agent"),
            in_agent(
                "s", "private", "Her BIRTHDAY; ring 555-0101", claim="known", refs=["rule:tone", "other"]
            ),
            in_agent("s", "public", "The switchboard is 555-0100", claim="listed"),
            in_agent("s", "again", "Nothing personal", claim="listed"),
            in_agent(
                "s", "citer", "Nothing personal", refs=["private", "private", "claim:known", "claim:listed"]
            ),
            in_agent("s", "other", "A birthday, where it belongs", layer="user", refs=["private"]),
            in_agent("s", "musing", "A birthday", type="reflection"),
            in_agent("s", "withheld", None, digest="ab" * 32),
            *(in_agent(f"t{n:02}", "after-nul", "\x00\ud83d Frau MÜLLER") for n in range(40)),
        ]
    )
    audit.run_to_end()
    audit.query(f"CREATE ROLE {audit.name} LOGIN; GRANT USAGE ON SCHEMA {audit.name} TO {audit.name}")
    audit.query(f"GRANT SELECT ON ALL TABLES IN SCHEMA {audit.name} TO {audit.name}")
    audit.query(f"ALTER ROLE {audit.name} SET default_transaction_read_only = on")
    audit.database = audit.postgres.url_with(user=audit.name)
    yield audit
    audit.query(f"DROP OWNED BY {audit.name}; DROP ROLE {audit.name}")


@pytest.fixture
def inventory(audit, tmp_path):
    """Runs the command under a role that can only read, in a folder with the two inputs."""
    (tmp_path / "markers").write_bytes(MARKERS.encode())
    (tmp_path / "exclusions").write_text(EXCLUSIONS)

    def run(*flags, **options):
        inputs = ["--markers", "markers", "--exclude", "exclusions", "--skip-types", "reflection"]
        return audit.cli("inventory", "--layer", "agent", *inputs, *flags, cwd=tmp_path, **options)

    return run


def test_two_runs_give_the_same_bytes_whatever_the_locale(inventory, tmp_path):
    summary = inventory("-o", "first", "--json", env={"LC_ALL": "C"}).lines
    assert "42 candidates" in inventory("-o", "second", env={"LC_ALL": "C.UTF-8"}).stdout
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    manifest = json.loads((tmp_path / "first").read_text())
    assert summary == [manifest["summary"]]
    assert summary == [
        {"candidates": 42, "excluded": 1, "reviewable": 41, "scanned": 44, "without_content": 1}
    ]
    assert len(manifest["candidates"]) == 42


def test_a_candidate_has_its_reasons_and_the_edges_that_a_move_would_make_cross(inventory):
    private, public, *_ = json.loads(inventory("-o", "-").stdout)["candidates"]
    assert (private["id"], private["decision"]) == ("private", "review")
    assert [(r["line"], r["pattern"]) for r in private["reasons"]] == [
        (2, "birthday"),
        (3, "[0-9]{3}-[0-9]{4}"),
    ]
    edges = [(edge["from"], edge["to"]) for edge in private["edges"]]
    assert edges == [("citer", "claim:known"), ("citer", "private"), ("private", "rule:tone")]
    assert public["edges"] == []  # Another record keeps its claim in the layer.


def test_an_excluded_candidate_stays_listed_and_the_pattern_stays_private(inventory):
    text = inventory("-o", "-").stdout
    manifest = json.loads(text)
    (excluded,) = (c for c in manifest["candidates"] if c["decision"] == "exclude")
    assert excluded["id"] == "public"
    assert excluded["reasons"][-1] == {"kind": "exclusion", "line": 2}
    sha256 = hashlib.sha256(EXCLUSIONS.encode()).hexdigest()
    assert manifest["policy"] == {"version": "7", "source": "exclusions", "count": 2, "sha256": sha256}
    assert "switchboard" not in text


@pytest.mark.parametrize("name", ["markers", "exclusions"])
@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_an_output_that_is_an_input_is_refused(inventory, tmp_path, name, link):
    before = (tmp_path / name).read_bytes()
    if link:
        link(tmp_path / name, tmp_path / "alias")
    assert "is the input of" in inventory("-o", "alias" if link else f"./{name}", status=2).stderr
    assert (tmp_path / name).read_bytes() == before


def test_the_output_is_replaced_whole_and_keeps_its_mode(inventory, tmp_path):
    output = tmp_path / "manifest"
    output.write_text("old")
    output.chmod(0o640)
    with output.open() as reader:
        inventory("-o", "manifest")
        assert reader.read() == "old"
    assert json.loads(output.read_text())["layer"] == "agent"
    assert output.stat().st_mode & 0o777 == 0o640


def test_a_run_that_fails_leaves_the_old_output_and_no_draft(audit, inventory, tmp_path):
    (tmp_path / "manifest").write_text("old")
    audit.query(f"REVOKE SELECT ON entry FROM {audit.name}")
    try:
        assert "permission denied" in inventory("-o", "manifest", status=2).stderr
    finally:
        audit.query(f"GRANT SELECT ON entry TO {audit.name}")
    assert (tmp_path / "manifest").read_text() == "old"
    assert sorted(os.listdir(tmp_path)) == ["exclusions", "manifest", "markers"]


@pytest.mark.parametrize(
    ("markers", "cause"),
    [
        (b"fine\n(open\n", "line 2 is not an extended regular expression"),
        (b"# Only this.\n", "has no patterns"),
        (b'["birthday"]\n', "looks like JSON"),
        ("birthday".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_file_of_markers_is_refused(inventory, tmp_path, markers, cause):
    (tmp_path / "markers").write_bytes(markers)
    assert cause in inventory("-o", "manifest", status=2).stderr
    assert not (tmp_path / "manifest").exists()


def test_only_a_regular_file_is_replaced(inventory, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "not a regular file" in inventory("-o", "pipe", status=2).stderr
