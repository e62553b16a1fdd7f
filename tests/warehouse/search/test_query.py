import random
import subprocess
import sys

import pytest

from tests.support.trees import store_files
from warehouse.errors import InputError, NotIndexedError
from warehouse.search import view
from warehouse.search.query import search


def paths(workspace, text, **options):
    return [hit.path for hit in search(workspace, text, **options).results]


def test_a_hit_says_where_and_what_it_is(indexed):
    workspace = indexed({"shop/cart.py": "\n\ndef apply_discount(cart):\n    return cart\n"})

    [hit] = search(workspace, "how are discounts applied?").results

    assert (hit.source, hit.path, hit.start_line, hit.end_line) == ("app", "shop/cart.py", 3, 4)
    assert (hit.kind, hit.name) == ("function", "apply_discount")
    assert hit.snippet.startswith("def apply_discount")
    assert hit.url == f"https://github.com/example/app/blob/{hit.commit}/shop/cart.py#L3-L4"


def test_a_definition_beats_a_use_which_beats_scattered_words(indexed):
    workspace = indexed(
        {
            "a.py": "print(user, user, load, load, profile, profile)\n",
            "b.py": "print(load_user_profile(), one, two, three)\n",
            "c.py": "def load_user_profile():\n    return 1\n",
        }
    )

    assert paths(workspace, "load_user_profile") == ["c.py", "b.py", "a.py"]
    assert paths(workspace, "loadUserProfile")[0] == "c.py"


@pytest.mark.parametrize(
    ("written", "asked"),
    [
        ("new CheckBox()", "checkbox"),
        ("a checkbox", "check box"),
        ("a checkbox", "CheckBox"),
        ("the scheduler", "schedluer"),
        ("le café est prêt", "cafe pret"),
        ("the cafe", "CAFE\u0301"),
        ("ユーザーの認証に失敗しました", "認証はどこ"),
        ("数据库连接超时", "为什么连接超时？"),
        ("데이터베이스에 연결합니다", "연결"),
        ("调用parseConfig函数", "parseConfig"),
        ("Ошибка подключения", "ошибка"),
        ("हिन्दी भाषा", "हिन्दी"),
    ],
)
def test_text_is_found_however_it_is_spelled(indexed, written, asked):
    workspace = indexed({"one.txt": written, "two.txt": "unrelated 接続 证明"})

    assert paths(workspace, asked) == ["one.txt"]


def test_a_pasted_message_finds_where_it_is_raised(indexed):
    workspace = indexed(
        {
            "a.py": "# order, card, charged, declined, order, card, charged, declined\n",
            "b.py": 'fail(f"Order {id} could not be charged: the card {card} was declined")\n',
        }
    )

    message = "PaymentError: Order 81f3 could not be charged: the card 4242 was declined"
    assert paths(workspace, message)[0] == "b.py"


def test_a_file_is_found_by_its_path_alone(indexed):
    workspace = indexed({"deploy/ingress.yaml": "\nport: 80\n", "deploy/empty_ingress.yaml": ""})

    assert paths(workspace, "ingress") == ["deploy/ingress.yaml"]


def test_the_rest_of_a_file_speaks_for_its_chunk(indexed):
    section = "# One\nInvoices are numbered.\n"
    workspace = indexed({"a.md": f"{section}# Two\nCats.\n", "b.md": f"{section}# Two\nRefunds.\n"})

    assert paths(workspace, "numbered invoices and refunds")[0] == "b.md"


@pytest.mark.parametrize(
    ("path", "request_for_it"),
    [("tests/a.py", "tests"), ("vendor/a.py", "vendored"), ("dist/a.py", "generated dist")],
)
def test_secondary_files_rank_lower_unless_asked_for(indexed, path, request_for_it):
    workspace = indexed({path: "retry(upload, upload)\n", "src/z.py": "retry(upload, other)\n"})

    assert paths(workspace, "retry upload") == ["src/z.py", path]
    assert paths(workspace, f"retry upload {request_for_it}")[0] == path


