"""What the system tests share. The fixtures are in conftest.py."""

import pytest

pytest.register_assert_rewrite("harness.audit", "harness.program", "harness.views", "harness.worker")
