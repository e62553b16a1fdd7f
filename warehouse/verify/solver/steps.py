"""Runs the statements that go straight on to the next."""

from dataclasses import dataclass, field
from typing import NamedTuple

import z3

from warehouse.verify.ir import code
from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.ir.code import Const, Function, Value, Var
from warehouse.verify.ir.types import Array
from warehouse.verify.solver import terms
from warehouse.verify.solver.layout import Part, Version
from warehouse.verify.solver.memory import Memory
from warehouse.verify.solver.states import Slot, State
from warehouse.verify.solver.terms import FALSE, NULL, Term
from warehouse.verify.solver.values import Result, Typed, Values

Step = code.Let | code.Pure | code.Store | code.Resize | code.GetField | code.SetField


class Stop(NamedTuple):
    when: Term
    why: str


@dataclass(slots=True)
class Steps:
    version: Version
    values: Values
    memory: Memory
    gaps: list[Stop] = field(default_factory=list)  # Where we do not know what happens.

    def read(self, state: State, value: Value) -> Typed:
        if isinstance(value, Const):
            return Typed(self.values.constant(value.value, value.type), value.type)
        if value not in state.variables:
            self.require(state, FALSE, "a variable that is read before it is set")
            return Typed(self.values.theory.fresh(self.values.sort(value.type)), value.type)
        return Typed(state.variables[value], value.type)

    def held(self, state: State, slot: Slot) -> Term:
        if isinstance(slot, Part):
            return self.memory.part(state, slot)
        if not isinstance(slot, Var):
            return state.world
        if slot in state.variables:
            return state.variables[slot]
        return self.values.unknown("unset", slot.type, [])

    def require(self, state: State, condition: Term, otherwise: str) -> None:
        fails = terms.both(state.path.whole, terms.negation(state.path.decide(condition)))
        if not fails.eq(FALSE):
            self.gaps.append(Stop(fails, otherwise))

    def run(self, function: Function, step: Step, state: State) -> None:
        parts = self.version.parts(function, step)
        match step:
            case code.Pure(target, name, args):
                operands = [self.read(state, arg) for arg in args]
                state.variables[target] = self.values.pure(name, operands, target.type)
            case code.Let(target, "eq", args) if self.version.are_apart(function, *args):
                are_null = (terms.same(self.read(state, arg).term, NULL) for arg in args)
                state.variables[target] = terms.all_of(are_null)
            case code.Let(target, op, args) if not parts:
                operands = [self.read(state, arg) for arg in args]
                result = self.values.operate(op, operands, target.type)
                state.variables[target] = self._checked(state, result, f"`{op}`")
            case code.Let(target, "new_record" | "new_array"):
                state.variables[target] = self._make(step, parts, state)
            case code.Let(target):
                state.variables[target] = self._look_in(step, parts, state)
            case code.GetField(target, owner):
                holder = self._owner(state, owner)
                state.variables[target] = self.memory.read(state, parts[0], holder)
            case code.SetField(owner, _, value):
                holder = self._owner(state, owner)
                self.memory.write(state, parts[0], holder, self.read(state, value).term)
            case code.Store(array, index, value):
                holder = self._owner(state, array)
                position = self._index(state, parts[1], holder, index)
                elements = terms.select(self.memory.part(state, parts[0]), holder)
                elements = terms.store(elements, position, self._element(state, array, value))
                self.memory.write(state, parts[0], holder, elements)
            case code.Resize(array, length):
                holder = self._owner(state, array)
                self.memory.write(state, parts[1], holder, self._size(state, length))

    def _make(self, step: code.Let, parts: tuple[Part, ...], state: State) -> Term:
        made = self.memory.allocate(state, parts[-1])
        if step.op == "new_record":
            self.memory.write(state, parts[0], made, terms.TRUE)
            return made
        size, fill = (
            self._size(state, step.args[0]),
            self._element(state, step.target, step.args[1]),
        )
        self.memory.write(state, parts[0], made, z3.K(size.sort(), fill))
        self.memory.write(state, parts[1], made, size)
        return made

    def _look_in(self, step: code.Let, parts: tuple[Part, ...], state: State) -> Term:
        (elements, length), array = parts, self._owner(state, step.args[0])
        if step.op == "length":
            return self.values.length_as(self.memory.length(state, length, array), step.target.type)
        _check_element(step.args[0], step.target)
        return self.memory.read(
            state, elements, array, self._index(state, length, array, step.args[1])
        )

    def _element(self, state: State, array: Value, value: Value) -> Term:
        _check_element(array, value)
        return self.read(state, value).term

    def _owner(self, state: State, owner: Value | None) -> Term:
        if owner is None:
            return NULL
        term = self.read(state, owner).term
        self.require(state, terms.negation(terms.same(term, NULL)), "a reference that may be null")
        return term

    def _index(self, state: State, length: Part, array: Term, index: Value) -> Term:
        size = self.memory.length(state, length, array)
        return self._checked(
            state, self.values.index_within(self.read(state, index), size), "an index"
        )

    def _size(self, state: State, size: Value) -> Term:
        return self._checked(state, self.values.position(self.read(state, size)), "a length")

    def _checked(self, state: State, result: Result, what: str) -> Term:
        self.require(state, result.domain, f"{what} that may be out of range")
        return result.term


def _check_element(array: Value, element: Value) -> None:
    if array.type != Array(element.type):
        raise UnsupportedError("an array of more than one type")
