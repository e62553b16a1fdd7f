"""Facts on a real repository, and how they are judged after an edit."""

from itertools import count

from lorehouse.memory.evidence import anchors_for, judge
from tests.support.git import Repo
from tests.support.memory import added_place, make_fact
from warehouse.memory.folder import NoteFolder
from warehouse.memory.notebook import Notebook


class Anchored:
    """Its facts are not committed to memory, which would be most of a test's time."""

    def __init__(self, workspace, folder):
        self.workspace, self.repo = workspace, Repo(folder / "shop")
        self.notebook = Notebook(NoteFolder(folder / "notes"), folder / "notes.sqlite")
        self._numbers = count()
        self.place = added_place(workspace, self.repo)

    def commit(self, files=None):
        head = self.repo.commit(files)
        self.place = added_place(self.workspace, self.repo)
        return head

    def anchors(self, *sources):
        return anchors_for(self.place, self.notebook, sources)

    def fact(self, *sources):
        return make_fact(f"Fact {next(self._numbers)}", evidence=self.anchors(*sources))

    def after(self, fact, files=None):
        """The verdict on the fact's one anchor, once `files` are written."""
        self.repo.write(files or {})
        [judged] = judge(self.place, self.notebook, [fact])
        [state] = judged.anchors
        return state

    def forget_history(self):
        """As after a squash, or in a shallow clone."""
        self.repo.git("checkout", "--quiet", "--orphan", "squashed")
        self.commit()
        self.repo.git("branch", "--quiet", "-D", "main")
        self.repo.git("reflog", "expire", "--expire=now", "--all")
        self.repo.git("gc", "--quiet", "--prune=now")
