#!/usr/bin/env python3
"""Time a whole `ask` process on Django, beside one that only imports the libraries it rests on."""

import argparse
import sys
from statistics import median

from harness import DJANGO, conclude, run, seconds, workspace

QUESTION = "how are CSRF tokens checked?"
ANSWER = "django/middleware/csrf.py"
IMPORTS = "import duckdb, pyarrow, tantivy"
MOST_RATIO = 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--python", default=sys.executable, help="the one that lorehouse runs on")
    options = parser.parse_args()
    with workspace(DJANGO) as space:
        space.index()
        cited = ANSWER in [source["path"] for source in space.json("ask", QUESTION)["sources"]]
        # Taking turns spreads the machine's other load over both.
        actions = (lambda: space.text("ask", QUESTION), lambda: run(options.python, "-c", IMPORTS))
        rounds = [[seconds(action) for action in actions] for _ in range(options.rounds)]
    asking, importing = map(median, zip(*rounds, strict=True))
    conclude(
        f"ask {asking:.3f} s, imports {importing:.3f} s, ratio {asking / importing:.2f}, "
        f"{'cites' if cited else 'does not cite'} {ANSWER}",
        cited and asking <= MOST_RATIO * importing,
    )


if __name__ == "__main__":
    main()
