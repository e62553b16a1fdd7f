"""Calls of functions, methods and constructors that the code declares."""

from functools import partial

from tree_sitter import Node

from warehouse.verify.ir import code
from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.languages.c import places as p
from warehouse.verify.languages.c import syntax, types
from warehouse.verify.languages.c.declarators import Declared
from warehouse.verify.languages.c.effects import require_any_order
from warehouse.verify.languages.c.frames import Routine
from warehouse.verify.languages.c.memory import operand_of, values_of
from warehouse.verify.languages.c.outsiders import NO_DESTRUCTOR
from warehouse.verify.languages.c.overloads import Argument, Callee, Overloads
from warehouse.verify.languages.c.places import Operand, Place
from warehouse.verify.languages.c.scopes import Entry, Scope, Unit
from warehouse.verify.languages.c.syntax import child, text
from warehouse.verify.languages.c.types import CType, Number, Pointer, Struct, Unseen, Vector
from warehouse.verify.sources import Site

_MOST_EXPANSIONS = 500
_POSTFIXES = ("[", "(", ".", "->", "++", "--")
_TYPES = ("struct", "enum", "typedef")


class Calls(Overloads):
    def call(self, node: Node) -> Place | Operand:
        function, nodes = child(node, "function"), child(node, "arguments").named_children
        if function.type == "field_expression":
            return self._method_call(function, nodes)
        if self._is_cast(node):
            kind = self.specified(syntax.only(function))
            return self.cast(self.value(nodes[0]), kind)
        if function.type not in syntax.NAMES:
            raise UnsupportedError("a call through a pointer")
        if syntax.path_of(function) == ["static_cast"]:
            kind = self.described(syntax.template_arguments(function)[0])
            return self.cast(self.value(syntax.only(child(node, "arguments"))), kind)
        found = self.unit.find(function, self.scope)
        if isinstance(found, Place) or (
            isinstance(found, list) and found and found[0].kind in ("variable", "field")
        ):
            raise UnsupportedError("a call through a pointer")
        if self._is_type(function, found):
            kind = self.specified(function)
            return self.load(self.made(Declared("", kind, False, child(node, "arguments"))))
        assert isinstance(found, list)
        if not found and (result := self.standard_call(function, nodes)):
            return result
        if not self.dialect.has_overloads and all(x.kind == "unsure" for x in found):
            return self._call_elsewhere(function, nodes) or self.unseen_call(function, nodes)
        if not found:
            return self.unseen_call(function, nodes)
        arguments = self.arguments(nodes)
        callee = self.resolved(found, function, arguments)
        if not callee.entry.node.child_by_field_name("body"):
            callee = self._defined_elsewhere(function, arguments) or callee
        return self._run(callee, arguments, self.routine.this)

    def construct(self, kind: CType, arguments: list[Node]) -> Place:
        if not isinstance(kind, Struct):
            return self.new_container(kind, self.operands(arguments))
        given, constructors = self.arguments(arguments), self.constructors(kind)
        if [each.item.type for each in given] == [kind]:
            return self.holding(Declared("", kind, False), self.loaded(given[0].item))
        if given and not constructors:
            raise UnsupportedError(f"such a constructor of `{kind}`")
        this = self.blank(kind)
        if not constructors:
            self.initialise(this, None)
            return this
        callee = self.resolved(constructors, None, given)
        self._expand(callee, self.bound(callee, given), this)
        return this

    def initialise(self, this: Place, listed: Node | None) -> None:
        """Its fields, in the order that they are declared, however they are listed."""
        assert isinstance(this.type, Struct)
        given = {
            text(x.children[0]): x.children[-1] for x in (listed.named_children if listed else ())
        }
        for field in self.fields(this.type):
            if field.name in given:
                made = self.as_field(field._replace(initial=given.pop(field.name)))
            elif field.initial or isinstance(field.type, Struct | types.ArrayOf):
                made = self.defaulted(field, this.type, this)
            else:
                continue
            self.copy(self.member(this, field.name), made)
        if given:
            raise UnsupportedError("a constructor that calls another")

    def _is_cast(self, call: Node) -> bool:
        """The grammar takes `(T)(a)` for a call, and would apply `[0]` after it to the result."""
        function, after = child(call, "function"), call.next_sibling
        if (
            function.type != "parenthesized_expression"
            or child(call, "arguments").named_child_count != 1
        ):
            return False
        name, is_followed = syntax.only(function), after and text(after).startswith(_POSTFIXES)
        if name.type != "identifier" or is_followed:
            return False
        found = self.unit.find(name, self.scope)
        return not isinstance(found, Place) and self._is_type(name, found)

    def _is_type(self, function: Node, found: object) -> bool:
        if not isinstance(found, list):
            return True
        if found:
            is_own = found[0].scope.record and found[0] in self.constructors(_class_of(found[0]))
            return bool(is_own) or all(each.kind in _TYPES for each in found)
        name = self.unit.standard_name(function)
        is_plain = name.removeprefix("std::") in (*types.NUMBERS, *types.STANDARD_TYPEDEFS)
        return is_plain or name in ("std::string", "std::vector")

    def _method_call(self, function: Node, nodes: list[Node]) -> Place | Operand:
        name = child(function, "field")
        owner, finding = self.watched(lambda: self.object_of(function))
        if (
            isinstance(owner, p.Remote)
            and isinstance(owner.type, Unseen)
            and self.dialect.has_classes
        ):
            return self.unseen_call(name, nodes, owner)
        arguments = self.arguments(nodes)
        reads = [self.watched(partial(self._peek, each))[1] for each in arguments]
        require_any_order([finding, set().union(*reads, *(each.effects for each in arguments))])
        if isinstance(owner.type, Vector) or owner.type == types.STRING:
            require_any_order(x.effects | y for x, y in zip(arguments, reads, strict=True))
            return self.container_method(
                owner, text(name), [self.loaded(x.item) for x in arguments]
            )
        found = owner.type.scope.entries.get(text(name)) if isinstance(owner.type, Struct) else None
        if not found:
            raise UnsupportedError(f"the method `{text(name)}` of `{owner.type}`")
        return self._run(self.resolved(found, None, arguments), arguments, owner)

    def _peek(self, argument: Argument) -> None:
        """Notes what reading it would touch, and emits nothing."""
        if isinstance(argument.item.type, Number | Pointer | types.Builtin):
            self.b.written(lambda: self.loaded(argument.item))

    def _call_elsewhere(self, function: Node, nodes: list[Node]) -> Operand | None:
        if not self._site_of(function):
            return None
        arguments = self.arguments(nodes)
        if not (callee := self._defined_elsewhere(function, arguments)):
            raise UnsupportedError(f"`{text(function)}`, whose definition we cannot read")
        self.assume("these are declared as another file defines them", text(function))
        return self._run(callee, arguments, None)

    def _site_of(self, function: Node) -> Site | None:
        sources = self.version.sources
        site = sources.callees.get(Site(self.unit.path, self.unit.line(function), text(function)))
        return site if site and site.path in sources.texts and site.path != self.unit.path else None

    def _defined_elsewhere(self, function: Node, arguments: list[Argument]) -> Callee | None:
        """Only without overloads, where a name is enough to tell."""
        site, units = self._site_of(function), self.version.units
        if not site or self.dialect.has_overloads:
            return None
        if site.path not in units:
            units[site.path] = Unit(self.version.sources, site.path, self.dialect)
        unit = units[site.path]
        found = unit.scope.entries.get(site.name, [])
        is_private = site.path.endswith(".c") and any(syntax.is_static(x.node) for x in found)
        if is_private or {each.kind for each in found} != {"function"}:
            return None
        with self.inside(unit.scope, Routine(), unit):
            return self.resolved(found, None, arguments)

    def _run(self, callee: Callee, arguments: list[Argument], this: Place | None) -> Operand:
        entry, version = callee.entry, self.version
        is_static = any(syntax.is_static(x.node) for x in entry.scope.entries[entry.name])
        if not entry.scope.record or is_static:
            this = None
        elif not this or this.type != _class_of(entry):
            raise UnsupportedError(f"`{entry.name}` of another object")
        items = self.bound(callee, arguments)
        is_virtual = callee.is_virtual or (entry.scope.is_partial and this is not None)
        if not entry.node.child_by_field_name("body") or is_virtual or callee.signature.is_variadic:
            return self._leave_outside(callee, items, this)
        results: list[Operand] = []
        refusals, effects = self.refusals, len(self.effects)
        covered = set(version.covers)
        can_stay_outside = text(entry.node) in version.unchanged
        try:
            body = self.b.written(lambda: results.append(self._inline(callee, items, this)))
        except UnsupportedError:
            if not can_stay_outside:
                raise
        if results and (self.refusals == refusals or not can_stay_outside):
            for each in body:
                self.b.emit(each)
            return results[0]
        self.refusals, version.covers = refusals, covered
        del self.effects[effects:]
        return self._leave_outside(callee, items, this, is_unmodelled=True)

    def _leave_outside(
        self,
        callee: Callee,
        items: list[Place | Operand],
        this: Place | None,
        is_unmodelled: bool = False,
    ) -> Operand:
        entry, signature = callee.entry, callee.signature
        self.version.relies_on.add(entry.name)
        name = entry.scope.qualified(entry.name)
        if isinstance(signature.result, Unseen) and self.dialect.has_classes:
            self.assume(NO_DESTRUCTOR, name)
        if self.dialect.has_overloads:
            name += f"({', '.join(str(each.type) for each in signature.params)})"
            if this and len(entry.scope.entries[entry.name]) > 2:
                raise UnsupportedError(f"`{name}`, which is overloaded")
        items = [this, *items] if this else items
        return self.outside(name, items, signature.result, is_unmodelled=is_unmodelled)

    def _inline(self, callee: Callee, items: list[Place | Operand], this: Place | None) -> Operand:
        self.version.covers.add(callee.entry.name)
        kinds = [callee.signature.result, *(each.type for each in callee.signature.params)]
        is_plain = all(isinstance(each, Number | Pointer) or each == types.VOID for each in kinds)
        values = [x for x in items if isinstance(x, p.Scalar | p.Span)]
        is_kept = len(values) == len(items) and not any(
            isinstance(x, p.Span) and x.is_tracked for x in values
        )
        if this or not is_plain or not is_kept:
            return self._expand(callee, items, this)
        version, key = self.version, callee.key
        if key not in version.functions and key not in version.started:
            frame = type(self)(version, callee.unit)
            version.started.add(key)
            try:
                version.functions[key] = frame._function(callee)
            except UnsupportedError as error:
                # A function that it calls may already call it back.
                version.functions[key] = frame._refused(callee, str(error))
            version.effects[key] = {
                x._replace(is_finished=True) for x in frame.effects if not (x.is_local or x.is_own)
            }
            version.partial |= {key} if frame.refusals else set()
        if key not in version.functions:
            version.recursive.add(key)
        self.refusals += key in version.partial
        self.effects += version.effects.get(key, version.expected.get(key, ()))
        targets = tuple(self.b.variable(each) for each in types.held_as(kinds[0]))
        self.b.emit(code.Call(targets, key, tuple(x for each in values for x in values_of(each))))
        return operand_of(kinds[0], targets)

    def _function(self, callee: Callee) -> code.Function:
        scope, variables = Scope(callee.scope), list[code.Var]()
        for param in callee.signature.params:
            held = tuple(self.b.variable(each, param.name) for each in types.held_as(param.type))
            scope.bound[param.name] = p.Slot(param.type, held)
            variables += held
        with self.inside(scope, Routine(callee.key, callee.signature.result)):
            body = self.b.written(lambda: self.run_body(callee.entry))
        return code.Function(callee.entry.name, tuple(variables), body)

    def _refused(self, callee: Callee, construct: str) -> code.Function:
        self.refusals += 1
        kinds = (x for each in callee.signature.params for x in types.held_as(each.type))
        body = (code.Unsupported(construct, callee.unit.line(callee.entry.node)),)
        return code.Function(callee.entry.name, tuple(map(self.b.variable, kinds)), body)

    def _expand(self, callee: Callee, items: list[Place | Operand], this: Place | None) -> Operand:
        """In the caller, so that references and addresses are the caller's own places."""
        self.version.expansions += 1
        if callee.entry in self.expanding or self.version.expansions > _MOST_EXPANSIONS:
            raise UnsupportedError(f"recursion of `{callee.entry.name}` with such arguments")
        self.version.covers.add(callee.entry.name)
        scope, kind, start = Scope(callee.scope), callee.signature.result, len(self.effects)
        for param, item in zip(callee.signature.params, items, strict=False):
            scope.bound[param.name] = item if isinstance(item, Place) else self.holding(param, item)
        result = None if kind == types.VOID else self.blank(kind)
        end = self.b.label()
        with self.inside(scope, Routine(callee.key, kind, this, end, result), callee.unit):
            self.expanding.append(callee.entry)
            try:
                self.b.emit(code.Block(end, self.b.written(lambda: self.run_body(callee.entry))))
            finally:
                self.expanding.pop()
        self.effects[start:] = (x._replace(is_finished=True) for x in self.effects[start:])
        return self.load(result) if result else p.Blank(kind)


def _class_of(entry: Entry) -> Struct:
    return Struct(entry.scope.name, entry.scope)
