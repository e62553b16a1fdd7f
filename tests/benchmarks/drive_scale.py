"""Syncs thousands of documents from a loopback Drive: whole, unchanged, killed and refused."""

import argparse
import os
import random
import resource
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))  # For the fake, which is the tests' own.

from tests.support.cli import Cli, finish
from tests.support.drive import KEY_ENV, FakeDrive, is_content, refusal

PER_FOLDER = 50


def fill(drive, count):
    """Returns each path's text."""
    texts = {}
    for number in range(count):
        if number % PER_FOLDER == 0:
            name = f"Team {number // PER_FOLDER}"
            folder = drive.folder(name)
        steps = (f"## Step {step}\n\nRestart worker w{number}x{step}." for step in range(10))
        text = f"# Runbook {number}\n\n" + "\n\n".join(steps)
        if number % 2:
            drive.doc(f"Runbook {number}.md", text, folder)
        else:
            drive.upload(f"Runbook {number}.md", text.encode(), folder, "text/markdown")
        texts[f"{name}/Runbook {number}.md"] = text
    return texts


def sync(cli, drive, label, before=lambda request, process: None):
    drive.requests.clear()
    started, spent = time.monotonic(), cpu_seconds()
    process = cli.start("sync")
    drive.before = lambda request: before(request, process)
    code = finish(process).code
    print(
        f"{label:24} exit {code:2} {len(drive.requests):6} requests {len(drive.downloads()):6} for"
        f" content {time.monotonic() - started:6.1f} s {cpu_seconds() - spent:6.1f} s of CPU",
        flush=True,
    )
    return code


def cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def is_exact(cli, texts):
    stored = cli.rows("select path, text from stored_files")
    doubled = cli.rows("select path from chunks group by path, start_line having count(*) > 1")
    last = f"w{len(texts) - 1}x0"
    return (
        sorted((path, text.strip()) for path, text in stored) == sorted(texts.items())
        and not doubled
        and cli.found(last)[:1] == list(texts)[-1:]
    )


def measure(drive, count, scratch):
    texts, checks, chance = fill(drive, count), {}, random.Random(0)
    whole, killed, refused = (Cli(scratch / name, scratch) for name in ("a", "b", "c"))
    for cli in (whole, killed, refused):
        cli.ok("add", "drive", drive.top, "--key-env", KEY_ENV, "--api-url", drive.url)

    checks["first"] = sync(whole, drive, "first sync") == 0 and is_exact(whole, texts)
    checks["unchanged"] = sync(whole, drive, "no changes") == 0 and len(drive.requests) == 3

    def kill(request, process):
        if len(drive.requests) > count * 0.55:
            process.kill()

    checks["killed"] = sync(killed, drive, "killed midway", kill) == -9
    [(kept,)] = killed.rows("select count(*) from documents")
    checks["resumed"] = sync(killed, drive, f"resumed from {kept}") == 0 and is_exact(killed, texts)
    checks["nothing stored is fetched again"] = len(drive.downloads()) == count - kept

    def refuse(request, process):
        if is_content(request) and len(drive.requests) > count / 2:
            return refusal(429, "rateLimitExceeded", {"Retry-After": 3600})
        return falter(request, process)

    def falter(request, process):
        return chance.random() < 0.02 and refusal(chance.choice([429, 500]), "backendError")

    checks["refused"] = sync(refused, drive, "2% errors, then only 429", refuse) == 1
    checks["recovered"] = sync(refused, drive, "resumed, 2% errors", falter) == 0
    checks["recovered exactly"] = is_exact(refused, texts)

    drive.write(next(id for id, each in drive.entries.items() if each.content), "Edited.")
    checks["edited"] = sync(whole, drive, "one edit") == 0 and len(drive.downloads()) == 1
    with_listing = whole.home / "lorehouse.toml"
    with_listing.write_text(with_listing.read_text() + "reconcile_hours = 0\n")
    checks["reconciled"] = sync(whole, drive, "full listing") == 0 and not drive.downloads()
    return [name for name, is_met in checks.items() if not is_met]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=5000)
    count = parser.parse_args().documents
    with tempfile.TemporaryDirectory() as scratch, FakeDrive(page_size=1000) as drive:
        os.environ[KEY_ENV] = drive.key()
        failed = measure(drive, count, Path(scratch))
    print(f"failed: {', '.join(failed)}" if failed else "nothing was lost or doubled")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
