"""Where things are."""

import os
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[3]
CASES = REPOSITORY / "tests" / "cases"
BINARY = Path(os.environ.get("LOOPSEAL_TEST_BINARY", REPOSITORY / "build" / "loopseal")).resolve()
PUBLIC_DATA = Path(os.environ.get("LOOPSEAL_TEST_DATA", REPOSITORY.parent / "shared" / "data"))


def public_data(name):
    """The path of public data that is not in the repository. Skips the test if it is absent."""
    path = PUBLIC_DATA / name
    if not path.exists():
        pytest.skip(f"public data is absent: {path}")
    return path
