"""What a language must say about its tests, and what holds if it says no more."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from warehouse.graph.languages import language_of
from warehouse.graph.queries.edges import Edge
from warehouse.selection.code import Code, Defined
from warehouse.selection.leads import FileChange, Lead, Loads, Runs, Tests, Used

RanAtLoad = Callable[[Defined], bool]  # Whether a function was called outside any test.


class Kept(NamedTuple):
    """Lines of a function whose result can outlive the test that first runs them."""

    first: int
    last: int
    stored_at: int | None = None  # None if a later call does not enter the function at all.
    in_instance: bool = False  # Then a test that stores a result has an instance of its own.


class Rules:
    def is_test_file(self, code: Code, path: str) -> bool:
        raise NotImplementedError

    def tests_in(self, code: Code, definition: Defined) -> Iterable[str]:
        """The ids to run if `definition`, in any file of the language, is affected."""
        raise NotImplementedError

    def is_configuration(self, path: str) -> bool:
        """Asked about each changed file of this language, or of none that has rules."""
        return False

    def compare(self, code: Code, change: FileChange) -> Iterator[Lead]:
        """By default, whole definitions are compared, and a new one stands for its parent."""
        from warehouse.graph.fingerprints import changed_symbols

        path, language = change.path, language_of(change.path)
        assert language
        known = code.definitions(path)
        for key, what in changed_symbols(language, change.old, change.new):
            if change.new is not None and self.is_test_file(code, path):
                yield Tests(path, "changed")
            while key and key not in known:
                key = key.rpartition(".")[0]
            if not key or what == "removed":
                yield Loads(path, "changed")
            if key:
                yield Runs(path, known[key].start_line, known[key].end_line, "changed", key)
                yield Used(path, key, "changed")

    def still_exists(self, test: str, new_text: str) -> bool:
        """Whether a test of the base is still in its changed file."""
        return True

    def data_users(self, code: Code, path: str) -> Iterator[Lead]:
        """Asked about every changed file that is not code."""
        return iter(())

    def tests_in_data(self, code: Code, change: FileChange) -> Iterator[Lead]:
        """Asked about the same files. It only adds to what their users select."""
        return iter(())

    def follows(self, code: Code, used: Defined, edge: Edge) -> bool:
        """By default, an annotation matters only where a framework may read it."""
        if edge.kind != "type":
            return True
        user = code.definitions(edge.origin.path).get(edge.origin.key)
        return user is not None and (not user.is_function or user.start_line < user.line)

    def unwritten_users(self, code: Code, used: Defined, has_edges: bool) -> Iterator[Lead]:
        """Asked about each affected definition, so it should cost no query of its own."""
        parent = code.parent(used)
        if parent and parent.is_function:
            yield Runs(used.path, used.start_line, used.end_line, "defines it", parent.key)
        elif parent and not has_edges and not used.is_test:
            yield Used(used.path, parent.key, "has it as a member")

    def hidden_users(self, code: Code, used: Sequence[Defined]) -> Iterator[tuple[Defined, Lead]]:
        """Asked about many definitions at once, each time that the graph's edges run out."""
        return iter(())

    def is_loaded_by(self, code: Code, path: str, importer: str) -> bool:
        """False if the import is erased before the code runs."""
        return True

    def loaders(self, code: Code, path: str) -> Iterator[Lead]:
        """What is affected with the loading of `path`, apart from the files that import it."""
        return iter(())

    def hidden_loaders(self, code: Code, paths: Sequence[str]) -> Iterator[tuple[str, Lead]]:
        """As `loaders`, but asked like `hidden_users`."""
        return iter(())

    def blind_tests(self, code: Code, changed: Collection[str]) -> Iterator[Lead]:
        """What any change of behaviour can affect. `changed` are files of any language."""
        return iter(())

    def statement_at(self, code: Code, function: Defined, line: int) -> tuple[int, int] | None:
        """The lines to look up in coverage. None if `line` runs as the function is defined."""
        return function.start_line, function.end_line

    def kept_results(self, code: Code, function: Defined, ran_at_load: RanAtLoad) -> Iterator[Kept]:
        return iter(())

    def runs_on_inheriting(self, method: Defined) -> bool:
        return False

    def shared_set_up(self, code: Code, tests: Collection[str]) -> Iterator[Defined]:
        """The set-up that these tests may have run on behalf of other tests."""
        return iter(())
