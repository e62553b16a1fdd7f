"""Runs a workload on edited copies of a package, each in a fork: one JSON line in, one out."""

import io
import json
import os
import resource
import signal
import sys
import traceback
from contextlib import redirect_stdout
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path

import sentry_sdk

MOST_CPU_SECONDS = 0.3  # A fault may loop for ever.
ROOT = sys.argv[1]
EVENTS = []


@cache
def compiled(file: str, text: str):
    return compile(text, file, "exec", dont_inherit=True)


def attempt(request, texts):
    ran, output, get_code = set(), io.StringIO(), SourceFileLoader.get_code

    def edited_code(loader, name):
        text = texts.get(loader.path)
        return get_code(loader, name) if text is None else compiled(loader.path, text)

    def trace(frame, event, value):
        if frame.f_code.co_filename in texts:
            ran.add((os.path.relpath(frame.f_code.co_filename, ROOT), frame.f_lineno))
            return trace
        return None

    SourceFileLoader.get_code = edited_code
    SourceFileLoader.get_source = lambda loader, name: texts.get(loader.path)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0 if request["trace"] else MOST_CPU_SECONDS)
    sys.settrace(trace if request["trace"] else None)
    try:
        with redirect_stdout(output):
            exec(request["workload"], {"__name__": "workload"})
    except SyntaxError:
        return {}
    except Exception as error:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        if request["release"]:
            sentry_sdk.get_client().options["release"] = request["release"]
            sentry_sdk.capture_exception(error)
        frames = traceback.walk_tb(error.__traceback__)
        stack = [(os.path.relpath(frame.f_code.co_filename, ROOT), line) for frame, line in frames]
        return {"stack": stack, "event": EVENTS[0] if EVENTS else None}
    sys.settrace(None)
    return {"output": output.getvalue(), "ran": sorted(ran)}


def answer(request, originals) -> str:
    texts = originals | {f"{ROOT}/{path}": text for path, text in request["texts"].items()}
    ours, theirs = os.pipe()
    if not (child := os.fork()):
        try:
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # A fault may make it prompt.
            resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
            with os.fdopen(theirs, "w") as pipe:
                json.dump(attempt(request, texts), pipe, default=str)
        finally:
            os._exit(0)
    os.close(theirs)
    with os.fdopen(ours) as pipe:
        written = pipe.read()
    os.waitpid(child, 0)
    return written or "{}"


def main() -> None:
    sentry_sdk.init(
        dsn="http://key@127.0.0.1:9/1",
        release="none",
        default_integrations=False,
        auto_enabling_integrations=False,
        send_client_reports=False,
        before_send=lambda event, hint: EVENTS.append(event),  # And so nothing is sent.
    )
    sys.path[0] = ROOT
    originals = {}
    for line in sys.stdin:
        if not originals:
            originals = {str(file): file.read_text() for file in Path(ROOT).rglob("*.py")}
            for file, text in originals.items():
                compiled(file, text)
        print(answer(json.loads(line), originals), flush=True)


if __name__ == "__main__":
    main()
