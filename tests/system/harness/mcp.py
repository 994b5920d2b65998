"""A `loopseal mcp` process, spoken to line by line."""

import json
import subprocess
import tempfile

from harness.paths import BINARY
from harness.program import assert_no_sanitizer_report, environment


def step(content="a step", **arguments):
    return {"type": "analysis", "task_id": "t1", "agent_id": "a1", "content": content, **arguments}


class McpServer:
    def __init__(self, *args, env=None, **options):
        self.errors = tempfile.TemporaryFile()  # noqa: SIM115  Closed in __exit__.
        self.process = subprocess.Popen(
            [BINARY, *map(str, args)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.errors,
            env=environment(env),
            **options,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()
        assert_no_sanitizer_report(self.log)
        self.errors.close()

    @property
    def log(self):
        self.errors.seek(0)
        return self.errors.read().decode()

    def write(self, line):
        self.process.stdin.write((line if isinstance(line, bytes) else json.dumps(line).encode()) + b"\n")
        self.process.stdin.flush()

    def ask(self, line):
        self.write(line)
        answer = self.process.stdout.readline()
        assert answer, self.log
        return json.loads(answer)

    def request(self, method, **params):
        return self.ask(
            {"jsonrpc": "2.0", "id": 7, "method": method, **({"params": params} if params else {})}
        )

    def envelope(self, tool, arguments):
        result = self.request("tools/call", name=tool, arguments=arguments)["result"]
        assert json.loads(result["content"][0]["text"]) == result["structuredContent"]
        assert result["isError"] == (not result["structuredContent"]["ok"])
        return result["structuredContent"]

    def call(self, tool, **arguments):
        envelope = self.envelope(tool, arguments)
        assert envelope["ok"], envelope
        return envelope["data"]

    def failure(self, tool, **arguments):
        return self.envelope(tool, arguments)["error"]

    def record(self, content="a step", **arguments):
        return self.call("thought_record", **step(content, **arguments))
