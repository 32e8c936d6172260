"""Tests wait for what they need to happen, never for a length of time."""

import time


def eventually(condition, seconds=120):
    """Returns the first true result of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"It did not happen within {seconds} s."
        time.sleep(0.02)
    return result
