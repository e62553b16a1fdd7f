"""Drops the steps whose results nothing reads, which are most tags and copies."""

from collections import defaultdict
from dataclasses import replace

from warehouse.verify.ir import code
from warehouse.verify.ir.code import Body, Statement, Value, Var
from warehouse.verify.ir.walking import read_by, statements_in

_WITHOUT_EFFECT = (code.Let, code.Pure, code.GetField)


def pruned(body: Body) -> Body:
    sources: dict[str, list[Value]] = defaultdict(list)
    waiting: list[Value] = []
    for each in statements_in(body):
        (sources[each.target.name] if isinstance(each, _WITHOUT_EFFECT) else waiting).extend(
            read_by(each)
        )
    needed: set[str] = set()
    while waiting:
        value = waiting.pop()
        if isinstance(value, Var) and value.name not in needed:
            needed.add(value.name)
            waiting += sources[value.name]
    return _kept(body, needed)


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
