"""How the harness waits, and how it gives up."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
PATIENCE = 120  # Seconds. Far beyond any recovery, so that a busy machine fails nothing.


class Failure(Exception):
    """The cluster broke a promise, or the run cannot go on."""


def until(what: str, look: Callable[[], T | None], pause: float = 0.05) -> T:
    """Returns the first true value that `look` gives."""
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        if time.monotonic() > deadline:
            raise Failure(f"waited {PATIENCE} s in vain until {what}")
        time.sleep(pause)
    return found
