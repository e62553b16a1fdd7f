"""Asks Postgres, Redis and the workers whether they are there, without importing Dagster."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from pipelines.cluster.addresses import CONNECT_SECONDS, postgres_url, require_extra
from pipelines.cluster.broker import celery_settings
from warehouse.errors import LorehouseError
from warehouse.settings.cluster import ClusterSettings

_ROLL_CALL_SECONDS = 1


def probe_postgres(cluster: ClusterSettings) -> str:
    require_extra()
    import sqlalchemy

    url = postgres_url(cluster.postgres_url_env)
    engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    try:
        with engine.connect():
            return f"version {'.'.join(map(str, engine.dialect.server_version_info or ()))}"
    except sqlalchemy.exc.SQLAlchemyError as error:
        raise unusable("Postgres", cluster.postgres_url_env, error) from None


def probe_redis(cluster: ClusterSettings) -> str:
    with _connected(cluster) as (_, connection):
        connection.default_channel.client.ping()
        return f"answers at {connection.host}"


def probe_workers(cluster: ClusterSettings) -> str:
    with _connected(cluster) as (app, connection):
        replies = app.control.ping(timeout=_ROLL_CALL_SECONDS, connection=connection)
        # On a busy machine even the first answer may take longer.
        replies = replies or app.control.ping(
            timeout=CONNECT_SECONDS, limit=1, connection=connection
        )
    if not replies:
        raise LorehouseError("no worker answers, so nothing is synced: start `lorehouse worker`")
    return ", ".join(sorted(name for reply in replies for name in reply))


# Each says what it found, or raises LorehouseError.
PROBES: dict[str, Callable[[ClusterSettings], str]] = {
    "postgres": probe_postgres,
    "redis": probe_redis,
    "workers": probe_workers,
}


def unusable(server: str, variable: str, error: BaseException) -> LorehouseError:
    cause = getattr(error, "orig", error)  # The driver's own words, without SQL or parameters.
    reason = str(cause).strip().partition("\n")[0] or type(cause).__name__
    return LorehouseError(f"cannot use {server} at ${variable}: {reason}")


@contextmanager
def _connected(cluster: ClusterSettings) -> Iterator[tuple[Any, Any]]:
    require_extra()
    from celery import Celery
    from kombu.exceptions import KombuError
    from redis import RedisError

    app = Celery(config_source=celery_settings(cluster.redis_url_env), set_as_current=False)
    try:
        with app, app.connection_for_write(transport_options={"max_retries": 0}) as connection:
            connection.ensure_connection(max_retries=0)
            yield app, connection
    # Celery raises the last three for an option in the URL that it does not know.
    except (KombuError, RedisError, OSError, KeyError, TypeError, ValueError) as error:
        raise unusable("Redis", cluster.redis_url_env, error) from None
