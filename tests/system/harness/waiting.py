"""Waiting for a condition rather than for a time."""

import time

PATIENCE = 90  # Seconds. Only a failing test waits this long.


def wait_until(condition, what="a condition", timeout=PATIENCE):
    """Calls `condition` until it returns something true, and returns that."""
    deadline = time.monotonic() + timeout
    pause = 0.01
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s in vain for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return value
