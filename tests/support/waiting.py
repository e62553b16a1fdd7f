"""Waiting for what another thread or process does."""

import time

from tests.support.cli import HANG_SECONDS


def until(condition):
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
