import os

import pytest

from connectors.programs import run_program


@pytest.mark.parametrize(("end", "seconds", "status"), [("wait", 0.5, None), ("exit 3", 300, 3)])
def test_no_child_outlives_a_program(tmp_path, end, seconds, status):
    os.mkfifo(tmp_path / "held")
    held = os.open(tmp_path / "held", os.O_RDONLY | os.O_NONBLOCK)
    words = ["sh", "-c", f"exec 4>held; trap '' TERM; sleep 9999 & {end}"]
    options = {"variables": {"PATH": os.defpath}, "seconds": seconds, "log": tmp_path / "log"}
    assert run_program(words, folder=tmp_path, **options).status == status
    os.set_blocking(held, True)
    assert os.read(held, 1) == b""  # It ends once every writer is gone.
    os.close(held)
