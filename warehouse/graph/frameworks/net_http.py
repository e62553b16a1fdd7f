"""Go's net/http: muxes, and the middleware that is wrapped around handlers."""

from warehouse.graph import expressions as e
from warehouse.graph.facts import Reference
from warehouse.graph.frameworks.code import Api, Code, id_of
from warehouse.graph.frameworks.handlers import handler_name, unwrap, wrapper_guards
from warehouse.graph.frameworks.parts import ANY_METHOD, Endpoint, Entry, Guards, Mount, Named
from warehouse.graph.frameworks.routers import RETURNED, Routing
from warehouse.graph.linking.values import Closure

_MUX = Api("net/http", "NewServeMux ServeMux")
_HANDLERS = Api("net/http github.com/gin-gonic/gin", "Handler HandlerFunc FileServer")
_REGISTER = Api("net/http", "Handle HandleFunc")
_SERVE = Api("net/http", "ListenAndServe ListenAndServeTLS Serve")
_SERVER = Api("net/http", "Server")
_STRIP_PREFIX = Api("net/http", "StripPrefix")
_DEFAULT_MUX = "net/http#DefaultServeMux"


class NetHttp(Routing):
    framework = "net/http"
    api = _MUX
    names = _REGISTER.names | _SERVE.names | {"NewServeMux"}

    def read(self, reference: Reference, call: Code) -> None:
        if reference.name in _REGISTER.names and len(call.arguments) == 2:
            self._register(reference, call)
        elif reference.name in _SERVE.names and call.callee.is_a(_SERVE):
            for handler in call.arguments[-1:] or self._server_handlers():
                muxes, guards, _ = self._behind(handler, reference.owner)
                self.scan.parts += (Entry(mux, guards) for mux in muxes)

    def returned(self, code: Code, owner: str) -> tuple[list[str], Guards]:
        return self._behind(code, owner)[:2]

    def _register(self, reference: Reference, call: Code) -> None:
        parents = [each.id for each in self.routers(call.receiver, reference.owner)]
        if not parents and call.callee.is_a(_REGISTER):
            parents = [_DEFAULT_MUX]
        if not parents:
            return
        method, _, located = call.text_argument(0).rpartition(" ")
        pattern = located[max(0, located.find("/")) :]  # Without a host.
        muxes, guards, stripped = self._behind(call.arguments[1], reference.owner)
        handler = served_by(unwrap(call.arguments[1], is_handler)[0], reference.owner)
        place, method = self.scan.place(reference), method.strip() or ANY_METHOD
        prefix = pattern.rstrip("/") if stripped is None else stripped
        for parent in parents:
            plain = Endpoint(parent, place, self.framework, method, pattern, handler, guards)
            self.scan.parts += [
                Mount(
                    parent,
                    place,
                    mux,
                    prefix,
                    guards,
                    strips_prefix=stripped is not None,
                    otherwise=plain,
                )
                for mux in muxes
            ] or [plain]

    def _behind(self, handler: Code, owner: str) -> tuple[list[str], Guards, str | None]:
        """The muxes that a handler may lead to, the guards on the way, and the prefix cut off."""
        inner, wrappers = unwrap(handler, is_handler)
        strips = [each for each in wrappers if each.callee.is_a(_STRIP_PREFIX)]
        muxes = [each.id for each in self.routers(inner, owner)]
        if not muxes and (maker := inner.followed().callee.symbol()):
            muxes = [f"{id_of(maker)}:{RETURNED}"]
        guards = wrapper_guards([each for each in wrappers if each not in strips])
        return muxes, guards, strips[0].text_argument(0) if strips else None

    def _server_handlers(self) -> list[Code]:
        """The calls after `Handler:` in this file's `http.Server` literals."""
        found = []
        for key in self.scan.references:
            match key.name, key.expr:
                case "Handler", e.Special("key", (of, *_)) if self.scan.code(of).is_a(_SERVER):
                    found += [self.scan.code(x.expr) for x in self.scan.calls_on(key.line)[-1:]]
        return found


def is_handler(code: Code) -> bool:
    if code.is_a(_HANDLERS) or code.is_a(_MUX) or code.member("ServeHTTP").symbol():
        return True
    return type(code.expr) is e.Call and any(type(atom) is Closure for atom in code.value())


def served_by(handler: Code, owner: str) -> Named:
    serve = handler.member("ServeHTTP")
    return serve.named() if serve.symbol() else handler_name(handler, owner)


def method_names(code: Code) -> list[str]:
    """From "GET", or from `http.MethodGet`."""
    constant = code.named().name
    if constant.startswith("Method"):
        return [constant.removeprefix("Method").upper()]
    return [text.upper() for text in code.texts()] or [ANY_METHOD]
