"""One folder that holds a team's settings, store, index, mirrors and Dagster instance."""

import os
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from warehouse.disk import write_atomically
from warehouse.errors import InputError, LorehouseError
from warehouse.scrubbing import learn_secrets
from warehouse.settings import Settings, parse_settings

RESTORING = ".restoring"


class Workspace:
    def __init__(self, home: Path) -> None:
        self.home = home.expanduser().resolve()
        self.settings_file = self.home / "lorehouse.toml"
        self.store_dir = self.home / "store"
        self.search_dir = self.home / "search"
        self.state_file = self.home / "state.sqlite"
        self.dagster_dir = self.home / "dagster"
        self.memory_dir = self.home / "memory"

    @classmethod
    def from_environment(cls) -> "Workspace":
        if home := os.environ.get("LOREHOUSE_HOME"):
            return cls(Path(home))
        from platformdirs import user_data_path

        return cls(user_data_path("lorehouse", appauthor=False))

    def mirror_dir(self, source: str) -> Path:
        return self.home / "mirrors" / f"{source}.git"

    @property
    def replaced_dir(self) -> Path:
        """Exists while `restore` swaps a backup in, and holds what has made way for it."""
        return self.home / RESTORING / "replaced"

    def is_half_restored(self) -> bool:
        return self.replaced_dir.exists() and not self.settings_file.exists()

    def settings(self) -> Settings:
        try:
            settings = parse_settings(self._settings_text())
        except InputError as error:
            raise InputError(f"{self.settings_file}: {error}") from None
        learn_secrets(self.home, settings)
        return settings

    @contextmanager
    def editing_settings(self) -> Iterator[MutableMapping[str, Any]]:
        """Yield the settings as a document to change. Its comments and order are kept."""
        import tomlkit

        with self.lock("settings"):
            self.settings()  # A broken file is the user's to mend, not ours to overwrite.
            document = tomlkit.parse(self._settings_text())
            yield document
            text = tomlkit.dumps(document)
            parse_settings(text)
            write_atomically(self.settings_file.resolve(), text.encode())

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Wait until no other process or thread holds `name`. A lock dies with its process."""
        from filelock import FileLock  # Slow to import, and readers never lock.

        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.home / "locks").mkdir(exist_ok=True)
        with FileLock(self.home / "locks" / f"{name}.lock"):
            yield

    def _settings_text(self) -> str:
        try:
            content = self.settings_file.read_bytes()
            # Windows editors add a byte-order mark, and PowerShell writes UTF-16.
            wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
            return content.decode("utf-16" if wide else "utf-8-sig")
        except FileNotFoundError:
            if self.is_half_restored():
                raise LorehouseError(
                    f"a restore into {self.home} has not finished: run `lorehouse restore` again"
                ) from None
            return ""
        except UnicodeDecodeError:
            raise InputError("the file is not UTF-8 text") from None
