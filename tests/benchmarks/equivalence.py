"""Score `verify` on the Java or C pairs of EqBench, read from a checkout outside the project.

The pairs and their labels are those of shrBadihi/EqBench. A verdict that contradicts its label is
listed with its input, to be replayed with a compiler: some labels ignore NaN and rounding.
"""

import argparse
import json
import re
import tempfile
from collections import Counter
from pathlib import Path

from harness import Workspace

LABELS = {"Eq": "proved", "Neq": "differs"}


def function_of(pair: Path, language: str) -> str | None:
    """A program named `P.client` is compared at `client`, though its callee is what changed."""
    description = pair / f"{language[0].upper()}-Desc.json"
    if not description.exists():
        return None
    # Some descriptions are not valid JSON.
    said = dict(re.findall(r'"(\w+) name":\s*"([^"]*)"', description.read_text(errors="replace")))
    return said["program"].partition(".")[2] or said.get("function") or said.get("method")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("names", nargs="*", help="only pairs whose folders start so")
    parser.add_argument("--language", choices=("java", "c"), default="java")
    parser.add_argument("--seconds", default="10", help="the limit for each pair")
    options = parser.parse_args()
    root, tally = options.checkout / "benchmarks", Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        space = Workspace(Path(scratch), Path(scratch, "home"))
        for pair in sorted(root.glob("*/*/*/")):
            name, label = pair.relative_to(root).as_posix(), LABELS[pair.name]
            if not name.startswith((*options.names,) or ""):
                continue
            if not (function := function_of(pair, options.language)):
                tally["left out: no description"] += 1
                continue
            files = [f"{side}.{options.language}" for side in ("old", "new")]
            for file in files:  # The folder and the package line both give the label away.
                code = next(pair.glob(file.replace(".", "*."))).read_bytes()
                (space.repo / file).write_bytes(re.sub(rb"package [\w.]+;", b"", code))
            words = (*files, "--function", function, "--seconds", options.seconds)
            try:
                [result] = space.json("verify", *words)["functions"]
            except (SystemExit, ValueError) as failure:
                result = {"verdict": "error", "reason": " ".join(str(failure).split())}
            verdict = result["verdict"]
            is_disputed = verdict in LABELS.values() and verdict != label
            tally[f"{pair.name} {verdict}"] += 1
            if verdict != label:
                detail = json.dumps(result["difference"]) if result.get("difference") else ""
                mark = "disputed, " * is_disputed
                print(
                    f"  {name} ({function}): {mark}{verdict}: {detail or result['reason']}",
                    flush=True,
                )
    agreed = sum(tally[f"{folder} {verdict}"] for folder, verdict in LABELS.items())
    print(f"{agreed} decided as labelled: {dict(sorted(tally.items()))}")


if __name__ == "__main__":
    main()
