"""`serve` with every source and door in use, through each fault once a round. Run `make soak`.

LOREHOUSE_TEST_SEED chooses the order and the details, and LOREHOUSE_SOAK_ROUNDS the length.
"""

import os
import re
import time
from collections import Counter
from random import Random

from tests.soak import checks
from tests.soak.faults import FAULTS
from tests.soak.users import Users
from tests.soak.world import LISTINGS, World
from tests.support.samples import SEED

ROUNDS = int(os.environ.get("LOREHOUSE_SOAK_ROUNDS", "1"))


def test_no_fault_loses_a_write_or_gives_a_wrong_answer(cli, new_cli, tmp_path, monkeypatch):
    random, started = Random(SEED), time.monotonic()
    with World(cli, tmp_path) as world:
        for name, value in world.credentials.items():
            monkeypatch.setenv(name, value)
        world.add_sources()
        for source in LISTINGS:
            world.ledgers[source].owe(*world.ledgers[source].offered)
        users = Users(world, random)
        world.start()
        users.work()
        world.service.wait_until_leading()
        checks.await_first_polls(world)
        if ROUNDS == 1:
            checks.stop_upkeep(world)

        for _ in range(ROUNDS):
            for fault in random.sample(FAULTS, len(FAULTS)):
                print(f"{time.monotonic() - started:5.0f} s  {fault.__name__}", flush=True)
                fault(world, users)
                users.work(writing=False)

        checks.a_backup_holds_what_was_acknowledged(world, users)
        checks.excess_is_refused(world, users)
        checks.tokens_still_admit(users)
        users.judge_slack()
        checks.await_health(world)
        assert world.service.stop() == 0
        world.stop()
        checks.tables_equal_a_fresh_sync(world, new_cli())
        checks.no_secret_is_shown(world, users)

    refusals = Counter(re.match(r"\d{3}|[a-z]+ [a-z]+|", x)[0] or "other" for x in users.refusals)
    print(f"seed {SEED}: {ROUNDS * len(FAULTS)} faults")
    for name, counts in (
        ("requests", users.requests),
        ("acknowledged", users.acknowledged),
        ("refusals", refusals),
    ):
        print(f"{counts.total()} {name}: {dict(counts.most_common())}")
