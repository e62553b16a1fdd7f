"""`raise`, `try` and `with`."""

import ast
import builtins
from collections.abc import Iterator
from contextlib import contextmanager

from warehouse.verify.ir import code
from warehouse.verify.ir.builder import FALSE, TRUE, UnsupportedError, Writer
from warehouse.verify.ir.code import Body, Handler
from warehouse.verify.ir.types import ANY
from warehouse.verify.languages.python.frames import Frame, joined
from warehouse.verify.languages.python.items import UNBOUND, Item, error
from warehouse.verify.languages.python.lessons import Flow
from warehouse.verify.languages.python.scopes import dotted

# Their constructors check their arguments, or choose another class by them.
_FUSSY = (UnicodeError, BaseExceptionGroup, SyntaxError, OSError)


def raise_(frame: Frame, node: ast.Raise) -> None:
    caught, name = frame.caught[-1] if frame.caught else (None, None)
    is_named = name and dotted(node.exc or ast.Name("")) == [name] and not node.cause
    if not node.exc or (is_named and len(frame.bindings.get(name or "", [])) == 1):
        if not caught:
            raise UnsupportedError("a bare `raise` outside `except`")
        frame.end_with(code.Rethrow(caught))
        return
    v, made = frame.v, node.exc
    is_call = isinstance(made, ast.Call)
    maker, args = (made.func, made.args) if isinstance(made, ast.Call) else (made, [])
    kind = _builtin_exception(frame, maker)
    is_simple = not (isinstance(made, ast.Call) and made.keywords) and not any(
        isinstance(each, ast.Starred) for each in args
    )
    if kind and is_simple and (not issubclass(kind, _FUSSY) or _takes_a_message(kind, len(args))):
        items = [frame.value(each) for each in args]
        kinds = error(kind).kinds
    else:
        items, kinds, kind = [frame.value(made)], ("the exception",), None
    if node.cause:
        items.append(frame.value(node.cause))
        kinds = (f"{kinds[0]}, from the last of", *kinds)
    is_cause_sure = not node.cause or ast.unparse(node.cause) in ("None", name)
    if not is_cause_sure or (not kind and (frame.version.catching or not is_call)):
        v.outside(f"raise {kinds[0]}", *items)  # Which handler takes it is not known.
    frame.end_with(code.Raise(kinds, tuple(v.box(each) for each in items)))


def assert_(frame: Frame, node: ast.Assert) -> None:
    def fail() -> None:
        args = [frame.v.box(frame.value(node.msg))] if node.msg else []
        frame.end_with(error(AssertionError, *args))

    frame.v.assume("Python runs without -O, so `assert` is checked")
    frame.when(frame.test(node.test), lambda: None, fail)


def try_(frame: Frame, node: ast.Try) -> None:
    def guarded() -> None:
        if node.handlers:
            _with_handlers(frame, node)
        else:
            frame.run(node.body)

    def cleanup() -> None:
        outer, frame.caught = frame.caught, []
        with _counting(frame, "handling"):
            frame.run(node.finalbody)
        frame.caught = outer

    if node.finalbody:
        _with_cleanup(frame, guarded, cleanup)
    else:
        guarded()


def with_(frame: Frame, node: ast.With | ast.AsyncWith, at: int = 0) -> None:
    v, b, item = frame.v, frame.b, node.items[at]
    prefix = "async " if isinstance(node, ast.AsyncWith) else ""
    manager = v.box(frame.value(item.context_expr))
    entered = v.outside(f"{prefix}enter", manager)
    is_calm, caught = b.let("copy", TRUE), b.variable(ANY)

    def inside() -> None:
        if item.optional_vars:
            frame.assign(item.optional_vars, entered)
        if item is node.items[-1]:
            frame.run(node.body)
        else:
            with_(frame, node, at + 1)

    def on_error() -> None:
        b.assign(is_calm, FALSE)
        is_swallowed = v.truth(v.outside(f"{prefix}exit on an error", manager, caught))
        b.emit(code.If(is_swallowed, (), (code.Rethrow(caught),)))

    with frame.watching() as seen, _counting(frame, "catching"):
        body = b.written(inside)
    cleanup = b.written(lambda: b.when(is_calm, lambda: v.outside(f"{prefix}exit", manager)))
    b.emit(code.Try(body, (Handler((), caught, b.written(on_error)),), cleanup))
    frame.flow = seen[0]


