"""Binds a call's arguments to a function's parameters."""

from typing import NamedTuple

from warehouse.graph import expressions as e


class Parameter(NamedTuple):
    name: str
    required: bool = True
    by_position: bool = True
    by_keyword: bool = False


class Form(NamedTuple):
    """One way in which something may be called."""

    parameters: tuple[Parameter, ...] = ()
    more_positions: bool = False
    more_keywords: bool = False

    @classmethod
    def of(cls, signature: e.Signature, by_keyword: bool = False) -> "Form":
        fixed = [each for each in signature.parameters if not each.variadic]
        parameters = (Parameter(x.name, not x.optional, by_keyword=by_keyword) for x in fixed)
        return cls(tuple(parameters), len(fixed) < len(signature.parameters))

    def without_receiver(self) -> "Form":
        takes_one = bool(self.parameters) and self.parameters[0].by_position
        return self._replace(parameters=self.parameters[takes_one:])

    def refusal(self, call: e.Call) -> str | None:
        """Why the call cannot bind, whatever its spread arguments hold."""
        given = sum(type(each) is not e.Spread for each in call.arguments)
        positions = [each for each in self.parameters if each.by_position]
        if given > len(positions) and not self.more_positions:
            plural = "s" * (given != 1)
            return f"passes {given} argument{plural} by position, and at most {len(positions)} fit"
        filled = positions[:given]
        by_name = {each.name: each for each in self.parameters if each.by_keyword}
        for name, _ in call.keywords:
            if name not in by_name:
                if not self.more_keywords:
                    return f"passes {name} by keyword, which is not accepted"
            elif by_name[name] in filled:
                return f"passes {name} both by position and by keyword"
            else:
                filled.append(by_name[name])
        missing = [
            x.name or "an argument" for x in self.parameters if x.required and x not in filled
        ]
        if missing and given == len(call.arguments):
            return f"does not pass {', '.join(missing)}"
        return None
