"""Finds the repository's files in paths that were written on another machine."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import islice

_MOST_VOTERS = 300
_INSTALLED = re.compile(r"(^|/)(site-packages|dist-packages|node_modules)/")


def portable(path: str) -> str:
    path = path.replace("\\", "/").removeprefix("file://")
    return posixpath.normpath(path) if "./" in path or "//" in path else path


def is_absolute(path: str) -> bool:
    return path.startswith("/") or path[1:3] == ":/"


def shared_ending(one: Sequence[str], other: Sequence[str]) -> int:
    pairs = enumerate(zip(reversed(one), reversed(other), strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(one), len(other)))


class Files:
    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = frozenset(paths)

    def named(self, name: str) -> list[str]:
        return self._by_name.get(name, [])

    def matching(self, path: str) -> list[str]:
        """The files that `path` may be, seen from a folder above or below the root."""
        path = portable(path)
        if path in self.paths:
            return [path]
        namesakes = self.named(posixpath.basename(path))
        if below := [each for each in namesakes if each.endswith(f"/{path}")]:
            return sorted(below)
        above = [each for each in namesakes if path.endswith(f"/{each}")]
        is_likely = [each for each in above if is_absolute(path) or "/" in each]
        return [max(is_likely, key=len)] if is_likely else []

    def relocated(self, paths: Collection[str]) -> dict[str, str]:
        """The repository's path for each path of one report. Those outside it are left out."""
        plain = {path: portable(path) for path in paths}
        moves = self._moves(list(plain.values()))
        found = {}
        for original, path in plain.items():
            fitting = [
                x for x in moves if path.startswith(x[0]) and (x[0] or not is_absolute(path))
            ]
            moved = [new + path[len(old) :] for old, new in fitting]
            if known := next((each for each in moved if each in self.paths), None):
                found[original] = known
            elif moved and fitting[0] == moves[0] and _is_inside(moved[0]):
                found[original] = moved[0]  # That commit had files which the indexed one lacks.
        return found

    def _moves(self, paths: list[str]) -> list[tuple[str, str]]:
        """Beginnings to replace, by how many files each explains. Rare names are asked first."""
        votes: Counter[tuple[str, str]] = Counter()
        backed = set()  # By more than the name of one file.
        voters = [(len(self.named(path.rpartition("/")[2])), path) for path in paths]
        rarest = sorted(voter for voter in voters if voter[0])
        folders = {path.rpartition("/")[0]: path for _, path in reversed(rarest)}
        for path in {
            *islice(reversed(folders.values()), _MOST_VOTERS),
            *(p for _, p in rarest[:50]),
        }:
            parts = path.split("/")
            options = [each.split("/") for each in self.named(parts[-1])]
            lengths = [shared_ending(parts, option) for option in options]
            longest = max(lengths)
            for option, length in zip(options, lengths, strict=True):
                move = (_folder(parts[:-length]), _folder(option[:-length]))
                is_library = _INSTALLED.search(move[0]) and not move[0].endswith("-packages/")
                if length == longest and not is_library:
                    votes[move] += 1
                    backed |= {move} if length > 1 or not move[0] else set()
        backed |= {move for move, count in votes.items() if count > 1 and not move[1]}
        ranked = sorted(votes, key=lambda move: (-votes[move], len(move[1]), move))
        return [move for rank, move in enumerate(ranked) if not rank or move in backed]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self.paths:
            found[path.rpartition("/")[2]].append(path)
        return found


def _folder(parts: Sequence[str]) -> str:
    return "".join(f"{part}/" for part in parts)


def _is_inside(path: str) -> bool:
    return not (is_absolute(path) or path.startswith("../") or _INSTALLED.search(path))
