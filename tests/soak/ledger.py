"""The oracle. Each thing that is written has a label that no garbling turns into another."""

import re
import threading
import zlib


class Ledger:
    """All things of one kind. An answer must have those that are owed, and only those offered."""

    def __init__(self, kind, *, in_order=False):
        self.kind, self.offered, self._owed = kind, [], set()
        self._in_order = in_order  # Each version holds all the earlier ones, as commits do.
        self._lock = threading.Lock()

    def offer(self):
        """Before the write begins."""
        with self._lock:
            name = f"{self.kind}_{len(self.offered) + 1}"
            self.offered.append(f"{name}_{zlib.crc32(name.encode()):08x}")
            return self.offered[-1]

    def owe(self, *labels):
        """Once they are acknowledged, or a reader has seen them."""
        with self._lock:
            self._owed.update(labels)

    def owed(self):
        with self._lock:
            return set(self._owed)

    def labels_in(self, text):
        return set(re.findall(rf"(?<![a-z]){self.kind}_\d\w*", text))

    def judge(self, text, owed):
        """`owed` is what was owed when the question was asked."""
        found = self.labels_in(text)
        assert found <= set(self.offered), f"never written: {found - set(self.offered)}"
        assert owed <= found, f"missing: {owed - found} in {text[:2000]}"
        if self._in_order:
            assert found == set(self.offered[: len(found)]), f"of no one version: {found}"
        self.owe(*found)
