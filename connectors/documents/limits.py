"""What one file may cost."""

from warehouse.errors import LorehouseError

MOST_BYTES = 50 << 20
MOST_UNZIPPED_BYTES = 250 << 20
MOST_ZIP_MEMBERS = 20_000
MOST_CHARACTERS = 5_000_000
MOST_MEMORY_BYTES = 2 << 30
MOST_CPU_SECONDS = 60.0

TOO_LARGE = f"larger than {MOST_BYTES >> 20} MB"
TOO_LONG = f"more than {MOST_CHARACTERS:,} characters of text"
ENCRYPTED = "encrypted with a password"


class UnreadableError(LorehouseError):
    """The fault is in this file, so a sync names it and carries on."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason
