from tests.support.agents import over_http, over_stdio, serving, sync
from tests.support.crashes import FILES
from tests.support.git import Repo
from tests.support.sharing import share_a_fact
from warehouse.tokens import create_token


def test_two_clients_share_a_fact_through_review_staleness_and_a_contradiction(workspace, tmp_path):
    shop = Repo(tmp_path / "shop")
    shop.commit(FILES)
    sync(workspace, shop)
    token = create_token(workspace, "thursday", ["shop"], "write")

    with (
        over_stdio(workspace, shop.path, "monday") as local,
        serving(workspace, needs_tokens=True) as url,
        over_http(url, token) as remote,
    ):
        share_a_fact(workspace, shop, local, remote)
