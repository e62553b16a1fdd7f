"""Work that goes on beside the service, and that stopping does not wait for."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def in_background(work: Callable[[threading.Event], None]) -> Iterator[None]:
    """`work` is given an event, which is set on leaving."""
    stopping = threading.Event()
    threading.Thread(target=work, args=[stopping], daemon=True).start()
    try:
        yield
    finally:
        stopping.set()
