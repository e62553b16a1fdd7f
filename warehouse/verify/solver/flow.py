"""What can be told of a program without running it: its calls, and its live variables."""

from collections import defaultdict
from collections.abc import Mapping

from warehouse.verify.ir import code
from warehouse.verify.ir.code import Body, Function, Program, Statement, Var
from warehouse.verify.ir.walking import assigned_by, read_by, statements_in

Live = frozenset[Var]


def called_from(program: Program, body: Body) -> dict[str, Function]:
    """Directly or not."""
    found: dict[str, Function] = {}
    pending = [body]
    while pending:
        for statement in statements_in(pending.pop()):
            if isinstance(statement, code.Call) and statement.function not in found:
                found[statement.function] = program.functions[statement.function]
                pending.append(found[statement.function].body)
    return found


def recursive_functions(program: Program) -> list[str]:
    callees = called_from(program, program.entry.body)
    return [name for name, each in callees.items() if name in called_from(program, each.body)]


class Liveness:
    """The variables that may yet be read where paths meet: after a branch, or atop a loop."""

    def __init__(self) -> None:
        self._live: dict[int, Live] = defaultdict(frozenset)

    def add(self, function: Function) -> None:
        self._before(function.body, frozenset(), {}, frozenset())

    def at(self, statement: code.If | code.Block | code.Loop) -> Live:
        return self._live[id(statement)]

    def _before(self, body: Body, live: Live, labels: Mapping[str, Live], always: Live) -> Live:
        """`always` is what a handler or a cleanup may need, wherever the body is left."""
        for statement in reversed(body):
            live = always | self._through(statement, live, labels, always)
            live |= {value for value in read_by(statement) if isinstance(value, Var)}
        return live

    def _through(
        self, step: Statement, live: Live, labels: Mapping[str, Live], always: Live
    ) -> Live:
        match step:
            case code.If():
                self._live[id(step)] |= live | always
                then = self._before(step.then, live, labels, always)
                return then | self._before(step.otherwise, live, labels, always)
            case code.Block():
                self._live[id(step)] |= live | always
                return self._before(step.body, live, {**labels, step.label: live}, always)
            case code.Loop():
                # A second round can need nothing that the first did not.
                top = self._before(step.body, self._live[id(step)], labels, always)
                if not top <= self._live[id(step)]:
                    self._live[id(step)] |= top
                    self._before(step.body, top, labels, always)
                return top
            case code.Try():
                after = always.union(live, *labels.values())
                after |= self._before(step.cleanup, after, labels, after)
                for handler in step.handlers:
                    after |= self._before(handler.body, after, labels, after) - {handler.caught}
                return after | self._before(step.body, after, labels, after)
            case code.Leave():
                return labels[step.label]
            case code.Return() | code.Raise() | code.Rethrow():
                return frozenset()
        return live.difference(assigned_by(step))
