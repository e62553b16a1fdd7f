"""From a name in a question to the symbols, file or folder that it means."""

import posixpath
import re
from typing import NamedTuple

from warehouse.answers.answer import Answer
from warehouse.answers.exact.kind import Name
from warehouse.answers.exact.reply import MOST_LISTED, Reply, code, series
from warehouse.graph.queries.edges import Node
from warehouse.graph.queries.graph import Graph, Symbol
from warehouse.graph.queries.lookup import UnknownSymbolError, find_symbols, is_ambiguous
from warehouse.store.snapshot import literals
from warehouse.text.wording import counted
from warehouse.triage.references import parse_reference

DATA_KINDS = ("variable", "constant", "field", "property")


class Unsettled(Exception):
    """A name means no one thing. With no `answer` to say so, the question is passed on."""

    def __init__(self, answer: Answer | None = None) -> None:
        self.answer = answer


class Subject(NamedTuple):
    repo: str
    path: str  # A folder's ends in "/", and a whole repository's is "".
    symbols: list[Symbol]  # Several for overloads; none for a file or folder.

    @property
    def is_folder(self) -> bool:
        return not self.path or self.path.endswith("/")

    @property
    def id(self) -> str:
        return self.symbols[0].id if self.symbols else f"{self.repo}:{self.path}"

    @property
    def title(self) -> str:
        return code(self.symbols[0].qualified_name if self.symbols else self.path or self.repo)

    @property
    def files(self) -> str:
        """A condition on the columns `repo` and `path`."""
        path = literals([self.path])
        inside = f"starts_with(path, {path})" if self.is_folder else f"path = {path}"
        return f"repo = {literals([self.repo])} and {inside}"

    def cite(self, reply: Reply) -> str:
        if self.symbols:
            return reply.cite_symbol(self.symbols[0])
        return "" if self.is_folder else reply.cite(self.repo, self.path, 1)


def subject_of(graph: Graph, name: Name, *, folders: bool = False) -> Subject:
    found = subjects_of(graph, name, folders=folders)
    if len(found) > 1:
        raise Unsettled(_which(graph, name, found))
    return found[0]


def subjects_of(graph: Graph, name: Name, *, folders: bool = False) -> list[Subject]:
    """At least one. Those in tests count only if there is no other."""
    found = _recalled(graph, name.text) if name.is_recalled else _named(graph, name, folders)
    found = [each for each in found if folders or not each.is_folder]
    if name.within:
        found = [each for each in found if _is_within(each, name.within)]
    if _is_only_echoed_by_tests(graph, name, found):
        raise Unsettled
    if len(found) > 1:
        found = [each for each in found if each[:2] not in graph.test_files] or found
    if name.choice is not None:
        found = found[name.choice : name.choice + 1]
    if not found:
        raise Unsettled(_unknown(graph, name))
    return found


def _is_only_echoed_by_tests(graph: Graph, name: Name, found: list[Subject]) -> bool:
    """A test may define a setting that other files use as a string, which search will find."""
    if name.is_recalled or name.within or name.choice is not None or not name.text.isidentifier():
        return False
    if not found or not all(each.symbols and each[:2] in graph.test_files for each in found):
        return False
    word = literals([rf"(^|\W){name.text}(\W|$)"])
    return bool(
        graph.snapshot.rows(
            f"select 1 from stored_files where role <> 'test' and regexp_matches(text, {word})"
            " limit 1"
        )
    )


def nodes_of(graph: Graph, subject: Subject, *, members: bool = False) -> set[Node]:
    nodes = {each.node for each in subject.symbols} or {Node(subject.repo, subject.path, "")}
    if members or not subject.symbols:
        prefixes = tuple(f"{node.key}." if node.key else "" for node in nodes)
        inside = graph.symbols_in(subject.repo, subject.path)
        if not inside and not subject.symbols:
            raise Unsettled  # It is not code.
        nodes |= {each.node for each in inside if each.key.startswith(prefixes)}
    return nodes


def _recalled(graph: Graph, subject: str) -> list[Subject]:
    repo, path, key = Node.of(subject)
    if not path and ":" not in subject:
        return _paths(graph, subject) if subject else []
    if repo not in graph.repos:
        failing = _failing_code(graph, subject)
        return _recalled(graph, failing) if failing else []
    symbols = _symbols(graph, subject) if key else []
    files = [each for each in _paths(graph, path or repo) if each[:2] == (repo, path)]
    return [each for each in symbols if each.path == path][:1] or files


def _failing_code(graph: Graph, subject: str) -> str | None:
    """If the subject is an issue, the id of the symbol where it fails."""
    from warehouse.triage.stored import issues_named, places_of

    reference = parse_reference(subject)
    issues = issues_named(graph.snapshot, reference) if reference else []
    places = next(iter(places_of(graph.snapshot, issues).values()), None)
    return f"{places[0].repo}:{places[0].path}#{places[0].key}" if places else None


