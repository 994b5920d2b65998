"""Running programs other than loopseal."""

import subprocess

import pytest

from harness.paths import REPOSITORY
from harness.program import environment


def run(*command, env=None, cwd=REPOSITORY, input=""):
    """The standard output of a command that must succeed. A make that runs the tests is hidden from it."""
    variables = {
        name: value
        for name, value in environment(env).items()
        if name not in ("MAKEFLAGS", "MAKELEVEL", "BUILD", "SANITIZE", "LDFLAGS", "LDLIBS")
    }
    words = [str(word) for word in command]
    done = subprocess.run(words, input=input, capture_output=True, text=True, env=variables, cwd=cwd)
    if done.returncode:
        raise AssertionError(f"{' '.join(words)} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def fetched(tool):
    """The folder in which deploy/fetch.sh keeps a tool. Skips the test if this machine cannot build it."""
    folder = run("sh", "-c", 'deploy/fetch.sh "$0" || test $? = 3', tool).strip()
    return folder or pytest.skip(f"{tool} needs a newer Go, or micromamba to install one")


def psql(url, *args, input=""):
    return run("psql", "--no-psqlrc", "--quiet", "-v", "ON_ERROR_STOP=1", "--dbname", url, *args, input=input)
