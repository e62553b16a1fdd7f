"""How much of one real package per language is parsed and resolved.

Definitions are compared with universal-ctags, if it is installed. `--sample N` prints resolved
calls beside their targets, to be read against the source.
"""

import argparse
import json
import random
import re
import shutil
from pathlib import Path

from harness import run, share, unpacked

from warehouse.graph.extraction import extract
from warehouse.graph.languages import language_of
from warehouse.graph.linking.edges import edges_of
from warehouse.graph.linking.linker import Linker
from warehouse.graph.linking.project import Project

PACKAGES = {
    "rust": ("debian", "librust-tokio-dev", "1.24.2-1"),
    "c": ("debian-source", "lua5.4", "5.4.4-3+deb12u1"),
    "cpp": ("debian-source", "leveldb", "1.23-4"),
    "csharp": ("npm", "react-native-windows", "0.57.2"),
    "ruby": ("debian", "ruby-rack", "2.2.22-0+deb12u2"),
    "kotlin": ("npm", "expo-modules-core", "1.12.26"),
    "php": ("debian", "php-twig", "3.5.1-1+deb12u3"),
}
CTAGS_KINDS = {
    *("function", "method", "singletonMethod"),
    *("class", "struct", "interface", "trait", "enum", "object"),
}


def is_kotlin_noise(tag):
    """ctags calls lambdas and their parameters methods, and we fold a companion into its class."""
    if not tag["path"].endswith((".kt", ".kts")):
        return False
    is_declared = re.search(rf"\bfun\b.*\b{re.escape(tag['name'])}\b", tag.get("pattern", ""))
    return tag["name"] == "Companion" or (tag["kind"] == "method" and not is_declared)


class Package:
    def __init__(self, name):
        registry, package, version = PACKAGES[name]
        self.root = unpacked({"registry": registry, "package": package, "version": version})
        family = "c" if name == "cpp" else name
        files = (path for path in sorted(self.root.rglob("*")) if path.is_file())
        paths = [str(path.relative_to(self.root)) for path in files]
        languages = {p: x for p in paths if (x := language_of(p)) and x.family == family}
        self.facts = {path: extract(each, self.text(path)) for path, each in languages.items()}
        packages = {p: x.rules().package_of(p, self.facts[p]) for p, x in languages.items()}
        linker = Linker(Project(set(paths), packages, self.facts.get, self.text))
        self.edges, self.references = [], []
        for path, facts in self.facts.items():
            references = facts.references()
            self.references += [(each.kind, path, each.line, each.name) for each in references]
            self.edges += edges_of(linker, linker.project.file(path), references)
            linker.memo.finish_file(path)

    def text(self, path):
        return Path(self.root, path).read_text(errors="replace")

    def definitions(self):
        return [
            (path, each)
            for path, facts in self.facts.items()
            for each in facts.definitions
            if "hidden" not in each.flags
        ]

    def sites(self, kind):
        """How many there are, how many resolve, and how many lead outside the package."""
        sites = {tuple(place) for each, *place in self.references if each == kind}
        edges = [edge for edge in self.edges if edge[4] == kind]
        resolved = {edge[:3] for edge in edges if edge[8]}
        return len(sites), len(resolved), len({edge[:3] for edge in edges if edge[7]} - resolved)

    def missed_tags(self):
        """The functions and types that ctags finds, and those of them that we do not."""
        options = ("--output-format=json", "--fields=+nK", "--extras=-{anonymous}", "-f", "-")
        lines = run("ctags", *options, *self.facts, cwd=self.root).splitlines()
        tags = [x for x in map(json.loads, lines) if x.get("kind") in CTAGS_KINDS]
        tags = [tag for tag in tags if not is_kotlin_noise(tag)]
        ours = {(p, n) for p, x in self.definitions() for n in range(x.start_line, x.line + 1)}
        return tags, [tag for tag in tags if (tag["path"], tag["line"]) not in ours]

    def print_sample(self, size):
        calls = [edge for edge in self.edges if edge[4] == "call" and edge[8]]
        for path, line, name, owner, _, file, key, *_ in random.Random(0).sample(calls, size):
            target = next(each for each in self.facts[file].definitions if each.key == key)
            code = self.text(path).split("\n")[line - 1].strip()
            print(f"  {Path(path).name}:{line} in {owner[-40:]} [{name}] {code[:90]}")
            print(f"      {'/'.join(Path(file).parts[-2:])} {key[-45:]} | {target.signature[-70:]}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="languages to check (default: all)")
    parser.add_argument("--sample", type=int, default=0, metavar="N")
    parser.add_argument("--misses", action="store_true", help="list what only ctags finds")
    options = parser.parse_args()
    for name in options.names or PACKAGES:
        package = Package(name)
        partly = sum(facts.problem is not None for facts in package.facts.values())
        print(f"{name} ({PACKAGES[name][1]}): {len(package.facts)} files, {partly} partly parsed,")
        print(f"  {len(package.definitions())} definitions")
        for kind in ("import", "call"):
            total, resolved, outside = package.sites(kind)
            print(f"  {kind}s: {resolved} of {total} resolved, {outside} outside the package")
        if shutil.which("ctags"):
            tags, missed = package.missed_tags()
            print(f"  {1 - share(len(missed), len(tags)):.1%} of ctags' {len(tags)} definitions")
            for tag in missed if options.misses else ():
                print(f"    missed {tag['path']}:{tag['line']} {tag['name']}")
        package.print_sample(options.sample)


if __name__ == "__main__":
    main()
