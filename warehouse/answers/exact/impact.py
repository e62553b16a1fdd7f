"""What breaks if X changes, and which tests cover it."""

from collections import defaultdict

from warehouse.answers.answer import Answer
from warehouse.answers.exact.dependents import Dependent, dependents
from warehouse.answers.exact.kind import Asked, Kind
from warehouse.answers.exact.reply import MOST_DOUBTFUL, MOST_LISTED, Reply, code, series
from warehouse.answers.exact.subjects import subject_of
from warehouse.graph.queries.edges import Node
from warehouse.graph.queries.graph import Graph
from warehouse.text.wording import counted

_CHANGE = (
    "(change|changes|changed|changing|modify|modified|modifying|edit|edited|editing|touch|touched"
    "|touching|remove|removed|removing|delete|deleted|deleting|rename|renamed|renaming|refactor"
    "|refactored|refactoring|rewrite|rewrote|rewriting|alter|altered|altering|update|updated"
    "|updating|drop|dropped|dropping|move|moved|moving|tweak|tweaking|replace|replacing|rid|mess)"
)
_BREAKS = (
    "(break|breaks|broken|breaking|broke|affect|affects|affected|impact|impacts|impacted|fail"
    "|fails|wrong|risk|risks|risky|safe|safely|dangerous|consequences|fallout|effect|effects"
    "|radius|ripple|blow|blows|suffer|suffers|implications|stop|stops|careful|worry|watch|bad|harmless)"
)
_TESTS = "(test|tests|spec|specs|testcase|testcases|coverage)"


def _impact(graph: Graph, asked: Asked) -> Answer | None:
    subject, reply = subject_of(graph, asked.names[0]), Reply(graph)
    starts, found, is_cut_short = dependents(graph, subject)
    title = subject.title + subject.cite(reply)
    affected = [each for each in found if each.node[:2] not in graph.test_files]
    sure, unsure = _by_certainty(affected)
    if sure:
        files = counted(len({each.node[:2] for each in sure}), "file")
        total = f"{counted(len(sure), 'definition')} in {files}"
        reply.say(f"Changing {title} affects at least {total}, tests apart. Nearest first:")
        reply.items(_lines(graph, reply, sure[:MOST_LISTED]), len(sure))
    else:
        reply.say(f"Nothing outside tests is known to depend on {title}.")
    if unsure:
        reply.say(f"It may affect {len(unsure):,} more, by calls that are not certain:")
        reply.items(_lines(graph, reply, unsure[:MOST_DOUBTFUL]), len(unsure))
    reply.say(_requests(graph, reply, starts | {each.node for each in sure}))
    reply.say(_open_errors(graph, reply, starts))
    tests, _ = _by_certainty(_tests_among(graph, found))
    if tests:
        nearest = graph.symbols([tests[0].node])[tests[0].node]
        cited = code(nearest.qualified_name) + reply.cite_symbol(nearest)
        reply.say(f"At least {counted(len(tests), 'test')} would run it, such as {cited}.")
    elif not is_cut_short:
        reply.say("No test is known to reach it.")
    bound = "This is a lower bound: the graph does not see reflection or code that is not indexed."
    reply.say(_stopped("impact") if is_cut_short else bound)
    return reply.finish(subject.id)


def _tests(graph: Graph, asked: Asked) -> Answer | None:
    subject, reply = subject_of(graph, asked.names[0]), Reply(graph)
    _, found, is_cut_short = dependents(graph, subject)
    title = subject.title + subject.cite(reply)
    sure, unsure = _by_certainty(_tests_among(graph, found))
    if sure:
        reply.say(f"{title} is reached by at least {counted(len(sure), 'test')}:")
        _list_tests(graph, reply, sure, MOST_LISTED)
    else:
        reply.say(f"I found no {'nearby ' * is_cut_short}test that certainly reaches {title}.")
    if unsure:
        more = counted(len(unsure), "more test" if sure else "test")
        reply.say(f"{more} may reach it, by calls that are not certain:")
        _list_tests(graph, reply, unsure, MOST_DOUBTFUL)
    basis = "This follows calls in the code; it is not measured coverage."
    reply.say(basis, _stopped("tests-for") * is_cut_short)
    return reply.finish(subject.id)


def _stopped(command: str) -> str:
    return f"I stopped at the nearest, so that is a lower bound: `lorehouse {command}` goes on."


def _by_certainty(found: list[Dependent]) -> tuple[list[Dependent], list[Dependent]]:
    return [x for x in found if x.is_certain], [x for x in found if not x.is_certain]


