"""The files in deploy/ use only metrics, flags and variables that the program has."""

import re

import yaml

from harness.events import circular_session
from harness.paths import REPOSITORY
from harness.program import flags_of

DEPLOY = REPOSITORY / "deploy"


def test_the_alerts_and_the_dashboard_use_metrics_that_a_worker_serves(audit):
    audit.produce(circular_session("s"))
    worker = audit.start_worker(listen=True)
    worker.wait_until(lambda: "loopseal_lag_messages{" in worker.get("/metrics")[1], "a lag")
    served = worker.get("/metrics")[1]
    for file in "alerts.yaml", "dashboard.json":
        used = set(re.findall(r"loopseal_\w+", (DEPLOY / "monitoring" / file).read_text()))
        assert used and used <= set(re.findall(r"^\w+", served, re.MULTILINE))


def test_the_containers_are_given_flags_that_their_commands_take():
    services = yaml.safe_load((DEPLOY / "compose" / "compose.yaml").read_text())["services"]
    commands = [service["command"] for service in services.values() if service.get("image") == "loopseal"]
    for file in "worker.yaml", "web.yaml":
        deployment = next(yaml.safe_load_all((DEPLOY / "kubernetes" / file).read_text()))
        commands += [container["args"] for container in deployment["spec"]["template"]["spec"]["containers"]]
    assert {command for command, *_ in commands} == {"migrate", "run", "serve"}
    for command, *flags in commands:
        assert {flag.split("=")[0] for flag in flags} <= flags_of(command)


def test_every_variable_is_a_setting_of_the_worker():
    settings = {f"LOOPSEAL_{flag[2:].upper().replace('-', '_')}" for flag in flags_of("run")}
    for folder in "compose", "kafka", "kubernetes", "systemd":
        text = "".join(file.read_text() for file in (DEPLOY / folder).iterdir() if file.is_file())
        used = set(re.findall(r"LOOPSEAL_[A-Z_]+", text))
        assert used and used <= settings, folder
