"""Extracts and links a few files in memory, for tests of what resolves to what."""

from textwrap import dedent

from warehouse.graph.extraction import extract
from warehouse.graph.languages import language_of
from warehouse.graph.linking.edges import edges_of, overrides_in
from warehouse.graph.linking.linker import Linker
from warehouse.graph.linking.project import Project


class Linked:
    """Targets are written "path#key"."""

    def __init__(self, files):
        self.texts = {path: dedent(text).lstrip("\n") for path, text in files.items()}
        languages = {path: language_of(path) for path in files if language_of(path)}
        self.facts = {path: extract(each, self.texts[path]) for path, each in languages.items()}
        packages = {
            path: package
            for path, language in languages.items()
            if (package := language.rules().package_of(path, self.facts[path]))
        }
        self.linker = Linker(Project(self.texts, packages, self.facts.get, self.texts.get))
        self.edges, self.overrides = [], set()
        for path, facts in self.facts.items():
            assert facts.problem is None, f"{path}: {facts.problem}"
            file = self.linker.project.file(path)
            self.edges += edges_of(self.linker, file, facts.references())
            for _, *row, _ in overrides_in(self.linker, file):
                self.overrides.add(("{}#{}".format(*row[:2]), "{}#{}".format(*row[2:])))
            self.linker.memo.finish_file(path)

    def targets(self, name, kind="call", on=""):
        """What references to `name` resolve to, on lines that contain `on`."""
        return {f"{e[5]}#{e[6]}" for e in self._named(name, on) if e[4] == kind and e[8]}

    def external(self, name, on=""):
        return {edge[7] for edge in self._named(name, on) if edge[7]}

    def is_open(self, name, on=""):
        """Whether every definition called `name` is a possible target."""
        return any(edge[9] for edge in self._named(name, on))

    def _named(self, name, on):
        return [
            edge
            for edge in self.edges
            if edge[2] == name and on in self.texts[edge[0]].split("\n")[edge[1] - 1]
        ]
