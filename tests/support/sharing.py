"""Two agents and a person share a fact, whichever MCP clients the agents use."""

import re

from tests.support.agents import sync
from tests.support.cli import Cli
from tests.support.crashes import PRICES

PERCENT, FRACTION = "Rates are whole percents, as finance sends them.", "Rates are fractions."


def share_a_fact(workspace, shop, local, remote):
    """`local`, named monday, works in the checkout. `remote`, named thursday, has only a URL."""
    person = Cli(workspace.home, shop.path)

    def remember(agent, text, unit):
        evidence = ["src/shop/prices.py#tax"]
        reply = agent.ok("remember", text=text, evidence=evidence, subject="rate unit", value=unit)
        return re.search(r"Suggested as (\w+)", reply)[1], reply

    def recalled(agent):
        return agent.ok("recall", symbols=["tax"])

    first, _ = remember(local, PERCENT, "percent")
    assert re.search(rf"UNREVIEWED.*by monday.*\n.*{PERCENT}", recalled(remote))

    assert "person" in person.run("memory", "keep", first, "--agent", "monday").error
    person.ok("memory", "keep", first)
    assert PERCENT in recalled(remote) and not re.search("UNREVIEWED|STALE", recalled(remote))
    assert PERCENT in remote.ok("context", task="Add a fee at checkout", symbols=["checkout"])

    shop.write({"src/shop/prices.py": "# Prices.\n" + PRICES.replace("/ 100", "/ 100  # Percent.")})
    assert PERCENT in recalled(local) and "STALE" not in recalled(local)

    shop.write({"src/shop/prices.py": PRICES.replace(" / 100", "")})
    assert "STALE" in recalled(local)
    assert "STALE" not in recalled(remote)  # The edit is not the team's yet.
    shop.commit()
    sync(workspace, shop)
    assert "STALE" in recalled(remote)

    second, reply = remember(remote, FRACTION, "fraction")
    assert "withheld" in reply and first in reply
    for agent in (local, remote):
        assert "2 withheld" in (text := recalled(agent)) and "Rates are" not in text

    person.ok("memory", "decide", second)
    for agent in (local, remote):
        assert re.search(rf"by thursday.*\n.*{FRACTION}", text := recalled(agent))
        assert not re.search(f"{PERCENT}|UNREVIEWED|STALE|withheld", text)