def _named(graph: Graph, name: Name, folders: bool) -> list[Subject]:
    text = re.sub(r"\(.*\)$", "", name.text).removeprefix("@") or name.text
    is_path = "/" in text or "." in text
    if (is_path or (folders and not name.is_code)) and (paths := _paths(graph, text)):
        return paths
    found = _symbols(graph, text)
    if not name.is_code and not any(_is_prominent(graph, each) for each in found):
        found = []  # An English word is often the name of some field, by chance.
    return found or ([] if is_path else _paths(graph, text))


def _is_prominent(graph: Graph, subject: Subject) -> bool:
    symbol = subject.symbols[0]
    is_member_data = symbol.kind in DATA_KINDS and symbol.kind != "property" and symbol.parent
    return not is_member_data and subject[:2] not in graph.test_files


def _symbols(graph: Graph, text: str) -> list[Subject]:
    try:
        symbols = find_symbols(graph, text)
    except UnknownSymbolError:
        return []
    groups: list[list[Symbol]] = []
    for symbol in symbols:
        if groups and not is_ambiguous([groups[-1][0], symbol]):
            groups[-1].append(symbol)
        else:
            groups.append([symbol])
    return [Subject(group[0].repo, group[0].path, group) for group in groups]


def _paths(graph: Graph, text: str) -> list[Subject]:
    """Files and folders, by the end of their path, with or without a suffix, or as a module."""
    repo, _, rest = text.partition(":")
    repos, text = ([repo], rest) if repo in graph.repos and rest else (graph.repos, text)
    if text in repos:
        return [Subject(text, "", [])]
    text = text.removeprefix("./").strip("/")
    spellings = dict.fromkeys([text, text.replace(".", "/")])
    mentions = " or ".join(f"contains(path, {literals([each])})" for each in spellings)
    rows = graph.snapshot.rows(
        f"select source, path from stored_files where source in ({literals(repos)})"
        f" and ({mentions}) order by all"
    )
    for spelling in filter(None, spellings):
        for start, end in (("", "/|$"), (".*/", "/|$"), ("(.*/)?", r"\.\w+$")):
            pattern = re.compile(f"{start}{re.escape(spelling)}({end})")
            matches = ((repo, pattern.match(path)) for repo, path in rows)
            if found := dict.fromkeys((repo, match[0]) for repo, match in matches if match):
                return [Subject(repo, path, []) for repo, path in found]
    return []


def _is_within(subject: Subject, outer: str) -> bool:
    name = subject.symbols[0].qualified_name if subject.symbols else ""
    whole = re.sub(r"[/:.]+", ".", f".{subject.repo}.{subject.path}.{name}.")
    return re.sub(r"[/:.]+", ".", f".{outer}.") in whole


def _which(graph: Graph, name: Name, found: list[Subject]) -> Answer:
    reply = Reply(graph)
    reply.say(f"{code(name.text)} could mean {counted(len(found), 'thing')}. Which one?")
    reply.items([_candidate(graph, reply, each) for each in found[:MOST_LISTED]], len(found))
    reply.say("Ask again with one of these names.")
    return reply.finish(None)


def _candidate(graph: Graph, reply: Reply, subject: Subject) -> str:
    """Under a name that means only it, and can be pasted into a question or a command."""
    if not subject.symbols:
        return describe(reply, subject)
    symbol = subject.symbols[0]
    whole = f"{symbol.path}:{symbol.qualified_name}"
    spellings = (f"{posixpath.basename(symbol.path)}:{symbol.qualified_name}", whole)
    unique = (x for x in spellings if [each.id for each in _symbols(graph, x)] == [subject.id])
    name = next(unique, f"{symbol.repo}:{whole}")
    place = reply.place(symbol.repo, symbol.path, symbol.line)
    return f"{code(name)}, {symbol.kind} at {place}{subject.cite(reply)}"


def describe(reply: Reply, subject: Subject) -> str:
    if not subject.symbols:
        return f"{reply.place(subject.repo, subject.path)}{subject.cite(reply)}"
    symbol = subject.symbols[0]
    place = reply.place(symbol.repo, symbol.path, symbol.line)
    return f"{subject.title}, {symbol.kind} at {place}{subject.cite(reply)}"


def _unknown(graph: Graph, name: Name) -> Answer | None:
    if name.is_recalled and Node.of(name.text).repo in graph.repos:
        return None
    if name.is_recalled:
        text = "I can't tell what that refers to. Name the function, class or file."
        return Answer(False, text, [], [], "records")
    if not name.is_code or name.within or name.choice is not None or " " in name.text:
        return None
    last = re.findall(r"\w+", name.text.lower())[-1:] or [""]
    if "/" in name.text:
        last = [name.text.lower().strip("/")]
    word = literals(last)
    # It may be a setting, a column or a library's name, which search will find.
    if graph.snapshot.rows(
        f"select 1 from stored_files where contains(lower(text), {word}) limit 1"
    ):
        return None
    similar = graph.snapshot.rows(
        f"""select name, jaro_winkler_similarity(lower(name), {word}) as likeness
            from (select distinct name from stored_symbols) where likeness > 0.88
            order by likeness desc, name limit 3"""
    )
    hint = f" Did you mean {series([code(each) for each, _ in similar], 'or')}?" if similar else ""
    text = f"I found nothing named {code(name.text)} in {series(graph.repos, 'or')}.{hint}"
    return Answer(False, text, [], [*graph.notes], "records")
