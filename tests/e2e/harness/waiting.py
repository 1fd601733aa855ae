"""Waiting for a state, with a deadline that only a fault reaches."""

import time
from typing import Callable, Optional, TypeVar

DEADLINE_SECONDS = 120.0

T = TypeVar("T")


def wait_until(
    probe: Callable[[], Optional[T]], what: str = "the condition", timeout: float = DEADLINE_SECONDS
) -> T:
    """Calls `probe` until it gives a true value, and returns that value."""
    deadline = time.monotonic() + timeout
    pause = 0.002
    while True:
        value = probe()
        if value:
            return value
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
