"""Reviews real release-to-release diffs, and has a compiler confirm each broken caller.

A release has few broken callers of its own, so there are three kinds of diff:
  release    the new release against the old
  kept       the same, with a third of the changed files left as they were
  dependant  the release, with an older package that imports it indexed as a second repository
"""

import json
import random
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from compilers import COMPILERS
from harness import Workspace, arguments, commit_all, conclude, git, share, unpacked

LEAST_DIFFS = 10
KINDS = ("release", "kept", "dependant")
RULE = "broken-caller"


def files_of(pin, case):
    """`pin` is registry:package:version:root."""
    registry, package, version, root = [*pin.split(":"), ""][:4]
    top = unpacked({"registry": registry, "package": package, "version": version, "root": root})
    paths = (x for x in top.rglob("*") if x.is_file() and "-info/" not in str(x))
    files = {str(x.relative_to(top)): x.read_bytes() for x in paths}
    if registry == "wheel":
        files["pyproject.toml"] = f'[project]\nname = "{package}"\n'.encode()
    if module := case.get("module"):  # A major version has its own path, which is not the point.
        versioned = re.compile(re.escape(module.encode()) + rb"[./]v\d")
        files = {path: versioned.sub(module.encode(), text) for path, text in files.items()}
        files["go.mod"] = f"module {module}\n".encode()
    return files


def write(folder, files):
    for each in folder.glob("*"):
        if each.name != ".git":
            shutil.rmtree(each) if each.is_dir() else each.unlink()
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)


def repository(folder, files):
    write(folder, files)
    git(folder, "init", "--quiet", "--initial-branch=main")
    return commit_all(folder, "Import")


def with_some_kept(old, new, seed):
    changed = sorted(x for x in old.keys() & new.keys() if old[x] != new[x])
    return new | {x: old[x] for x in random.Random(seed).sample(changed, len(changed) // 3)}


def lines_of_use(folder, path, line):
    """A compiler may point at any line of a call."""
    lines, depth = (folder / path).read_text(errors="replace").split("\n"), 0
    for number in range(line, min(line + 40, len(lines)) + 1):
        yield path, number
        depth += lines[number - 1].count("(") - lines[number - 1].count(")")
        if depth <= 0:
            return


def score(label, review, source, folder, before, after, untouched, misses):
    """Recall counts what the compiler newly objects to, in the files that did not change."""
    broken = [x for x in review["findings"] if x["rule"] == RULE]
    uses = [(x, y) for x in broken for y in x["evidence"] if y["source"] == source]
    known = {x[:3] for x in before if x.path in untouched}
    fresh = [x for x in after if x[:3] not in known]
    objected, covered, wrong = {x[:2] for x in fresh}, set(), 0
    for finding, use in uses:
        lines = set(lines_of_use(folder, use["path"], use["start_line"]))
        covered |= lines
        if not lines & objected:
            wrong += 1
            print(
                f"  UNCONFIRMED {use['path']}:{use['start_line']} {use['says']}: {finding['title']}"
            )
    wanted = {x[:2]: x.message for x in fresh if x.is_about_binding and x.path in untouched}
    for path, line in sorted(wanted.keys() - covered) if misses else ():
        print(f"  missed {path}:{line} {wanted[path, line]}")
    found = len(wanted.keys() & covered)
    others = Counter(x["rule"] for x in review["findings"] if x["rule"] != RULE)
    recall = f"recall {found}/{len(wanted)}"
    print(f"{label}: {len(uses)} uses, {wrong} unconfirmed, {recall}, {dict(others)}")
    for failure in review["failures"]:
        print(f"  FAILED {failure}")
    failed = len(review["failures"])
    return Counter(
        diffs=1, uses=len(uses), wrong=wrong, found=found, wanted=len(wanted), failed=failed
    )


def measure(case, scratch, kinds, misses):
    if ("dependant" not in kinds) if "dependant" in case else kinds == ["dependant"]:
        return
    old, new = (files_of(case[side], case) for side in ("old", "new"))
    library, user, name = scratch / "library", scratch / "user", case["name"]
    space = Workspace(library, scratch / "home")

    def complaints(folder=library):
        return list(COMPILERS[case["language"]](folder, library if folder == user else None))

    def review(files):
        write(library, files)
        commit_all(library, "Release")
        return space.json("review", "--base", base, "--head", "HEAD")

    base = repository(library, old)
    if "dependant" in case:
        repository(user, dependant := files_of(case["dependant"], case))
        space.text("add", "repo", user)
        space.index()
        before, result = complaints(user), review(new)
        judged = "user", user, before, complaints(user), dependant, misses
        yield "dependant", score(f"{name} dependant", result, *judged)
        return
    space.index()
    for kind, files in (("release", new), ("kept", with_some_kept(old, new, name))):
        if kind in kinds:
            result, untouched = review(files), {x for x in files if files[x] == old.get(x)}
            before = after = []
            if kind == "kept" or any(each["rule"] == RULE for each in result["findings"]):
                after = complaints()
                write(library, old)
                before = complaints()
                write(library, files)
            judged = "library", library, before, after, untouched, misses
            yield kind, score(f"{name} {kind}", result, *judged)


def main():
    parser = arguments(__doc__, "")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    options = parser.parse_args()
    totals = {kind: Counter() for kind in KINDS}
    for case in json.loads((options.data / "releases.json").read_text()):
        if not options.names or {case["name"], case["language"], case["set"]} & {*options.names}:
            with tempfile.TemporaryDirectory() as scratch:
                for kind, counts in measure(case, Path(scratch), options.kinds, options.misses):
                    totals[kind] += counts
    for kind, x in totals.items():
        recall = f"{x['found']}/{x['wanted']} = {share(x['found'], x['wanted']):.0%}"
        uses = f"{x['uses']} uses, {x['wrong']} unconfirmed"
        print(f"{kind}: {x['diffs']} diffs, {uses}, recall {recall}")
    total = sum(totals.values(), Counter())
    is_enough = bool(options.names) or totals["release"]["diffs"] >= LEAST_DIFFS
    figures = f"{total['wrong']} of {total['uses']} reported uses are unconfirmed"
    conclude(figures, is_enough and not total["wrong"] and not total["failed"])


if __name__ == "__main__":
    main()
