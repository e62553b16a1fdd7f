import pytest

from warehouse.errors import InputError, NotIndexedError
from warehouse.repos.crossing import update_cross_links
from warehouse.sql import STATE_VIEWS, run_sql
from warehouse.store.views import VIEWS


@pytest.fixture
def warehouse(indexed):
    return indexed({"notes.txt": "the walrus\n"})


def test_every_view_can_be_queried(warehouse):
    views = {*VIEWS, *STATE_VIEWS}
    assert {name for (name,) in run_sql(warehouse, "show tables").rows} >= views
    for view in views:
        assert run_sql(warehouse, f"select * from {view}").columns


def test_views_span_the_sources(warehouse, indexed):
    indexed({"notes.txt": "the heron\n"}, source="other")
    rows = run_sql(warehouse, "select source, text from files order by all").rows
    assert rows == [("app", "the walrus\n"), ("other", "the heron\n")]


def test_columns_of_one_name_are_all_kept(warehouse):
    assert run_sql(warehouse, "select 1 as n, 2 as n").as_objects() == [{"n": 1, "n_1": 2}]


@pytest.mark.parametrize(
    "query",
    [
        "delete from files",
        "drop view files",
        "create table copied as from files",
        "copy files to '{folder}/new.csv'",
        "copy (select 1) to '{stored}'",
        "select 1; copy files to '{folder}/new.csv'",
        "explain analyze copy files to '{folder}/new.csv'",
        "from query('copy files to ''{folder}/new.csv''')",
        "export database '{folder}/new'",
        "attach '{folder}/new.db'",
        "set enable_external_access = true",
        "from '{folder}/private.csv'",
        "from read_text('{folder}/private.csv')",
        "from read_blob('{stored}/../../../../../private.csv')",
        "from read_text('{folder}/home/lorehouse.toml')",
        "from glob('{folder}/*')",
    ],
)
def test_sql_changes_nothing_and_reads_no_other_file(warehouse, tmp_path, query):
    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    (tmp_path / "private.csv").write_text("salary\n1000\n")
    stored = next(warehouse.store_dir.rglob("*.parquet"))
    before = files()
    with pytest.raises(InputError):
        run_sql(warehouse, query.format(folder=tmp_path, stored=stored))
    assert files() == before


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("select * from symbol", "The views are: sources, files"),
        ("select colour from files", '"colour" not found'),
        ("selec 1", "syntax error"),
        ("select text::integer from files", "Could not convert"),
        ("", "exactly one SELECT"),
        ("select 'caf\udce9'", "not UTF-8"),
    ],
)
def test_a_mistake_is_explained_in_one_line(warehouse, query, message):
    with pytest.raises(InputError, match=message) as caught:
        run_sql(warehouse, query)
    assert "\n" not in str(caught.value)


def test_an_empty_workspace_is_not_mistaken_for_no_rows(workspace):
    with pytest.raises(NotIndexedError):
        run_sql(workspace, "from files")


def test_a_query_that_outlasts_its_time_is_stopped(warehouse):
    endless = "select sum(hash(range)) from range(1000000000000000)"
    with pytest.raises(InputError, match=r"stopped after 0\.01 s"):
        run_sql(warehouse, endless, seconds=0.01)
    assert run_sql(warehouse, "select 1", seconds=60).rows == [(1,)]


def test_rows_past_the_limit_are_never_fetched_and_never_go_unmentioned(warehouse):
    cut = run_sql(warehouse, "from range(1000000000000)", most_rows=2, seconds=60)
    assert (cut.rows, cut.truncated) == ([(0,), (1,)], True)
    assert cut.notes == ["only the first 2 rows are shown"]
    whole = run_sql(warehouse, "from range(2)", most_rows=2)
    assert (whole.rows, whole.truncated, whole.notes) == ([(0,), (1,)], False, [])


def test_tables_that_span_sources_show_a_limited_reader_only_its_own(indexed):
    for name in ("lib", "classified"):
        files = {"pyproject.toml": f'[project]\nname = "{name}"\n'}
        indexed(files | {f"{name}/__init__.py": "def run(): ...\n"}, source=name)
    workspace = indexed({"main.py": "import lib, classified\nlib.run()\nclassified.run()\n"})
    update_cross_links(workspace)
    links = "select distinct target_repo from stored_cross_links order by all"
    assert run_sql(workspace, links).rows == [("classified",), ("lib",)]

    scope = ["app", "lib"]
    assert run_sql(workspace, links, scope=scope).rows == [("lib",)]
    assert run_sql(workspace, "select target_repo from calls", scope=scope).rows == [("lib",)]
    for file in (workspace.store_dir / "_shared").rglob("*.parquet"):
        with pytest.raises(InputError, match="no other file"):
            run_sql(workspace, f"from '{file}'", scope=scope)


def test_a_query_may_be_limited_in_memory(warehouse):
    hungry = "select count(distinct range) from range(100_000_000)"
    with pytest.raises(InputError, match="more memory than it may use"):
        run_sql(warehouse, hungry, megabytes=50)
    assert run_sql(warehouse, "select count(*) from files", megabytes=50).rows == [(1,)]
