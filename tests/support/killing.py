"""Runs `lorehouse sync` and kills it with SIGKILL just after one of its writes.

    python killing.py                    sync to the end, and print each area's number of events
    python killing.py AREA NUMBER DELAY  die DELAY seconds after that event, or at the next one

The delay lets the kill land inside Arrow, SQLite or tantivy, where Python raises no events.
"""

import json
import os
import signal
import sys
import threading
from collections import Counter
from contextlib import suppress

HOME = os.environ["LOREHOUSE_HOME"]
WRITES = {"open", "os.rename", "os.remove", "os.mkdir", "os.utime", "sqlite3.connect"}


def area_of(event, arguments):
    if event == "pickle.find_class" and arguments[0].startswith("warehouse"):
        return "workers"  # A result has come back, so they are running.
    path = str(arguments[0]) if event in WRITES else ""
    if not path.startswith(f"{HOME}/") or (event == "open" and arguments[1] == "r"):
        return None
    return "search" if path.endswith("search.lock") else path[len(HOME) :].split("/")[1]


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def sync(fatal_area=None, number=0, delay=0):
    from lorehouse.cli.app import main

    seen = Counter()

    def watch(event, arguments):
        if area := area_of(event, arguments):
            if seen[fatal_area] > int(number):
                die()
            seen[area] += 1
            if seen[fatal_area] > int(number):
                threading.Timer(float(delay), die).start()

    sys.addaudithook(watch)
    sys.argv[1:] = ["sync"]
    with suppress(SystemExit):
        main()
    if seen[fatal_area] > int(number):
        die()
    print(json.dumps(seen))


if __name__ == "__main__":
    del sys.path[0]  # This folder's modules would hide others of the same name.
    sync(*sys.argv[1:])
