"""Where a long-running process sends its log: the terminal, and Sentry if that is set up."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from connectors.error_reports import open_reporter
from warehouse.workspace import Workspace


@contextmanager
def service_logging(workspace: Workspace) -> Iterator[None]:
    terminal = logging.StreamHandler()
    terminal.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    root = logging.getLogger()
    with ExitStack() as stack:
        for handler in filter(None, (open_reporter(workspace), terminal)):
            root.addHandler(handler)
            stack.callback(handler.flush)
            stack.callback(root.removeHandler, handler)
        yield
