import sqlite3
from concurrent.futures import ThreadPoolExecutor

from warehouse.state_batches import Batches

SCHEMA = "create table if not exists numbers (n integer primary key)"


def test_each_writer_of_a_burst_gets_its_own_result_or_its_own_error(workspace):
    batches = Batches(workspace, SCHEMA)

    def insert(number):
        try:
            [[inserted]] = batches.run("insert into numbers values (?) returning n", [number])
        except sqlite3.IntegrityError:
            return None
        [[seen]] = Batches(workspace, SCHEMA).run("select n from numbers where n = ?", [number])
        assert inserted == seen == number
        return number

    with ThreadPoolExecutor(20) as pool:
        results = list(pool.map(insert, [*range(1, 31), *range(1, 31, 3)]))
    assert sorted(filter(None, results)) == list(range(1, 31))
