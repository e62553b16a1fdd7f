"""dagster-postgres, with one pool of connections for each process.

By itself it logs in anew for every query, which costs Postgres more than the queries do.
"""

from functools import cache
from typing import Any

import sqlalchemy
from dagster_postgres import DagsterPostgresStorage

from pipelines.cluster.addresses import postgres_url

_IDLE_CONNECTIONS = 4


class PostgresStorage(DagsterPostgresStorage):
    def __init__(self, url_env: str, inst_data: Any = None) -> None:
        url = postgres_url(url_env)
        super().__init__(url, should_autocreate_tables=False, inst_data=inst_data)
        for part in (self._run_storage, self._event_log_storage, self._schedule_storage):
            part._engine = _engine(url)

    @classmethod
    def config_type(cls) -> dict[str, Any]:
        return {"url_env": str}

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> "PostgresStorage":
        return cls(config_value["url_env"], inst_data)


def create_tables(url_env: str) -> None:
    """Unless they exist."""
    DagsterPostgresStorage(postgres_url(url_env), should_autocreate_tables=True)


def close_connections(url_env: str) -> None:
    _engine(postgres_url(url_env)).dispose()


@cache
def _engine(url: str) -> sqlalchemy.Engine:
    return sqlalchemy.create_engine(
        url,
        isolation_level="AUTOCOMMIT",  # As Dagster's own engines are.
        pool_size=_IDLE_CONNECTIONS,
        max_overflow=-1,
        pool_pre_ping=True,  # Postgres may have restarted during a long step.
    )
