"""Score test selection in JavaScript, TypeScript and Go, on seeded faults and from the graph alone.

The truth is a run of the whole suite for each fault, kept in $BENCH_CACHE. A fault that does not
compile, hangs the runner or fails no test is passed over.
"""

import json
from itertools import islice
from statistics import fmean

from harness import CACHE, Json, Workspace, arguments, conclude, datasets, git, workspace
from mutations import Edit, faults, harmless_edits
from suites import RUNNERS

HARMLESS_EDITS = 4


def prepare(space: Workspace, corpus: Json) -> None:
    """Leave out what a package was built into, and add what its packager left out."""
    if kept := corpus.get("kept"):
        git(space.repo, "rm", "-r", "--quiet", ".", *(f":!{path}" for path in kept))
    for path, text in corpus.get("added", {}).items():
        (space.repo / path).write_text(text)
    git(space.repo, "add", "--all")
    git(space.repo, "commit", "--quiet", "--amend", "--no-edit")


def truth(space: Workspace, corpus: Json, seed: int, count: int, kind: str | None) -> Json:
    """The suite's tests, and for each edit those that fail and those that the peer picks."""
    name = "-".join(filter(None, [corpus["name"], corpus["source"]["version"], str(seed), kind]))
    file = CACHE / f"faults-{name}.json"
    known = json.loads(file.read_text()) if file.exists() else {"tried": 0, "changes": []}
    if len(known["changes"]) >= HARMLESS_EDITS + count:
        return known
    runner = RUNNERS[corpus["runner"]](space.repo, corpus)
    tests = known["tests"] = sorted(test for test, ok in runner.results().items() if ok)
    paths = git(space.repo, "ls-files", *corpus["mutated"]).splitlines()
    edits = harmless_edits(space.repo, paths, seed)[:HARMLESS_EDITS]
    edits += (edit for edit in faults(space.repo, paths, seed) if kind in (None, edit.kind))
    for position, edit in islice(enumerate(edits), known["tried"], None):
        is_harmless = position < HARMLESS_EDITS
        edit.apply(space.repo)
        results = runner.results()
        failing = [test for test in tests if results and not results.get(test)]
        assert not (is_harmless and failing), f"{edit} fails {failing}"
        if failing or is_harmless:
            peer = runner.related(edit.path, tests)
            known["changes"].append({"edit": edit, "failing": failing, "peer": peer})
        git(space.repo, "checkout", "--quiet", ".")
        known["tried"] = position + 1
        file.write_text(json.dumps(known))
        if len(known["changes"]) >= HARMLESS_EDITS + count:
            break
    return known


def selected(space: Workspace, edit: Edit, tests: list[str]) -> list[str]:
    edit.apply(space.repo)
    reply = space.json("select", "--base", "main")
    git(space.repo, "checkout", "--quiet", ".")
    ids = {test["id"].rstrip("/") for test in reply["tests"]}
    prefixes = tuple(each + joint for each in ids for joint in ("/", "::"))
    return [test for test in tests if reply["all"] or test in ids or test.startswith(prefixes)]


def missed(change: Json, selector: str) -> list[str]:
    return sorted(set(change["failing"]) - set(change[selector]))


def describe(changes: list[Json], selector: str, tests: list[str]) -> str:
    faulty = [each for each in changes if each["failing"]]
    harmless = [each for each in changes if not each["failing"]]
    shares = [fmean(len(x[selector]) / len(tests) for x in some) for some in (faulty, harmless)]
    unsafe = sum(bool(missed(each, selector)) for each in faulty)
    return "misses failures in {} of {} faults, runs {:.1%}, if harmless {:.1%}".format(
        unsafe, len(faulty), *shares
    )


def main() -> None:
    parser = arguments(__doc__, "faults")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--faults", type=int, default=20, help="how many per corpus")
    parser.add_argument("--kind", help='seed only this kind, such as "module value"')
    parser.add_argument("--truth-only", action="store_true", help="run the suites, score nothing")
    options = parser.parse_args()
    misses = 0
    for corpus in datasets(options):
        with workspace(corpus["source"]) as space:
            prepare(space, corpus)
            known = truth(space, corpus, options.seed, options.faults, options.kind)
            if options.truth_only:
                continue
            tests, changes = known["tests"], known["changes"][: HARMLESS_EDITS + options.faults]
            space.index()
            for change in changes:
                edit = Edit(*change["edit"])
                change["lorehouse"] = selected(space, edit, tests)
                misses += len(left_out := missed(change, "lorehouse"))
                if options.misses and left_out:
                    print(f"  {edit.path}:{edit.line} ({edit.kind}) leaves out {left_out[:5]}")
        print(f"{corpus['name']}: {len(tests)} tests")
        print(f"  {'lorehouse':15} {describe(changes, 'lorehouse', tests)}")
        print(f"  {RUNNERS[corpus['runner']].peer:15} {describe(changes, 'peer', tests)}")
    if not options.truth_only:
        conclude(f"{misses} failing tests left out", misses == 0)


if __name__ == "__main__":
    main()
