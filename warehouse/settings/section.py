"""What every table of the settings has in common."""

import msgspec


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A misspelt key is an error, so that no setting is silently ignored."""
