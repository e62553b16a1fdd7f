"""How a fact is pointed to, in search results and in answers alike."""

_FOLDER = "memory/"


def document_path(fact_id: str) -> str:
    return _FOLDER + fact_id


def fact_id_of(path: str) -> str:
    return path.removeprefix(_FOLDER)


def link_of(origin: str | None) -> str | None:
    """A note can be edited by hand, so its origin may be anything."""
    is_link = origin and origin.startswith(("https://", "http://")) and origin.isprintable()
    return origin if is_link else None
