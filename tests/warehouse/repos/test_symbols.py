from textwrap import dedent

import pytest

from tests.support.trees import store_files
from warehouse.sql import run_sql
from warehouse.workspace import Workspace

# A file's text, then each definition's qualified name, kind, first line, name's line and last line.
SAMPLES = {
    "cart.py": (
        """\
        LIMIT = 3

        class Cart:
            @property
            def total(self):
                def rounded(): ...

        async def pay(cart):
            return cart
        """,
        [
            ("LIMIT", "constant", 1, 1, 1),
            ("Cart", "class", 3, 3, 6),
            ("Cart.total", "property", 4, 5, 6),
            ("Cart.total.rounded", "function", 6, 6, 6),
            ("pay", "function", 8, 8, 9),
        ],
    ),
    "cart.js": (
        """\
        export const LIMIT = 3;
        class Cart {
          total() {}
        }
        const pay = async (cart) => {
        };
        function* items() {}
        """,
        [
            ("LIMIT", "constant", 1, 1, 1),
            ("Cart", "class", 2, 2, 4),
            ("Cart.total", "method", 3, 3, 3),
            ("pay", "function", 5, 5, 6),
            ("items", "function", 7, 7, 7),
        ],
    ),
    "cart.ts": (
        """\
        interface Priced {
          price(): number;
        }
        type Id = string;
        enum State { Open }
        export abstract class Cart<T> {
          abstract total(): number;
        }
        namespace Tax {
          export function rate(): number { return <number>1; }
        }
        """,
        [
            ("Priced", "interface", 1, 1, 3),
            ("Priced.price", "method", 2, 2, 2),
            ("Id", "type", 4, 4, 4),
            ("State", "enum", 5, 5, 5),
            ("State.Open", "constant", 5, 5, 5),
            ("Cart", "class", 6, 6, 8),
            ("Cart.total", "method", 7, 7, 7),
            ("Tax", "module", 9, 9, 11),
            ("Tax.rate", "function", 10, 10, 10),
        ],
    ),
    "cart.tsx": (
        """\
        export const Badge = ({ count }: { count: number }) => <b>{count}</b>;
        export default function Cart() {
          return <Badge count={1} />;
        }
        """,
        [("Badge", "function", 1, 1, 1), ("Cart", "function", 2, 2, 4)],
    ),
    "cart.go": (
        """\
        package shop

        const Limit = 3
        type Cart[T any] struct{}
        type Priced interface {
            Price() int
        }
        func (c *Cart[T]) Total() int {
            return 0
        }
        func Pay() {}
        """,
        [
            ("Limit", "constant", 3, 3, 3),
            ("Cart", "struct", 4, 4, 4),
            ("Priced", "interface", 5, 5, 7),
            ("Priced.Price", "method", 6, 6, 6),
            ("Cart.Total", "method", 8, 8, 10),
            ("Pay", "function", 11, 11, 11),
        ],
    ),
    "Cart.java": (
        """\
        public class Cart {
            private int count;
            @Deprecated
            int total() { return 0; }
            int total(int tax) { return tax; }
            enum State { OPEN }
        }
        interface Priced {}
        """,
        [
            ("Cart", "class", 1, 1, 7),
            ("Cart.count", "field", 2, 2, 2),
            ("Cart.total", "method", 3, 4, 4),
            ("Cart.total", "method", 5, 5, 5),
            ("Cart.State", "enum", 6, 6, 6),
            ("Cart.State.OPEN", "constant", 6, 6, 6),
            ("Priced", "interface", 8, 8, 8),
        ],
    ),
    "cart.rs": (
        """\
        pub struct Cart<T>(T);
        trait Priced {
            fn price(&self) -> u32;
        }
        impl<T> Priced for Cart<T> {
            fn price(&self) -> u32 { 0 }
        }
        mod tax {
            const RATE: u32 = 1;
            pub fn add() {}
        }
        """,
        [
            ("Cart", "struct", 1, 1, 1),
            ("Priced", "trait", 2, 2, 4),
            ("Priced.price", "method", 3, 3, 3),
            ("Cart.price", "method", 6, 6, 6),
            ("tax", "module", 8, 8, 11),
            ("tax.RATE", "constant", 9, 9, 9),
            ("tax.add", "function", 10, 10, 10),
        ],
    ),
}


def store_samples(workspace, lead=""):
    store_files(workspace, {path: lead + dedent(text) for path, (text, _) in SAMPLES.items()})
    return workspace


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    return store_samples(Workspace(tmp_path_factory.mktemp("home")))


@pytest.mark.parametrize("path", SAMPLES)
def test_definitions_have_their_names_kinds_and_lines(samples, path):
    columns = "name, qualified_name, kind, start_line, line, end_line"
    query = f"select {columns} from symbols where path = '{path}' order by line, qualified_name"
    found = run_sql(samples, query)
    assert found.rows == [(each[0].split(".")[-1], *each) for each in SAMPLES[path][1]]
    assert run_sql(samples, f"from problems where path = '{path}'").rows == []


def test_ids_are_unique_and_survive_moving_lines(samples, workspace):
    query = "select id from symbols order by id"
    ids = run_sql(samples, query).rows
    assert len(set(ids)) == len(ids)
    assert run_sql(store_samples(workspace, lead="\n\n"), query).rows == ids
