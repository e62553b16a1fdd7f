"""Work for `map_isolated`. Its workers import what they run, which a test module cannot be."""

import os
import signal


def misbehave(item):
    while item == "spin":
        pass
    if item == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if item == "raise":
        raise ValueError("a bug")
    return f"did {item}"
