"""Who is calling a tool, and which sources and checkout are theirs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from warehouse.errors import InputError
from warehouse.workspace import Workspace

if TYPE_CHECKING:
    from lorehouse.here import Here
    from lorehouse.memory.place import Place
    from warehouse.memory.facts import Author


@dataclass(frozen=True, slots=True)
class Agent:
    workspace: Workspace
    name: str
    folder: Path | None = None  # Only over stdio. Without one, no path of ours is theirs to name.
    visible: Sequence[str] | None = None  # None is every source.
    writable: Sequence[str] | None = None

    @property
    def author(self) -> "Author":
        """Even with a person's token, it is a model that calls the tool."""
        from warehouse.memory.facts import Author

        return Author(self.name, "agent")

    def here(self) -> "Here | None":
        from lorehouse.here import find_here

        return find_here(self.workspace, self.folder) if self.folder else None

    def sources(self) -> list[str]:
        """Never empty, since some operations take that to mean all."""
        names = self.workspace.settings().sources
        if seen := [name for name in names if self.visible is None or name in self.visible]:
            return seen
        if self.visible is not None:
            raise InputError("this token's sources have all been removed")
        raise InputError(
            "there are no sources yet: run `lorehouse add repo .`, then `lorehouse sync`"
        )

    def places(self, repo: str) -> "list[Place]":
        """The repository named, else the checkout's, else all."""
        from lorehouse.memory.place import Place, find_place

        all_repos = self.workspace.settings().repos
        repos = [name for name in self.sources() if name in all_repos]
        if not repos or (repo and repo not in repos):  # Hidden or absent, the reply is the same.
            named = f" named {repo!r}" * bool(repo)
            raise InputError(f"there is no repository{named} (known: {', '.join(repos) or 'none'})")
        if self.folder and (repo or self.here()):
            return [find_place(self.workspace, repo or None, self.folder)]
        return [Place(self.workspace, name) for name in ([repo] if repo else repos)]

    def place(self, repo: str, *, to_write: bool = False) -> "Place":
        place, *others = places = self.places(repo)
        if others:
            raise InputError(f"give `repo`: one of {', '.join(each.repo for each in places)}")
        if to_write and self.writable is not None and place.repo not in self.writable:
            raise InputError(f"this token may only read {place.repo}")
        return place

    def scope(self, asked: Sequence[str], notes: list[str]) -> Sequence[str] | None:
        """The sources named, else the checkout's with what bears on it, else all."""
        from lorehouse.here import drift_note

        known, here = self.sources(), self.here()
        for name in asked:
            if name not in known:
                raise InputError(f"there is no source named {name!r} (known: {', '.join(known)})")
        if here and (not asked or here.source in asked):
            notes += filter(None, [drift_note(self.workspace, here)])
        if asked:
            return list(dict.fromkeys(asked))
        if here and here.source:
            return [here.source, *self.workspace.settings().services_about([here.source, None])]
        if here:
            notes.append("this checkout is not a source: add it with `lorehouse add repo .`")
        return self.visible

    def from_root(self, name: str) -> str:
        """Agents often name a file of their checkout by its absolute path."""
        if not name.startswith("/") or "\0" in name or not (here := self.here()):
            return name
        root, file = here.checkout.root, Path(name).resolve()
        return file.relative_to(root).as_posix() if file.is_relative_to(root) else name
