"""Prism: checks requests against GitHub's specification, and answers with its examples."""

import json
import re
from contextlib import contextmanager

from tests.peers.programs import free_port, npm, running, with_node


def github_spec(is_wanted):
    """The operations that `is_wanted(method, path)`, since the whole takes long to load."""
    file = npm("@octokit/openapi@24.0.0") / "@octokit/openapi/generated/api.github.com.json"
    whole, paths = json.loads(file.read_text()), {}
    for path, operations in whole["paths"].items():
        for method in (each for each in operations if is_wanted(each, path)):
            paths.setdefault(path, {})[method] = operations[method]
            for response in operations[method]["responses"].values():
                response.pop("headers", None)  # Their examples are links to the real service.
    components, unread = {}, [paths]
    while unread:
        for kind, name in re.findall(r'"#/components/(\w+)/([^"]+)"', json.dumps(unread.pop())):
            if name not in components.setdefault(kind, {}):
                components[kind][name] = whole["components"][kind][name]
                unread.append(components[kind][name])
    kept = {key: whole[key] for key in ("openapi", "info")}
    return kept | {"paths": paths, "components": components}


@contextmanager
def mocking(spec, folder):
    """Yields its address. It answers 422 to a request that breaks the specification."""
    file, port = folder / "spec.json", free_port()
    file.write_text(json.dumps(spec))
    prism = npm("@stoplight/prism-cli@5.14.2") / "@stoplight/prism-cli/dist/index.js"
    command = ("node", prism, "mock", "-h", "127.0.0.1", "-p", port, "-m", "false", file)
    with running(command, port, folder / "prism.log", env=with_node()):
        yield f"http://127.0.0.1:{port}"
