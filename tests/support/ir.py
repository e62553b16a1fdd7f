"""Writes small IR programs by hand."""

from warehouse.verify.ir.builder import Builder
from warehouse.verify.ir.code import Function, Outside, Program, Return, Var


def program(write, functions=(), may_alias=True, **params):
    """`write` gets a Builder and the parameters, and gives what is returned, if anything."""
    builder, variables = Builder(), [Var(name, kind) for name, kind in params.items()]

    def body():
        if (result := write(builder, *variables)) is not None:
            builder.emit(Return((result,)))

    entry = Function("f", tuple(variables), builder.written(body))
    return Program(entry, {each.name: each for each in functions}, inputs_may_alias=may_alias)


def outside(builder, name, *args, to=None, is_unmodelled=False):
    targets = (builder.variable(to),) if to else ()
    builder.emit(Outside(targets, name, args, is_unmodelled))
    return targets[0] if to else None
