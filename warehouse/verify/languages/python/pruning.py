"""Drops the steps whose results nothing reads, which are most tags and copies."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from warehouse.verify.ir import code
from warehouse.verify.ir.code import Body, Statement, Value, Var

_WITHOUT_EFFECT = (code.Let, code.Pure, code.GetField)


def statements_in(body: Body) -> Iterator[Statement]:
    for each in body:
        yield each
        match each:
            case code.If():
                yield from statements_in(each.then + each.otherwise)
            case code.Block() | code.Loop():
                yield from statements_in(each.body)
            case code.Try():
                for inner in (each.body, *(x.body for x in each.handlers), each.cleanup):
                    yield from statements_in(inner)


def pruned(body: Body) -> Body:
    sources: dict[str, list[Value | None]] = defaultdict(list)
    waiting: list[Value | None] = []
    for each in statements_in(body):
        (sources[each.target.name] if isinstance(each, _WITHOUT_EFFECT) else waiting).extend(
            _operands(each)
        )
    needed: set[str] = set()
    while waiting:
        value = waiting.pop()
        if isinstance(value, Var) and value.name not in needed:
            needed.add(value.name)
            waiting += sources[value.name]
    return _kept(body, needed)


def _operands(statement: Statement) -> tuple[Value | None, ...]:
    match statement:
        case code.Let() | code.Pure() | code.Outside() | code.Call() | code.Raise():
            return statement.args
        case code.Store():
            return statement.array, statement.index, statement.value
        case code.Resize():
            return statement.array, statement.length
        case code.GetField():
            return (statement.owner,)
        case code.SetField():
            return statement.owner, statement.value
        case code.If():
            return (statement.condition,)
        case code.Return():
            return statement.values
    return ()


def _kept(body: Body, needed: set[str]) -> Body:
    kept: list[Statement] = []
    for each in body:
        match each:
            case code.If():
                then, otherwise = _kept(each.then, needed), _kept(each.otherwise, needed)
                kept += [code.If(each.condition, then, otherwise)] if then or otherwise else []
            case code.Block() | code.Loop():
                kept.append(replace(each, body=_kept(each.body, needed)))
            case code.Try():
                inner, cleanup = _kept(each.body, needed), _kept(each.cleanup, needed)
                handlers = tuple(replace(x, body=_kept(x.body, needed)) for x in each.handlers)
                kept += [code.Try(inner, handlers, cleanup)] if handlers or cleanup else inner
            case _ if not isinstance(each, _WITHOUT_EFFECT) or each.target.name in needed:
                kept.append(each)
    return tuple(kept)
