"""Writes programs in the IR itself. A bare number takes its neighbour's type, or is an int32."""

from warehouse.verify.ir import code
from warehouse.verify.ir.builder import Builder
from warehouse.verify.ir.code import Const, Function, Program, Var
from warehouse.verify.ir.types import ANY, INT32


class Code(Builder):
    def let(self, op, *args, to=None):
        kind = next((arg.type for arg in args if hasattr(arg, "type")), INT32)
        return super().let(op, *(x if hasattr(x, "type") else Const(x, kind) for x in args), to=to)

    def give(self, *values):
        self.emit(code.Return(tuple(map(typed, values))))

    def call(self, name, *args, to=INT32, statement=code.Outside):
        target = self.variable(to)
        self.emit(statement((target,), name, tuple(map(typed, args))))
        return target

    def recurse(self, *args):
        return self.call("f", *args, statement=code.Call)

    def get(self, owner, name, to=INT32):
        target = self.variable(to)
        self.emit(code.GetField(target, owner, name))
        return target

    def set(self, owner, name, value):
        self.emit(code.SetField(owner, name, typed(value)))

    def add_to(self, total, amount):
        self.assign(total, self.let("add", total, amount))

    def count(self, start, end, body, test="lt"):
        i = self.let("copy", start)
        self.loop(1, lambda: self.let(test, i, end), lambda: body(i), lambda: self.add_to(i, 1))

    def catch(self, body, kinds, handler):
        taking = code.Handler(kinds, self.variable(ANY), self.written(handler))
        self.emit(code.Try(self.written(body), (taking,)))


def typed(value):
    return value if hasattr(value, "type") else Const(value, INT32)


def program(kinds, write, **options):
    c, params = Code(), tuple(Var(f"p{n}", kind) for n, kind in enumerate(kinds))

    def body():
        if (result := write(c, *params)) is not None:
            c.give(result)

    function = Function("f", params, c.written(body))
    return Program(function, {"f": function}, **options)
