"""How far the code of a paired branch has come."""

from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from connectors.git import landing
from connectors.git.linked import HEADS, ORIGIN
from connectors.git.repository import Repository
from lorehouse.memory.pairings import Pairing, Stage


class CodeState(NamedTuple):
    stage: Stage
    work: str | None = None  # The branch's own newest commit.


def targets_of(repository: Repository, branch: str) -> dict[str, str]:
    """By ref. Work has merged once it is in the local branch, or in origin's as last fetched."""
    refs = (f"{HEADS}{branch}", f"{ORIGIN}{branch}")
    return {ref: commit for ref in refs if (commit := repository.resolve(ref))}


def brought_up_to_date(pairing: Pairing) -> Pairing:
    """One git command, unless the branch or its target has moved."""
    names = [f"{x}{name}" for name in (pairing.branch, pairing.target) for x in (HEADS, ORIGIN)]
    listing = Repository(Path(pairing.clone)).read("for-each-ref", *names)
    if (refs := blake2b(listing, digest_size=12).hexdigest()) == pairing.refs:
        return pairing
    stage, work = code_state(pairing)
    return replace(pairing, stage=stage, refs=refs, work=work or pairing.work)


def code_state(pairing: Pairing) -> CodeState:
    repository = Repository(Path(pairing.clone))
    targets = targets_of(repository, pairing.target)
    commits = set(targets.values())
    joined = pairing.joined and repository.resolve(pairing.joined)
    before = [*filter(None, map(repository.resolve, pairing.before))]  # Git may have pruned some.

    def own(revision: str | None) -> str | None:
        commit = revision and repository.resolve(revision)
        if not commit or any(landing.is_ancestor(repository, commit, each) for each in before):
            return None
        return commit

    def has_landed(work: str) -> bool:
        return work == joined or any(
            landing.has_landed(repository, work, target, joined) for target in commits
        )

    named = (own(landing.merged_by_name(repository, pairing.branch, ref)) for ref in targets)
    tip = repository.resolve(f"{HEADS}{pairing.branch}")
    if not tip:
        # It may have gained commits since it was last seen, so an earlier merge proves nothing.
        pushed = own(f"{ORIGIN}{pairing.branch}")
        traces = filter(None, (*named, pushed or own(pairing.work)))
        work = next((each for each in traces if each != joined and has_landed(each)), None)
        return CodeState("merged", work) if work else CodeState("deleted", pairing.work)
    if not own(tip):
        return CodeState("no commits")
    if all(landing.adds_to(repository, tip, target) for target in commits):
        return CodeState("merged" if has_landed(tip) else "unmerged", tip)
    # The target has all that the branch has: after a merge, but also if it has only kept up.
    work = own(landing.last_authored(repository, pairing.branch)) or own(pairing.work)
    if (work := work or next(filter(None, named), None)) and has_landed(work):
        return CodeState("merged", work)
    return CodeState("no commits", work)
