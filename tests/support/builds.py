"""Reports and builds for tests, stored without a CI or Dagster."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.sax.saxutils import quoteattr

from coverage import CoverageData

from connectors.reports import read_report
from warehouse.builds.records import Build
from warehouse.builds.store import replace_builds
from warehouse.store.batches import committing
from warehouse.store.source import SourceStore

SAMPLES = Path(__file__).parents[1] / "connectors/reports/samples"
CART = {
    "shop/__init__.py": "",
    "shop/cart.py": "RATE = 2\n\n\ndef total(n):\n    return n * RATE\n",
    "tests/test_cart.py": (
        "from shop.cart import total\n\n\ndef test_total():\n    assert total(1)\n\n\n"
        "def test_refund_total():\n    assert total(-1)\n"
    ),
}
TOTAL, REFUND = "tests/test_cart.py::test_total", "tests/test_cart.py::test_refund_total"


def sample(name):
    return read_report(name, (SAMPLES / name).read_bytes())


def junit(**tests):
    """Each of tests/test_cart.py is given its seconds, or the message that it fails with."""
    cases = "".join(
        f'<testcase classname="tests.test_cart" name="{name}" time="0.5">'
        f"<failure message={quoteattr(outcome)}/></testcase>"
        if isinstance(outcome, str)
        else f'<testcase classname="tests.test_cart" name="{name}" time="{outcome}"/>'
        for name, outcome in tests.items()
    )
    return f'<testsuite name="pytest">{cases}</testsuite>'.encode()


def results(job=None, name="junit.xml", **tests):
    return read_report(name, junit(**tests), job=job)


def coverage_data(contexts, *, branch=False):
    """A real data file. `contexts` gives each one's lines by path."""
    with TemporaryDirectory() as folder:
        data = CoverageData(f"{folder}/data")
        for context, files in contexts.items():
            data.set_context(context)
            if branch:
                data.add_arcs({p: {(-1, n) for n in lines} for p, lines in files.items()})
            else:
                data.add_lines(files)
        data.close()
        return Path(folder, "data").read_bytes()


def commit_of(number):
    return f"{number:02x}" * 20


def build(number, *reports, **fields):
    defaults = {
        "commit": commit_of(number),
        "state": "passed",
        "branch": "main",
        "created_at": datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=number),
        "url": f"https://ci.example.com/builds/{number}",
    }
    return Build(id=f"b{number}", number=number, reports=reports, **(defaults | fields))


def store_builds(workspace, *builds, source="ci", repo="app"):
    with workspace.editing_settings() as document:
        settings = {"kind": "recorded", "location": source} | ({"repo": repo} if repo else {})
        document.setdefault("sources", {}).setdefault(source, settings)
    store = SourceStore(workspace, source)
    with store.lock(), committing(store) as batch:
        return replace_builds(batch.draft, builds)
