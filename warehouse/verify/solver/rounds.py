"""Any one round of a loop, begun from a state of which nothing is known yet."""

from dataclasses import dataclass, field

from warehouse.verify.ir import code
from warehouse.verify.ir.code import Const, Function, Value, Var
from warehouse.verify.ir.walking import assigned_by, statements_in
from warehouse.verify.solver.layout import Layout, Part, Version
from warehouse.verify.solver.states import Path, Slot, State
from warehouse.verify.solver.steps import Steps
from warehouse.verify.solver.terms import FALSE, Term
from warehouse.verify.solver.values import Typed


@dataclass(slots=True)
class Round:
    loop: code.Loop
    path: Path  # To the loop.
    first: dict[Slot, Term]  # What the loop changes, on entering it,
    top: dict[Slot, Term]  # at the top of this round,
    next: dict[Slot, Term]  # and at the top of the next.
    limits: list[Typed]  # What it reads and does not change.
    repeats: Term = FALSE
    inner: list["Round"] = field(default_factory=list)


def begin_round(
    steps: Steps, layout: Layout, function: Function, loop: code.Loop, state: State
) -> Round:
    """Makes `state` forget all that the loop can change."""
    live, changed = steps.version.liveness.at(loop), _changed(steps.version, layout, function, loop)
    state.variables = {name: term for name, term in state.variables.items() if name in live}
    steady: list[Value] = [
        *(name for name in state.variables if name not in changed),
        *_compared(loop),
    ]
    limits = [steps.read(state, value) for value in steady]
    slots = [slot for slot in changed if not isinstance(slot, Var) or slot in live]
    first = {slot: steps.held(state, slot) for slot in (*slots, "world")}
    for slot in slots:
        term = steps.values.theory.fresh(first[slot].sort())
        if isinstance(slot, Var):
            state.variables[slot] = steps.values.admit(term, slot.type)
        elif isinstance(slot, Part):
            state.heap[slot] = term
        else:
            state.world = term
    top = {slot: steps.held(state, slot) for slot in first}
    return Round(loop, state.path, first, top, top, limits)


def _changed(version: Version, layout: Layout, function: Function, loop: code.Loop) -> list[Slot]:
    changed: list[Slot] = [x for step in statements_in(loop.body) for x in assigned_by(step)]
    for owner, step in version.reached_from(function, loop.body):
        changed += version.written(owner, step)
        if version.is_outside(step):
            changed += ["world", *(part for part in layout.written if part.holds != "count")]
    return list(dict.fromkeys(changed))


def _compared(loop: code.Loop) -> list[Const]:
    lets = (step for step in statements_in(loop.body) if isinstance(step, code.Let))
    operands = (arg for step in lets if step.op in ("lt", "le", "eq") for arg in step.args)
    return [each for each in operands if isinstance(each, Const)]
