"""The command line: help, variables, and one line for each mistake."""

import re

import pytest

from harness.program import loopseal
from harness.worker import free_port

COMMANDS = re.findall(r"^  ([a-z]+) {2,}", loopseal("--help").stdout, re.MULTILINE)


def only_line(result):
    (line,) = result.stderr.splitlines()
    assert result.stdout == ""
    return line


def test_version():
    assert re.match(r"loopseal \d+\.\d+\.\d+ ", loopseal("--version").stdout)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_that_names_each_flag_once(command):
    text = loopseal(command, "--help").stdout
    assert text.startswith(f"Usage: loopseal {command} ")
    flags = [
        flag for pair in re.findall(r"^ {2,6}(?:(-\w), )?(--[\w-]+)", text, re.M) for flag in pair if flag
    ]
    assert len(flags) == len(set(flags))
    assert loopseal("help", command).stdout == text


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["frobnicate"], "'loopseal --help' lists them"),
        (["run", "--exit-at-ned"], "did you mean --exit-at-end?"),
        (["run", "--exit-at"], "did you mean --exit-at-end?"),
        (["run", "-Z"], "'loopseal run --help'"),
        (["run", "--cache-mb"], "--cache-mb needs a value"),
        (["run", "--cache-mb", "lots"], "give a whole number from 1"),
        (["run", "--exit-at-end=yes"], "takes no value"),
        (["run", "--transaction-timeout", "5"], "with a unit"),
        (["run", "--log-format", "xml"], "give text or json"),
        (["run", "stray"], "takes no arguments"),
        (["run", "-t", "a b"], "cannot name a topic"),
        (["run", "-t", "seals"], "would read its own outputs"),
        (["run", "-G", "x" * 64], "1 to 63 bytes"),
        (["run", "-X", "nonsense"], "expected KEY=VALUE"),
        (["run", "-X", "no.such=1"], "No such configuration property"),
        (["run", "-X", "isolation.level=read_uncommitted"], "relies on isolation.level=read_committed"),
        (["run", "-X", "enable.auto.commit=true"], "relies on enable.auto.commit=false"),
        (["run", "-X", "auto.offset.reset=latest"], "relies on auto.offset.reset=error"),
        (["run", "-X", "group.id=other"], "relies on group.id"),
        (["run", "-F", "absent.conf"], "cannot open absent.conf"),
        (["root"], "root needs SESSION"),
    ],
)
def test_a_wrong_flag_gets_one_line_that_says_what_to_change(audit, words, advice):
    servers = ["-b", audit.brokers, "-d", audit.database] if words[0] == "run" else []
    assert advice in only_line(loopseal(words[0], *servers, *words[1:], status=2))


def test_a_wrong_broker_gets_one_line_and_leaves_no_audit_behind(audit):
    line = only_line(audit.cli("run", "-b", f"127.0.0.1:{free_port()}", status=2))
    assert "check -b" in line
    assert "refused" in line
    assert audit.value("SELECT to_regnamespace(%s)", [audit.name]) is None


@pytest.mark.parametrize(
    ("database", "advice"),
    [
        ("postgresql://u:hunter2@127.0.0.1:{port}/x", "check -d"),
        ("postgresql://u:hunter2@[127.0.0.1/x", "not a connection string"),
        ("password=hunter2 hunter2", "not a connection string"),
    ],
)
def test_a_wrong_connection_string_gets_one_line_without_its_password(audit, database, advice):
    line = only_line(audit.cli("run", "-d", database.format(port=free_port()), status=2))
    assert advice in line
    assert "hunter2" not in line


def test_a_variable_stands_for_its_flag_and_the_flag_wins(audit):
    env = {"LOOPSEAL_DATABASE": audit.database, "LOOPSEAL_AUDIT": audit.name, "LOOPSEAL_JSON": "true"}
    assert loopseal("migrate", env=env).lines[0]["audit"] == audit.name
    assert loopseal("migrate", f"-G{audit.name}_2", env=env).lines[0]["audit"] == f"{audit.name}_2"
    assert "true or false" in only_line(loopseal("migrate", env=env | {"LOOPSEAL_JSON": "maybe"}, status=2))
