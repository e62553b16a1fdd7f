"""Frame mapping on an event from the real @sentry/node."""

import json

from connectors.sentry.events import read_event
from lorehouse.briefs import write_brief
from tests.peers.programs import npm, run, with_node
from tests.support.crashes import index
from tests.support.git import Repo
from warehouse.triage.model import Issue

CART = """\
function find(catalogue, name) {
  return catalogue[name.toLowerCase()];
}

class Cart {
  total(catalogue, names) {
    return names.map((name) => find(catalogue, name).cost);
  }
}

module.exports = { Cart };
"""
MAIN = """\
const Sentry = require("@sentry/node");
const each = require("each");
const { Cart } = require("./lib/cart");

Sentry.init({
  dsn: "http://key@127.0.0.1:9/1",
  release: process.argv[2],
  defaultIntegrations: false,
  integrations: [Sentry.contextLinesIntegration()],
  sendClientReports: false,
  beforeSend: (event) => (console.log(JSON.stringify(event)), null),
});

function checkout() {
  each.total(() => new Cart().total({ tea: { cost: 1 } }, ["Tea"]));
}

try {
  checkout();
} catch (error) {
  Sentry.captureException(error);
}
"""
# A library with a file and a function that are named like ours.
LIBRARY = {
    "node_modules/each/package.json": '{"main": "lib/cart.js"}',
    "node_modules/each/lib/cart.js": "exports.total = function total(run) {\n  run();\n};\n",
}


def test_a_real_node_event_is_placed_and_its_guilty_commit_found(workspace, tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit({".gitignore": "node_modules\n", "main.js": MAIN, "lib/cart.js": CART, **LIBRARY})
    broken = CART.replace("toLowerCase", "trim")
    guilty = repo.commit({"lib/cart.js": broken})
    release = repo.commit({"lib/cart.js": broken.replace(".cost);", ".cost); // In cents.")})
    environment = with_node() | {"NODE_PATH": str(npm("@sentry/node@11"))}
    event = read_event(json.loads(run("node", "main.js", release, cwd=repo.path, env=environment)))
    repo.commit({"lib/cart.js": None, "lib/basket.js": f'"use strict";\n\n{broken}'})
    index(workspace, repo.path)

    brief = write_brief(workspace, Issue(event=event))

    assert any("node_modules/each" in (x.filename or "") for x in event.exceptions[0].frames)
    assert [(x.then.path, x.then.symbol.key, x.then.line) for x in brief.stack] == [
        ("main.js", "", 19),
        *[("main.js", "checkout", 15)] * 2,
        *[("lib/cart.js", "Cart.total", 7)] * 2,
    ]
    failing = brief.failing
    assert (failing.now.path, failing.now.line, failing.state) == ("lib/basket.js", 9, "unchanged")
    assert [each.commit for each in brief.suspects] == [guilty]