def _with_handlers(frame: Frame, node: ast.Try) -> None:
    b = frame.b
    with frame.watching() as seen, _counting(frame, "catching"):
        body = b.written(lambda: frame.run(node.body))
    calm, handlers, flows = frame.flow, [], list[Flow | None]()
    is_calm = b.let("copy", FALSE)
    for clause in node.handlers:
        frame.flow = seen[0]
        handlers.append(_handler(frame, clause))
        flows.append(frame.flow)
    frame.flow = calm
    done: Body = (code.Let(is_calm, "copy", (TRUE,)),)
    b.emit(code.Try(body + done, tuple(handlers)))
    b.when(is_calm, lambda: frame.run(node.orelse))
    frame.flow = joined(frame.flow, *flows)


def _handler(frame: Frame, clause: ast.ExceptHandler) -> Handler:
    kinds, caught, name = _kinds(frame, clause.type), frame.b.variable(ANY), clause.name

    def bind(item: Item) -> None:
        if name not in frame.places:
            raise UnsupportedError("an exception that is bound to a global")
        frame.put(frame.places[name], item)

    def write() -> None:
        if name:
            frame.v.assume("Python's own errors are told apart by class, not by message")
            bind(caught)
            _with_cleanup(frame, lambda: frame.run(clause.body), lambda: bind(UNBOUND))
        else:
            frame.run(clause.body)

    frame.caught.append((caught, name))
    try:
        with _counting(frame, "handling"):
            return Handler(kinds, caught, frame.b.written(write))
    finally:
        frame.caught.pop()


def _with_cleanup(frame: Frame, guarded: Writer, cleanup: Writer) -> None:
    with frame.watching() as seen:
        body = frame.b.written(guarded)
    calm, frame.flow = frame.flow, seen[0]
    frame.b.emit(code.Try(body, (), frame.b.written(cleanup)))
    after = frame.flow
    for way_out in frame.loops[-1] if frame.loops else ():  # `break` and `continue` pass through.
        if way_out.flow is not None:
            way_out.flow = joined(way_out.flow, after)
    frame.flow = None if calm is None else after


def _kinds(frame: Frame, node: ast.expr | None) -> tuple[str, ...]:
    if node is None:
        return ()
    choices = node.elts if isinstance(node, ast.Tuple) else [node]
    known = [kind for each in choices if (kind := _builtin_exception(frame, each))]
    if NameError in known:
        raise UnsupportedError("`except NameError`")  # Globals are taken to be bound.
    if BaseException in known:
        return ()
    kinds = {x.__name__ for x in known if not any(each in known for each in x.__mro__[1:])}
    for each in (x for x in choices if not _builtin_exception(frame, x)):
        name, parts = frame.fixed_name(each), dotted(each) or []
        if not name or isinstance(frame.module.definition(parts[0]), ast.Assign | ast.AnnAssign):
            raise UnsupportedError("`except` with a computed class")
        if not isinstance(frame.module.definition(name), ast.ClassDef):
            frame.v.assume(f"`{'.'.join(parts)}` is no other name for a built-in exception")
        frame.version.relies_on.update(parts)
        kinds.add(f"class {name}")
    if not kinds:
        raise UnsupportedError("`except ()`")
    return tuple(sorted(kinds))


def _builtin_exception(frame: Frame, node: ast.expr) -> type[BaseException] | None:
    found = getattr(builtins, frame.builtin(node) or "", None)
    return found if isinstance(found, type) and issubclass(found, BaseException) else None


def _takes_a_message(kind: type[BaseException], count: int) -> bool:
    return issubclass(kind, OSError | SyntaxError) and count < 2


@contextmanager
def _counting(frame: Frame, counter: str) -> Iterator[None]:
    version = frame.version
    setattr(version, counter, getattr(version, counter) + 1)
    try:
        yield
    finally:
        setattr(version, counter, getattr(version, counter) - 1)
