"""Scrubs what Python itself writes down: log records and tracebacks, ours and any library's."""

import logging
import sys
import threading
import traceback
from functools import cache
from typing import Any

from warehouse.scrubbing import scrub


class ScrubbedError(Exception):
    """Stands in for an error that held a secret. Its message is that error's whole traceback."""


def without_secrets(error: BaseException) -> BaseException:
    """For handing to a library that will write down the error and its causes."""
    text = _traceback(error)
    return error if (safe := scrub(text)) == text else ScrubbedError(safe)


@cache
def scrub_logs() -> None:
    """For the rest of the process. Records are scrubbed as they are made, so for every handler."""
    make_record = logging.getLogRecordFactory()

    def scrubbed_record(*args: Any, **options: Any) -> logging.LogRecord:
        record = make_record(*args, **options)
        try:
            message = record.getMessage()
        except Exception:  # Logging would report the misfit, and print the arguments as they are.
            message = record.msg = f"{record.msg} {record.args}"
            record.args = ()
        if (safe := scrub(message)) != message:
            record.msg, record.args = safe, ()
        if isinstance(record.exc_info, tuple) and record.exc_info[1]:
            record.exc_text = scrub(_traceback(record.exc_info[1]))  # Formatters prefer it.
        return record

    logging.setLogRecordFactory(scrubbed_record)
    if threading.excepthook is threading.__excepthook__:
        threading.excepthook = lambda ending: print_traceback(ending.exc_value)


def print_traceback(error: BaseException | None) -> None:
    if error is not None and not isinstance(error, SystemExit):
        print(scrub(_traceback(error)), file=sys.stderr)


def _traceback(error: BaseException) -> str:
    return "".join(traceback.format_exception(error)).rstrip("\n")
