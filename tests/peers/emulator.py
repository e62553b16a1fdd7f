"""Vercel's `emulate`: an independent server for Slack's, GitHub's and Google's APIs."""

import json
from contextlib import contextmanager

from tests.peers.programs import free_port, npm, running, with_node

PACKAGE = "emulate@0.12.2"  # The `latest` tag is an unrelated package.


@contextmanager
def emulating(service, seed, folder):
    """Yields the address of "slack", "github" or "google". `seed` is the whole seed file."""
    program, port = npm(PACKAGE) / "emulate" / "dist" / "index.js", free_port()
    seed_file = folder / f"{service}.yaml"
    seed_file.write_text(json.dumps(seed))  # JSON is YAML.
    options = ("--host", "127.0.0.1", "-p", port, "-s", service, "--seed", seed_file)
    command = ("node", program, "start", *options)
    with running(command, port, folder / f"{service}.log", env=with_node(), cwd=folder):
        yield f"http://127.0.0.1:{port}"
