"""What Flask and FastAPI share: routes that are declared by decorating a function."""

from warehouse.graph.expressions import Defined
from warehouse.graph.facts import Reference
from warehouse.graph.frameworks.code import Code
from warehouse.graph.frameworks.handlers import decorators_of, unwrap, wrapper_guards
from warehouse.graph.frameworks.parts import ANY_METHOD, VERBS
from warehouse.graph.frameworks.routers import Routing, Target


class DecoratorRouting(Routing):
    def subject(self, reference: Reference, call: Code, position: int, *names: str) -> Code | None:
        """The function that is registered: the decorated one, or else an argument."""
        if reference.kind == "decorator":
            return call.at(Defined(reference.owner))
        return call.argument(position, *names)

    def target(self, reference: Reference, call: Code, subject: Code) -> Target:
        handler, wrappers = unwrap(subject)
        decorators = decorators_of(handler, handler.symbol())
        if reference.kind == "decorator":
            # The router is given the function as it is then, so those above it wrap in vain.
            decorators = decorators[decorators.index(call) + 1 :] if call in decorators else []
        others = [each for each in decorators if not self._registers(each)]
        return Target(handler.named(), wrapper_guards(wrappers + others))

    def methods(self, reference: Reference, call: Code) -> list[str]:
        if reference.name in VERBS:
            return [reference.name.upper()]
        listed = call.argument(None, "methods")
        return [text.upper() for text in listed.texts()] or [ANY_METHOD] if listed else ["GET"]

    def _registers(self, decorator: Code) -> bool:
        receiver = decorator.receiver
        return decorator.method in self.names and (
            not receiver.symbol() or self.is_router(receiver)
        )
