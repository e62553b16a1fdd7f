from tests.support.trees import store_files


def version(number, files):
    return {f"m{n}.py": f"def f{n}(): return {number}\n" for n in range(files)}


def test_the_last_change_is_reverted_without_parsing_and_older_parses_go(workspace):
    for number in range(3):
        assert store_files(workspace, version(number, 30)).files_handled == 30

    reverted = store_files(workspace, version(1, 30))

    assert reverted.files_handled == 0
    assert reverted.manifest.row_count("parses") == 60
