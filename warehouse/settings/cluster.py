"""`[cluster]`: runs on several machines."""

from warehouse.settings.section import Section


class ClusterSettings(Section, frozen=True):
    """With this section, even empty, `serve` queues its runs for `lorehouse worker`, and Dagster
    keeps its history in Postgres. See [Deployment](deployment.md)."""

    postgres_url_env: str = "LOREHOUSE_POSTGRES_URL"
    """The variable that holds `postgresql://USER:PASSWORD@HOST/DATABASE`."""
    redis_url_env: str = "LOREHOUSE_REDIS_URL"
    """The variable that holds `redis://:PASSWORD@HOST/NUMBER`, or `rediss://` for TLS."""

    def __post_init__(self) -> None:
        for key in self.__struct_fields__:
            if not getattr(self, key).isidentifier():  # Not repeated, as it may be the URL itself.
                raise ValueError(f"`{key}` must be the name of an environment variable")