def _tests_among(graph: Graph, found: list[Dependent]) -> list[Dependent]:
    tests = graph.tests_among(each.node for each in found)
    return [each for each in found if each.node in tests]


def _requests(graph: Graph, reply: Reply, affected: set[Node]) -> str:
    served = [row for row in graph.served_routes if not affected.isdisjoint(row[4])]
    served = [row for row in served if row[1:3] not in graph.test_files]
    cited = [code(name) + reply.cite(repo, path, line) for name, repo, path, line, _ in served[:3]]
    more = [f"{len(served) - len(cited):,} more"] * (len(served) > len(cited))
    return f"Requests reach it through {series(cited + more)}." if served else ""


def _open_errors(graph: Graph, reply: Reply, changed: set[Node]) -> str:
    from warehouse.graph.queries.open_errors import open_errors

    found, total = open_errors(graph, changed, MOST_DOUBTFUL)
    cited = [code(x.short_id) + reply.cite(x.source or "", f"issue/{x.short_id}", 1) for x in found]
    more = [f"{total - len(cited):,} more"] * (total > len(cited))
    return f"It is in the stack of {counted(total, 'open error')}: {series(cited + more)}." * bool(
        total
    )


def _through(dependent: Dependent) -> str:
    target = dependent.step.target
    name = target.key.partition("~")[0] or target.path
    return f" (through {code(name)})" if dependent.distance > 1 else ""


def _lines(graph: Graph, reply: Reply, found: list[Dependent]) -> list[str]:
    symbols, lines = graph.symbols(each.node for each in found), []
    for each in found:
        name, at = symbols[each.node].qualified_name, (*each.node[:2], each.step.line)
        top = "an import at" if each.step.kind == "import" else "the top level of"
        who = f"{code(name)} at" if each.node.key else top
        lines.append(f"{who} {reply.place(*at)}{_through(each)}{reply.cite(*at, name=name)}")
    return lines


def _list_tests(graph: Graph, reply: Reply, tests: list[Dependent], most: int) -> None:
    symbols, by_file = graph.symbols(each.node for each in tests[:most]), defaultdict(list)
    for each in tests[:most]:
        test = symbols[each.node]
        name = code(test.qualified_name) + _through(each) + reply.cite_symbol(test)
        by_file[test.repo, test.path].append(name)
    lines = [f"{reply.place(*file)}: {', '.join(names)}" for file, names in by_file.items()]
    reply.items(lines, len(lines) + len(tests[most:]))


TESTS = Kind(
    _tests,
    f"(?<!cani ){_TESTS} … (?<!are )(?<!is )X",
    f"(?<!cani )X … {_TESTS}",
    "(how (is|are) )?X … (tested|covered|untested|exercised)",
    "(covers|cover|covering|exercises|testing) X",
    f"{_TESTS} … (should|cani) … X",
    f"{_TESTS} … when … X",
    f"should (i|we) (run|rerun) … {_CHANGE} … X",
    words=f"{_CHANGE} {_BREAKS} unit integration cases case suite hit hits reach reaches call calls"
    " use uses using exercise exercising verify verifies checks run runs after before catch bug"
    " bugs regression related relevant exist exists written apply associated notice touches"
    " against",
)
IMPACT = Kind(
    _impact,
    f"(how )?{_BREAKS} … (when … )?{_CHANGE} … X",
    f"{_CHANGE} … X … {_BREAKS}",
    f"{_BREAKS} … X … {_CHANGE}",
    f"X … {_CHANGE} … {_BREAKS}",
    f"(happen|happens) … (if|when) (i|we) {_CHANGE} … X",
    f"(happen|happens) … (if|when) X (is |gets |was |were )?{_CHANGE}",
    f"(cani|what if (i|we)) (safely )?(get )?{_CHANGE} … X",
    f"if (i|we) {_CHANGE} … X",
    f"should … {_BREAKS} … (when … )?{_CHANGE} … X",
    f"how (much|far|badly|big) … {_BREAKS} … X",
    f"is it (to|if (i|we)) {_CHANGE} X",  # "OK" is filler.
    "(impact|radius|dependents|dependants|downstream) … X",
    "X (s )?(blast )?(impact|radius|dependents|dependants)",
    "(depends|depend|depending|dependent|relies|rely|relying) (on|upon) X",
    "(affected|impacted) by X",
    "(does|would|will) X (affect|impact|break)",
    f"{_BREAKS} … (without X|X (goes|went) away)",
    words="analysis signature behaviour behavior return value make making before after working"
    " transitively side watch",
)
