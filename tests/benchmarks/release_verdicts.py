"""The share of each verdict on the changed functions of real releases. It has no bar."""

import json
import re
import tempfile
import time
from collections import Counter
from pathlib import Path

from harness import Workspace, arguments, commit_all, share
from release_reviews import files_of, repository, write

DEFAULT = ("flask", "immer", "capacitor")
VERDICTS = ("proved", "differs", "bounded", "unknown")


def measure(case, scratch, misses):
    old, new = (files_of(case[side], case) for side in ("old", "new"))
    space = Workspace(scratch / "library", scratch / "home")
    base = repository(space.repo, old)
    space.index()
    write(space.repo, new)
    commit_all(space.repo, "Release")
    start = time.monotonic()
    found = space.json("verify", "--base", base, "--no-remember")["functions"]
    counts = Counter(each["verdict"] for each in found)
    shares = (f"{x} {counts[x]} ({share(counts[x], len(found)):.0%})" for x in VERDICTS)
    took = f"{time.monotonic() - start:.0f} s"
    print(f"{case['old']} to {case['new']}: {len(found)} in {took}: {', '.join(shares)}")
    reasons = (x["reason"] for x in found if x["verdict"] == "unknown")
    for reason, count in Counter(re.sub(r"`.*?`|\d+", "_", x) for x in reasons).most_common(5):
        print(f"  unknown {count}: {reason}")
    for each in found if misses else ():
        print(f"  {json.dumps(each)}")


def main():
    options = arguments(__doc__, "").parse_args()
    for case in json.loads((options.data / "releases.json").read_text()):
        if case["name"] in (options.names or DEFAULT):
            with tempfile.TemporaryDirectory() as scratch:
                measure(case, Path(scratch), options.misses)


if __name__ == "__main__":
    main()
