"""How people are pointed to a place in a document, whose line numbers they never see."""

from warehouse.answers.answer import Citation


def heading_of(cited: Citation) -> str | None:
    """A document's title with the page or heading; None for code and builds."""
    is_document = cited.kind != "build" and not cited.commit and cited.as_of is not None
    return (cited.name or None) if is_document else None
