"""The workspaces in tests/formats, which earlier releases stored, and the world they came from."""

import os
import tarfile
import zlib
from pathlib import Path

import numpy as np

from tests.support.git import git
from warehouse.embeddings.model import Model, ModelFile
from warehouse.workspace import Workspace

FORMATS = Path(__file__).parents[1] / "formats"
ROOT = "/srv/example"  # Stands for the folder that holds the workspace and its sources.
SERVICE = "http://127.0.0.1:0"  # Stands for each service's address. Nothing can listen there.


def unpack_workspace(home, format=1):
    with tarfile.open(FORMATS / f"{format}/workspace.tar.gz") as tar:
        tar.extractall(home, filter="data")
    return Workspace(home)


def move_paths(home, old, new):
    """In the few text files that name a folder outside the workspace."""
    for pattern in ("lorehouse.toml", "worktrees.json", "memory/.branches/*/*.json"):
        for path in home.glob(pattern):
            text = path.read_text().replace(f'"{old}/', f'"{new}/')
            path.write_text(text)


def git_settings(root):
    """Variables with which git finds the repositories' URLs in `root`."""
    return {
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_COUNT": "2",
        "GIT_CONFIG_KEY_0": f"url.file://{root}/.insteadOf",
        "GIT_CONFIG_VALUE_0": f"file://{ROOT}/",
        "GIT_CONFIG_KEY_1": "core.logAllRefUpdates",  # A reflog names the user and the machine.
        "GIT_CONFIG_VALUE_1": "false",
    }


def check_out(root):
    git(root, "clone", "--quiet", "shop", "checkout")
    git(root / "checkout", "remote", "set-url", "origin", f"file://{ROOT}/shop")
    return root / "checkout"


def example_model(workspace):
    file = ModelFile(f"{ROOT}/model", 0, 0)
    return Model(workspace.settings().embeddings, file, file, "example")


def example_vector(text):
    vector = np.random.default_rng(zlib.crc32(text.encode())).normal(size=8).astype(np.float32)
    return vector / np.linalg.norm(vector)


def files_in(folder):
    """The content of each, but for locks."""
    files = (each for each in folder.rglob("*") if each.is_file() and each.parent.name != "locks")
    return {str(each.relative_to(folder)): each.read_bytes() for each in files}
