"""What the names of a file and of a function refer to.

The tree is Python's own. Tree-sitter's groups `a & b ^ c` and `(x := a if b else c)` wrongly.
"""

import ast
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

from warehouse.verify.ir.builder import UnsupportedError

Def = ast.FunctionDef | ast.AsyncFunctionDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_HOOKS = {"__getattr__", "__getattribute__", "__setattr__"}


class Module:
    def __init__(self, path: str, tree: ast.Module) -> None:
        self.path, self.tree = path, tree
        self.bindings = bindings_in(tree.body)
        self.has_star_import = "*" in self.bindings
        self.variables: set[str] = set()  # What some function declares `global`.
        self.assigned_attributes: set[str] = set()
        self.classes: list[ast.ClassDef] = []
        for node in ast.walk(tree):
            if isinstance(node, ast.Global):
                self.variables.update(node.names)
            elif isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
                self.assigned_attributes.add(node.attr)
            elif isinstance(node, ast.ClassDef):
                self.classes.append(node)

    def definition(self, name: str) -> ast.stmt | None:
        """The statement that gives a name its only value."""
        nodes = self.bindings.get(name, [])
        if len(nodes) != 1 or name in self.variables:
            return None
        for each in self.tree.body:
            if each is nodes[0] or nodes[0] in _targets(each):
                return each
        return None

    def imported_as(self, name: str) -> str | None:
        """Such as `os.path.join` for `join`."""
        paths = {_import_path(each, name) for each in self.bindings.get(name, [])}
        return paths.pop() if len(paths) == 1 and name not in self.variables else None

    def function_at(self, line: int) -> tuple[Def, ast.ClassDef | None] | None:
        """With its class. One that is inside another function is not found."""
        waiting: list[tuple[ast.AST, ast.ClassDef | None]] = [(self.tree, None)]
        while waiting:
            node, owner = waiting.pop()
            if isinstance(node, Def):
                if node.lineno == line:
                    return node, owner
            elif not isinstance(node, ast.expr):
                owner = node if isinstance(node, ast.ClassDef) else owner
                waiting += [(child, owner) for child in ast.iter_child_nodes(node)]
        return None

    @cached_property
    def members(self) -> dict[str, list[ast.AST]]:
        """What the file's classes bind in their bodies."""
        found: dict[str, list[ast.AST]] = defaultdict(list)
        for each in self.classes:
            declared = [x for x in each.body if not (isinstance(x, ast.AnnAssign) and not x.value)]
            for name, nodes in bindings_in(declared).items():
                found[name] += nodes
        return dict(found)

    @cached_property
    def special_attributes(self) -> set[str]:
        """Methods, properties, what may be a descriptor, and a class's constants."""
        plain_defaults = {
            target
            for each in self.classes
            for statement in each.body
            if isinstance(getattr(statement, "value", None), ast.Constant)
            for target in _targets(statement)
        }
        return {
            name
            for name, nodes in self.members.items()
            if name not in self.assigned_attributes or not plain_defaults.issuperset(nodes)
        }

    @property
    def hooks_attributes(self) -> bool:
        return not _HOOKS.isdisjoint(self.members)


@lru_cache(maxsize=16)
def module_of(path: str, text: str) -> Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return Module(path, ast.parse(text.removeprefix("\ufeff")))
    except (SyntaxError, ValueError) as error:
        raise UnsupportedError(f"a file that this Python cannot parse ({error})") from None


def parameters_of(function: Def | ast.Lambda) -> list[ast.arg]:
    args = function.args
    rest = [each for each in (args.vararg, args.kwarg) if each]
    return [*args.posonlyargs, *args.args, *args.kwonlyargs, *rest]


def defaults_of(function: Def) -> dict[str, ast.expr]:
    args = function.args
    positional = zip(reversed(args.posonlyargs + args.args), reversed(args.defaults), strict=False)
    named = zip(args.kwonlyargs, args.kw_defaults, strict=True)
    return {each.arg: default for each, default in (*positional, *named) if default}


def own_nodes(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """All that is in one scope, which leaves out inner bodies and comprehensions' variables."""
    waiting = list(nodes)
    while waiting:
        node = waiting.pop()
        yield node
        if isinstance(node, ast.comprehension):
            waiting += [node.iter, *node.ifs]
        else:
            waiting += _outer_parts(node)


def bindings_in(body: Iterable[ast.AST]) -> dict[str, list[ast.AST]]:
    found: dict[str, list[ast.AST]] = defaultdict(list)
    for node in own_nodes(body):
        match node:
            case ast.Name(id=name, ctx=ast.Store() | ast.Del()):
                found[name].append(node)
            case ast.Import() | ast.ImportFrom():
                for each in node.names:
                    found[bound_by(each)].append(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                found[node.name].append(node)
            case (
                ast.ExceptHandler(name=str(name))
                | ast.MatchAs(name=str(name))
                | ast.MatchStar(name=str(name))
                | ast.MatchMapping(rest=str(name))
            ):
                found[name].append(node)
    return dict(found)


def bound_by(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def free_names(node: ast.AST) -> set[str]:
    if isinstance(node, ast.Name):
        return {node.id}
    if isinstance(node, Comprehension):
        own = names_in(each.target for each in node.generators)
        return _free_in(ast.iter_child_nodes(node)) - own | free_names(node.generators[0].iter)
    outer = _free_in(_outer_parts(node))
    if not isinstance(node, Def | ast.Lambda):
        return outer
    body: list[ast.AST] = [node.body] if isinstance(node, ast.Lambda) else [*node.body]
    return outer | _free_in(body) - {*bindings_in(body), *(x.arg for x in parameters_of(node))}


def names_in(targets: Iterable[ast.expr]) -> set[str]:
    return set(bindings_in(targets))


def is_generator(function: Def) -> bool:
    return any(isinstance(each, ast.Yield | ast.YieldFrom) for each in own_nodes(function.body))


def dotted(node: ast.expr) -> list[str] | None:
    if isinstance(node, ast.Attribute) and (owner := dotted(node.value)):
        return [*owner, node.attr]
    return [node.id] if isinstance(node, ast.Name) else None


def _free_in(nodes: Iterable[ast.AST]) -> set[str]:
    return {name for each in nodes for name in free_names(each)}


def _outer_parts(node: ast.AST) -> list[ast.AST]:
    if isinstance(node, ast.Lambda):
        return [node.args]
    children = list(ast.iter_child_nodes(node))
    has_scope = isinstance(node, Def | ast.ClassDef)
    return [x for x in children if not isinstance(x, ast.stmt)] if has_scope else children


def _targets(statement: ast.stmt) -> list[ast.expr]:
    if isinstance(statement, ast.AnnAssign):
        return [statement.target]
    return statement.targets if isinstance(statement, ast.Assign) else []


def _import_path(node: ast.AST, name: str) -> str | None:
    if not isinstance(node, ast.Import | ast.ImportFrom):
        return None
    alias = [each for each in node.names if bound_by(each) == name][-1]
    if isinstance(node, ast.Import):
        return alias.name if alias.asname else name
    return "." * node.level + ".".join(filter(None, (node.module, alias.name)))
