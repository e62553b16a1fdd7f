"""Hands a selection to a real runner the way that a shell script would."""

import os
import re
import subprocess
from pathlib import Path

from warehouse.selection.fitting import Suite
from warehouse.selection.formats import RUNNERS, Project
from warehouse.selection.model import ChosenTest, Selection
from warehouse.selection.ordering import Past
from warehouse.selection.plans import make_plan


def selection_of(*ids):
    """No ids is nothing, and None is everything."""
    if ids == (None,):
        return Selection(all=True, reason="the lock file changed")
    return Selection(tests=[ChosenTest(each, "it changed", 1) for each in ids])


def plan_of(runner, files, *ids, folder=".", past=None, **options):
    suite = Suite(Project(set(files), folder), RUNNERS.get(runner))
    return make_plan(selection_of(*ids), suite, past or Past(), **options)


class Trial:
    """A project whose tests each add their own word to the file that $RAN names."""

    def __init__(self, root: Path, runner, command, files, variables=None):
        self.root, self.runner, self.command, self.files = root, runner, command, files
        self.variables = variables or os.environ
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)

    def ran(self, *ids):
        return self._run(plan_of(self.runner, self.files, *ids).jobs[0])

    def ran_in_shards(self, count, *ids):
        """What all the shards ran, repeats included."""
        jobs = plan_of(self.runner, self.files, *ids, shards=count).jobs
        assert not any(job.all or job.is_empty for job in jobs)
        return sorted(word for job in jobs for word in self._run(job))

    def _run(self, job):
        assert not any(re.search(r"""[\s'"\\]""", word) for word in job.arguments)
        log = self.root / "ran.log"
        log.write_text("")
        done = subprocess.run(
            ["sh", "-c", '"$@" $TESTS', "sh", *map(str, self.command)],
            cwd=self.root,
            env={**self.variables, "RAN": str(log), "TESTS": "\n".join(job.arguments)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"{job.arguments}\n{done.stdout[-3000:]}{done.stderr[-3000:]}"
        return sorted(log.read_text().split())


def python_tests(base="unittest.TestCase", **classes):
    """A module of classes whose methods are the given words."""
    lines = [f"import os, {base.rpartition('.')[0]}"]
    for name, words in classes.items():
        lines.append(f"class {name}({base}):")
        for word in words.split():
            lines.append(f"    def test_{word}(self):")
            lines.append(f"        with open(os.environ['RAN'], 'a') as log: log.write('{word} ')")
    return "\n".join(lines) + "\n"
