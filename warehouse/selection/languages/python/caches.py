"""Functions whose result can outlive the test that first calls them."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.selection.code import Code, Defined, Mention
from warehouse.selection.languages.python.classes import Classes
from warehouse.selection.languages.python.syntax import (
    decorator_name,
    decorators,
    descendants,
    field,
    is_plain,
    lines_of,
    node_of,
    statements,
)
from warehouse.selection.languages.rules import Kept, RanAtLoad

_CACHING = re.compile(r"cache|memo|once|singleton|lazy|reify", re.IGNORECASE)
_FILLING = ("setdefault", "append", "add", "update", "set", "put", "extend", "insert")


def kept_results(code: Code, function: Defined, ran_at_load: RanAtLoad) -> Iterator[Kept]:
    if not function.is_function:
        yield from _wrapped(code, function, ran_at_load)
        return
    node = node_of(code, function)
    if not node or function.name == "__init__":
        return
    if any(not is_plain(each) for each in decorators(node)):
        yield from _wrapped(code, function, ran_at_load)
    parent = code.parent(function)
    members = list(code.kept(Classes).members(parent)) if parent and parent.is_class else []
    # An instance outlives a test if it was made outside any.
    is_lasting = any(ran_at_load(each) for each in members if each.name == "__init__")
    for name in filter(_CACHING.search, map(decorator_name, decorators(node))):
        if is_lasting or "property" not in name or "class" in name:
            yield Kept(function.line, function.end_line)
    own = _locals(node)
    for store, target in _stores(node):
        path = re.findall(r"\w+", target.partition("[")[0])
        if not path or path[-1] in ("self", "cls"):
            continue
        if path[0] == "self" and "__class__" not in path:
            is_container = "[" in target or store.type == "call"
            held = (x for x in members if x.name == path[1] and code.owner(x.path, x.line) == x)
            is_shared = is_container and any(held)
            in_instance = is_lasting and not is_shared
        else:
            is_outer = path[0] not in own and path[0] not in ("os", "sys")
            is_shared, in_instance = path[0] in ("cls", "self", "type") or is_outer, False
        if (is_shared or in_instance) and (kept := _filling(node, store, path[-1])):
            yield kept._replace(in_instance=in_instance)


def _wrapped(code: Code, defined: Defined, ran_at_load: RanAtLoad) -> Iterator[Kept]:
    """As in `load = lru_cache(read)`, or under a decorator of ours whose wrapper is a memo."""
    kind = "decorator" if defined.is_function else "call"
    for call in code.kept(_wrappings).get((defined.path, defined.key, kind), ()):
        known = code.definitions(call.target_path) if call.target_path else {}
        inner = [x for x in known.values() if x.key.startswith(f"{call.target_key}.")]
        is_ours = call.target_key in known and known[call.target_key].is_function
        wrappers = (x for x in inner if is_ours and x.is_function and x != defined)
        is_named = kind == "call" and call.name.islower() and _CACHING.search(call.name)
        if is_named or any(_is_memo(code, each, ran_at_load) for each in wrappers):
            yield Kept(defined.start_line, defined.end_line)


def _is_memo(code: Code, wrapper: Defined, ran_at_load: RanAtLoad) -> bool:
    """It hands back what it finds, unlike a wrapper that only fills in its settings."""
    lines = code.text(wrapper.path).split("\n")
    for kept in kept_results(code, wrapper, ran_at_load):
        filling = "\n".join(lines[kept.first - 1 : kept.stored_at or kept.last])
        stored = re.findall(r"\w+", lines[(kept.stored_at or kept.first) - 1])[:1]
        returned = re.findall(r"return (\w+)", "\n".join(lines[kept.first - 1 : wrapper.end_line]))
        if kept.stored_at is None or "return" in filling or set(stored) & set(returned):
            return True
    return False


def _wrappings(code: Code) -> dict[tuple[str, str, str], list[Mention]]:
    found = defaultdict(list)
    for each in code.mentions_where(
        """family = 'python' and (kind = 'decorator' or kind = 'call' and (path, owner) in (
               select (path, key) from stored_symbols
               where kind in ('variable', 'constant', 'field')))"""
    ):
        found[each.path, each.owner, each.kind].append(each)
    return found


def _filling(function: Node, store: Node, name: str) -> Kept | None:
    """A memo looks before it stores. What runs from the look to the end of that block fills it."""
    line, text = (
        lines_of(store)[0],
        (function.text or b"")[: store.start_byte - function.start_byte],
    )
    if field(store, "function").endswith(".setdefault"):
        return Kept(lines_of(function)[0], lines_of(store)[1], line)
    body = function.child_by_field_name("body")
    start = lines_of(statements(body)[0])[0]
    numbered = enumerate(text.decode().split("\n")[:-1], lines_of(function)[0])
    looks = re.compile(rf"(?!\s*(#|global |nonlocal )).*\b{name}\b")
    first = next((n for n, each in numbered if n >= start and looks.match(each)), None)
    block = store
    while block.parent and block.type != "block":
        block = block.parent
    return Kept(first, lines_of(block)[1], line) if first else None


def _stores(function: Node) -> Iterator[tuple[Node, str]]:
    """Each place that it puts something into, such as `cache[key]` or `cls._instance`."""
    outer = _outer_names(function)
    for node in descendants(function, into_definitions=False):
        left = node.child_by_field_name("left") if node.type == "assignment" else None
        callee = field(node, "function") if node.type == "call" else ""
        if left and (left.type in ("attribute", "subscript") or text_of(left) in outer):
            yield node, text_of(left)
        elif callee == "setattr":
            yield node, ".".join(re.findall(r"\w+", field(node, "arguments"))[:2])
        elif "." in callee and callee.rpartition(".")[2] in _FILLING:
            yield node, callee.rpartition(".")[0]


def _outer_names(function: Node) -> set[str]:
    declared = re.findall(r"^\s*(?:global|nonlocal) (.+)", text_of(function), re.MULTILINE)
    return set(re.findall(r"\w+", " ".join(declared)))


def _locals(function: Node) -> set[str]:
    """Not a parameter with a default such as `{}`, which all calls share."""
    parameters = re.sub(r"\w+\s*=\s*(\{\}|\[\])", "", field(function, "parameters"))
    names = set(re.findall(r"\w+", parameters))
    for node in descendants(function, into_definitions=False):
        target = node.child_by_field_name("alias" if node.type == "as_pattern" else "left")
        is_binding = node.type in ("assignment", "for_statement", "as_pattern", "for_in_clause")
        if is_binding and target and target.type not in ("attribute", "subscript"):
            names.update(re.findall(r"\w+", text_of(target)))
    return names - _outer_names(function)
