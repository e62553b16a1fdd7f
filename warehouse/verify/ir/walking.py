"""The statements of a body, and the values that each one reads and sets."""

from collections.abc import Iterator

from warehouse.verify.ir import code
from warehouse.verify.ir.code import Body, Statement, Value, Var


def statements_in(body: Body) -> Iterator[Statement]:
    for each in body:
        yield each
        match each:
            case code.If():
                yield from statements_in(each.then + each.otherwise)
            case code.Block() | code.Loop():
                yield from statements_in(each.body)
            case code.Try():
                for part in (each.body, *(x.body for x in each.handlers), each.cleanup):
                    yield from statements_in(part)


def assigned_by(statement: Statement) -> tuple[Var, ...]:
    match statement:
        case code.Let() | code.Pure() | code.GetField():
            return (statement.target,)
        case code.Call() | code.Outside():
            return statement.targets
        case code.Try():
            return tuple(handler.caught for handler in statement.handlers)
    return ()


def read_by(statement: Statement) -> tuple[Value, ...]:
    match statement:
        case code.Let() | code.Pure() | code.Call() | code.Outside() | code.Raise():
            return statement.args
        case code.Store():
            return (statement.array, statement.index, statement.value)
        case code.Resize():
            return (statement.array, statement.length)
        case code.GetField():
            return (statement.owner,) if statement.owner else ()
        case code.SetField():
            return (statement.owner, statement.value) if statement.owner else (statement.value,)
        case code.If():
            return (statement.condition,)
        case code.Return():
            return statement.values
        case code.Rethrow():
            return (statement.caught,)
    return ()
