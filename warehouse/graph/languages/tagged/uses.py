"""Names, members and calls."""

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.expressions import UNKNOWN, Expr
from warehouse.graph.facts import ReferenceKind
from warehouse.graph.languages.tagged import names
from warehouse.graph.languages.tagged.captures import Mark
from warehouse.graph.languages.tagged.names import CALL, MACRO, TYPE, VALUE, wanted
from warehouse.graph.languages.tagged.scopes import ScopedLowering
from warehouse.graph.syntax import text_of

MOST_STEPS = 12  # In one path. A longer one is a chain of fields, whose types we do not follow.
_NAMING_ROLES = {"read", "type", "dotted", "member", "path", "send"}


class UseLowering(ScopedLowering):
    def mention(self, node: Node, sort: str, kind: ReferenceKind) -> Expr:
        """Record a reference to what `node` names."""
        expr, at = self.named(node, sort)
        if at and expr is not UNKNOWN:
            self.refer(kind, at, last_name(at), expr)
        return expr

    def named(self, node: Node, sort: str) -> tuple[Expr, Node | None]:
        """What `node` names, and its last name. Any other code in it is visited."""
        inner = self.unwrap(node)[0]
        mark = self.marks.get(inner.id)
        if mark is None or mark.role not in _NAMING_ROLES:
            value = self.take(inner)
            found = value, (inner if value is not UNKNOWN else None)
        elif mark.role == "dotted":
            found = self.path(names.segments(text_of(inner)), sort), inner
        elif name := mark.one("name"):
            at = self.unwrap(name)[0]
            found = self._member(self._qualifier(mark), at, sort)
        else:
            sort = TYPE if mark.role == "type" and sort == VALUE else sort
            found = self._bare(text_of(inner).strip("`"), sort, mark), inner
        if inner != node:
            self.taken.add(inner.id)
            self.visit_children(node)
        return found

    def path(self, segments: list[str], sort: str) -> Expr:
        if len(segments) > MOST_STEPS:
            return UNKNOWN
        first, *rest = segments
        expr = self._bare(first, TYPE if rest else sort) if first else names.namespace("")
        for position, name in enumerate(rest, 1):
            expr = e.Member(expr, wanted(sort if position == len(rest) else TYPE, name))
        return expr

    def _bare(self, name: str, sort: str, mark: Mark | None = None) -> Expr:
        can_be_local = sort in (CALL, VALUE) and not (mark and mark.has("explicit"))
        if wanted(TYPE, name) in self.locals or (can_be_local and name in self.locals):
            return UNKNOWN
        self.lists[names.MENTIONED].append(e.Text(name))
        return e.Name(wanted(sort, name), self.frame.key)

    def _qualifier(self, mark: Mark) -> Expr:
        of = mark.one("of")
        if of is None:
            return names.namespace("")
        if mark.role == "path" and self.role_of(self.unwrap(of)[0]) in _NAMING_ROLES:
            return self.mention(of, TYPE, "type")
        return self.visit(of)

    def _member(self, of: Expr, at: Node, sort: str) -> tuple[Expr, Node]:
        # Some grammars nest `a::b::c` to the right.
        while self.role_of(at) == "path":
            mark = self.marks[at.id]
            step = self.unwrap(mark.one("of") or at)[0]
            of = e.Member(_bounded(of), wanted(TYPE, last_name(step)))
            at = self.unwrap(mark.parts["name"][0])[0]
        return e.Member(_bounded(of), wanted(sort, last_name(at))), at

    def as_read(self, node: Node, mark: Mark) -> Expr:
        return self.mention(node, VALUE, "read")

    def as_type(self, node: Node, mark: Mark) -> Expr:
        return self.mention(node, TYPE, "type")

    def as_path(self, node: Node, mark: Mark) -> Expr:
        name = mark.one("name")
        is_type = mark.has("type") or (name and self.role_of(self.unwrap(name)[0]) == "type")
        return self.as_type(node, mark) if is_type else self.as_read(node, mark)

    as_member = as_read
    as_dotted = as_path

    def as_wrapper(self, node: Node, mark: Mark) -> Expr:
        value = self.take(mark.one("inner"))
        self.visit_children(node)
        return value

    as_pointer = as_wrapper

    def as_this(self, node: Node, mark: Mark) -> Expr:
        if text_of(node) in self.locals:
            return UNKNOWN
        if mark.has("construction"):
            self._call(self.frame.this, node, 0)
            return UNKNOWN
        return self.frame.this

    def as_this_type(self, node: Node, mark: Mark) -> Expr:
        this = self.frame.this
        return this if this is UNKNOWN or type(this) is e.TypeOf else e.TypeOf(this)

    def as_super(self, node: Node, mark: Mark) -> Expr:
        return e.Special("super", (self.frame.this,))

    def as_send(self, node: Node, mark: Mark) -> None:
        self._call(*self.named(node, CALL), 0)

    def as_call(self, node: Node, mark: Mark) -> None:
        given = [x for each in mark.all("arguments") for x in each.named_children if not x.is_extra]
        count = len(given) + len(mark.all("argument"))
        callee = mark.one("callee")
        if name := mark.one("name"):  # The grammar has no node for the callee alone.
            self._call(*self._member(self.take(mark.one("of")), name, CALL), count)
            self.taken.add(name.id)
        elif callee and mark.has("again"):
            self._call(self._same_function_of(callee), callee, count)
        elif callee:
            self.taken.discard(callee.id)
            sort = MACRO if mark.has("macro") else TYPE if mark.has("construction") else CALL
            self._call(*self.named(callee, sort), count)
        if callee:
            self.taken.add(callee.id)
        self.visit_children(node)

    def _same_function_of(self, receiver: Node) -> Expr:
        """`super(…)` and `this(…)` call a namesake of the function that they are in."""
        function = self.frame.definition
        if function is None:
            return UNKNOWN
        of = self.frame.this
        if self.role_of(receiver) != "this":
            of = e.Special("super", (of,))
        return e.Member(of, wanted(CALL, self.bound_name(function.name, function.kind)))

    def bound_name(self, name: str, kind: str) -> str:
        return (self.dialect.constructor or names.CONSTRUCTOR) if kind == "constructor" else name

    def _call(self, callee: Expr, at: Node | None, count: int) -> None:
        if at and callee is not UNKNOWN:
            self.refer("call", at, last_name(at), e.Call(callee, (UNKNOWN,) * count))


def last_name(node: Node) -> str:
    text = text_of(node)
    return text if text.isidentifier() or text.startswith("operator") else names.segments(text)[-1]


def _bounded(expr: Expr) -> Expr:
    inner = expr
    for _ in range(MOST_STEPS):
        if type(inner) is not e.Member:
            return expr
        inner = inner.of
    return UNKNOWN
