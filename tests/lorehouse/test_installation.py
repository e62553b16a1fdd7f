"""Installs lorehouse alone into a new environment, which borrows this one's dependencies."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest

from tests.support.cli import HANG_SECONDS, ROOT
from tests.support.git import Repo

PACKAGES = ("lorehouse", "pipelines", "connectors", "warehouse")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=HANG_SECONDS, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(kind, folder):
    """Returns the new environment's `bin`."""
    source = Repo(folder / "source")
    for package in PACKAGES:
        shutil.copytree(ROOT / package, source.path / package)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, source.path)
    source.commit()
    requirement = f"git+{source.path.as_uri()}"
    if kind == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", folder, source.path)
        [requirement] = folder.glob("*.whl")

    environment = folder / "environment"
    venv.create(environment, symlinks=True)
    [packages] = environment.glob("lib/*/site-packages")
    # A folder named in a .pth file is not searched for more, so the checkout stays out of reach.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    options = ("--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed")
    run(environment / "bin/python", "-m", "pip", "install", *options, requirement, cwd=folder)
    shutil.rmtree(source.path)
    return environment / "bin"


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_an_installed_copy_works_among_packages_of_the_same_names(kind, shop, workspace, tmp_path):
    scripts = install(kind, tmp_path)
    where = "import warehouse; print(warehouse.__file__)"
    assert run(scripts / "python", "-c", where, cwd=tmp_path).startswith(str(scripts.parent))
    trap = f"open({str(tmp_path / 'sprung')!r}, 'w')\nraise SystemExit('the wrong package')\n"
    names = ("pipelines", "connectors", "warehouse", "multiprocessing")
    shop.commit({f"{name}/__init__.py": trap for name in names})
    command = (
        [scripts / "lorehouse"] if kind == "wheel" else [scripts / "python", "-m", "lorehouse"]
    )
    here = {"cwd": shop.path, "env": os.environ | {"PYTHONPATH": ""}}

    answer = json.loads(run(*command, "ask", "how is a card charged?", "--json", **here))

    assert answer["sources"][0]["name"] == "charge_card"
    run(*command, "doctor", **here)
    assert not (tmp_path / "sprung").exists()
    assert shop.git("status", "--porcelain", "--ignored") == ""