def test_a_crowd_of_tests_does_not_hide_the_source(indexed):
    tests = {f"tests/test_{n}.py": "throttle(throttle)\n" for n in range(300)}
    workspace = indexed(tests | {"limits.py": "apply(throttle, request)\n"})

    assert paths(workspace, "throttle")[0] == "limits.py"
    assert len(paths(workspace, "throttle", limit=200)) == 200


def test_no_question_is_a_syntax_error(indexed):
    workspace = indexed({"a.py": "def body(): return 'and or not'\n"})
    rng = random.Random(1)
    pieces = [
        *"\"'()[]{}:^~*?\\/+-!_ \n\0",
        "AND",
        "OR",
        "body",
        "語",
        "\u0301",
        "\udc80",
        "🙂",
        "İ",
    ]
    pieces += ["x" * 60, "ー", "ั", "1"]

    for _ in range(150):
        question = "".join(rng.choices(pieces, k=rng.randint(1, 12)))
        assert set(paths(workspace, f"{question}.")) <= {"a.py"}
    assert paths(workspace, 'body:"(AND' + " word" * 50_000) == ["a.py"]


@pytest.mark.parametrize(("text", "limit"), [("", 10), (" \n", 10), ("word", 0)])
def test_an_empty_request_is_bad_input(indexed, text, limit):
    with pytest.raises(InputError):
        search(indexed({"a.txt": "word"}), text, limit=limit)


def test_scope_is_applied_before_the_limit(indexed):
    indexed({f"{n}.txt": "ledger ledger" for n in range(200)}, source="private")
    workspace = indexed({"open.txt": "a ledger among other words"}, source="public")

    assert paths(workspace, "ledger", scope=["public"], limit=1) == ["open.txt"]


def test_a_missing_index_is_not_an_empty_result(workspace):
    with pytest.raises(NotIndexedError, match="lorehouse add"):
        search(workspace, "ledger")
    store_files(workspace, {"a.txt": "ledger"})
    with pytest.raises(NotIndexedError, match="lorehouse sync"):
        search(workspace, "ledger")


def test_a_source_that_is_not_indexed_yet_is_named(indexed):
    workspace = indexed({"a.txt": "ledger"})
    store_files(workspace, {"b.txt": "ledger"}, "late")

    found = search(workspace, "ledger")

    assert [hit.source for hit in found.results] == ["app"]
    assert "late is not indexed yet" in found.notes[0]
    with pytest.raises(NotIndexedError, match="late"):
        search(workspace, "ledger", scope=["late"])


def test_a_lagging_index_still_answers_from_the_published_files(indexed):
    workspace = indexed({"same.txt": "ledger", "gone.txt": "ledger", "edit.txt": "ledger old"})
    store_files(workspace, {"same.txt": "ledger", "new.txt": "ledger", "edit.txt": "\nledger new"})

    found = search(workspace, "ledger")

    assert {(hit.path, hit.start_line, hit.snippet) for hit in found.results} == {
        ("same.txt", 1, "ledger"),
        ("new.txt", 1, "ledger"),
        ("edit.txt", 2, "ledger new"),
    }
    assert "lags" in found.notes[0]
    assert paths(workspace, "old") == []


def test_a_lag_too_large_to_make_up_is_admitted(indexed, monkeypatch):
    monkeypatch.setattr(view, "_MOST_FRESH_BYTES", 3)
    workspace = indexed({"a.txt": "ledger"})
    store_files(workspace, {"a.txt": "ledger", "b.txt": "invoice", "c.txt": "invoice"})

    assert "2 changed files were not searched" in search(workspace, "ledger").notes[0]
    with pytest.raises(NotIndexedError):
        search(workspace, "invoice")


@pytest.mark.parametrize(("lags", "imported"), [(False, []), (True, ["duckdb"])])
def test_reading_imports_no_more_than_it_must(indexed, lags, imported):
    workspace = indexed({"a.txt": "ledger"})
    if lags:
        store_files(workspace, {"b.txt": "a ledger"})
    program = """
import sys
from warehouse.answers.ask import ask
from warehouse.workspace import Workspace
assert ask(Workspace.from_environment(), "ledger").answered
print([name for name in ("duckdb", "pyarrow") if name in sys.modules])
"""

    assert subprocess.check_output([sys.executable, "-c", program], text=True) == f"{imported}\n"
