"""Functions with the same body, or one that differs only in local names, in any repositories."""

from warehouse.findings.duplicates.bodies import VERSION, Body, bodies_of
from warehouse.findings.duplicates.groups import RULE, duplicates_among

__all__ = ["RULE", "VERSION", "Body", "bodies_of", "duplicates_among"]
