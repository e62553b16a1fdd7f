"""Where Postgres and Redis are. The URLs hold passwords, so only their variables are passed on."""

import os
from importlib.util import find_spec
from urllib.parse import SplitResult, parse_qsl, urlencode, urlsplit

from warehouse.errors import InputError
from warehouse.settings.cluster import ClusterSettings

CONNECT_SECONDS = 10

_EXTRA = ("celery", "dagster_celery", "dagster_postgres", "psycopg2", "redis")


def require_setup(cluster: ClusterSettings) -> None:
    """Raises InputError for what no waiting will mend. Connects to nothing."""
    require_extra()
    postgres_url(cluster.postgres_url_env)
    redis_url(cluster.redis_url_env)


def require_extra() -> None:
    if not all(map(find_spec, _EXTRA)):
        raise InputError(
            "[cluster] needs packages that are not installed: "
            "run `pip install '.[cluster]'` in lorehouse's source"
        )


def postgres_url(variable: str) -> str:
    """For SQLAlchemy, whose default driver is not the one that Dagster installs."""
    url = _url_in(variable, ("postgresql", "postgres"), "USER:PASSWORD@HOST/DATABASE")
    return _joined("postgresql+psycopg2", url, connect_timeout=str(CONNECT_SECONDS))


def redis_url(variable: str) -> str:
    url = _url_in(variable, ("redis", "rediss"), ":PASSWORD@HOST/NUMBER")
    if not (url.path.strip("/") or "0").isdecimal():
        raise InputError(f"the database in ${variable} must be a number")
    if url.scheme == "rediss":  # By itself, Celery would accept any certificate.
        return _joined(url.scheme, url, ssl_cert_reqs="required")
    return _joined(url.scheme, url)


def _url_in(variable: str, schemes: tuple[str, ...], form: str) -> SplitResult:
    if not (text := os.environ.get(variable, "").strip()):
        raise InputError(f"[cluster] needs ${variable}: set it to {schemes[0]}://{form}")
    try:
        url = urlsplit(text)
        # A driver would take part of such a password for the host, and name it in its errors.
        is_plain = text.count("@") == url.netloc.count("@") <= 1 and "#" not in text
        if url.scheme in schemes and url.hostname and url.port != 0 and is_plain:
            return url
    except ValueError:
        pass
    raise InputError(
        f"${variable} must have the form {schemes[0]}://{form}, "
        "with any @, /, ? or # in the password percent-encoded"
    )


def _joined(scheme: str, url: SplitResult, **defaults: str) -> str:
    return url._replace(
        scheme=scheme, query=urlencode(defaults | dict(parse_qsl(url.query)))
    ).geturl()
