import pytest

from connectors.recorded.uploads import Run, Upload
from lorehouse.recording import record
from lorehouse.selecting import select_tests
from tests.support.choosing import Project

FILES = {
    "go.mod": "module example.com/shop\n",
    "sum.go": "package shop\n\nfunc One() int {\n\treturn 1\n}\n",
    "sum_test.go": "package shop\n\nfunc TestAny() {}\nfunc TestOne() { One() }\n",
    "sum.js": "export function one() {\n  return 1;\n}\n",
    "a.test.js": 'import { one } from "./sum.js";\ntest("a", () => one());\n',
    "b.test.js": 'import { one } from "./sum.js";\ntest("b", () => one());\n',
}
LCOV = "SF:sum.js\nDA:1,1\nDA:2,{}\nend_of_record\n"
REPORTS = {
    "go": "mode: set\nexample.com/shop/sum.go:3.16,5.2 1 0\n",
    "lcov": LCOV.format(0),
    "lcov by test": f"TN:a.test.js\n{LCOV.format(1)}TN:b.test.js\n{LCOV.format(0)}",
}


@pytest.mark.parametrize("report", REPORTS.values(), ids=REPORTS)
def test_a_report_that_a_line_did_not_run_drops_no_test(tmp_path, report):
    project = Project(tmp_path, FILES)
    record(project.workspace, "shop", Run(commit="HEAD"), [Upload("cover.out", report.encode())])
    project.repo.commit({path: FILES[path].replace("1", "2") for path in ("sum.go", "sum.js")})

    selection = select_tests(project.workspace, "shop", base="HEAD~", head="HEAD")

    assert not selection.all, selection.reason
    assert {"sum_test.go::TestOne", "a.test.js", "b.test.js"} <= {x.id for x in selection.tests}
