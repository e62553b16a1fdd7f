"""Each output format, fed to its real runner. pytest and unittest are in the main suite."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.peers.programs import CACHE, cached, conda, npm, run, with_node
from tests.support.runners import Trial, python_tests

DEBIAN_MAVEN = Path("/usr/share/maven-repo")


def test_django(tmp_path):
    pip = (sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--target")
    django = cached("django-5.2", lambda folder: run(*pip, folder, "django==5.2.*"))
    files = {
        "site/manage.py": "from django.core.management import *\nexecute_from_command_line()",
        "site/settings.py": "SECRET_KEY = 'x'",
        "site/shop/__init__.py": "",
        "site/shop/tests.py": python_tests("django.test.SimpleTestCase", Cart="a b", Till="c"),
        "site/post/__init__.py": "",
        "site/post/tests/__init__.py": python_tests("django.test.SimpleTestCase", Van="d"),
        "site/post/tests/test_mail.py": python_tests("django.test.SimpleTestCase", Mail="e"),
        "site/web/cart.test.js": "",
    }
    variables = os.environ | {"PYTHONPATH": str(django), "DJANGO_SETTINGS_MODULE": "settings"}
    command = ["sh", "-c", 'cd site && "$0" manage.py test "$@"', sys.executable]
    trial = Trial(tmp_path, "django", command, files, variables)

    assert trial.ran("site/shop/tests.py::Cart::test_b", "site/shop/tests.py::Till") == ["b", "c"]
    assert trial.ran("site/post/tests/__init__.py::Van::test_d") == ["d"]
    assert trial.ran("site/post") == ["d", "e"]
    assert trial.ran("site/web/cart.test.js") == trial.ran() == []
    assert trial.ran(None) == trial.ran_in_shards(2, None) == list("abcde")


@pytest.mark.parametrize(
    ("runner", "options"), [("jest", ["--runInBand"]), ("vitest", ["run", "--globals"])]
)
def test_javascript(tmp_path, runner, options):
    modules = npm("jest@30", "vitest@4")
    paths = {
        "a": "src/cart.test.js",
        "b": "src/till.spec.js",
        "c": "app/[id]/(shop)/$page's view+.test.js",
        "d": "-odd/émoji 🙂.test.js",
    }
    logs = "test('it', () => require('fs').appendFileSync(process.env.RAN, '{} '))"
    files = {path: logs.format(word) for word, path in paths.items()}
    files |= {"package.json": "{}", "tests/helper.js": "", "tests/test_a.py": ""}
    trial = Trial(tmp_path, runner, [modules / ".bin" / runner, *options], files, with_node())

    assert trial.ran(f"{paths['a']}::it", "tests/test_a.py") == ["a"]
    assert trial.ran(paths["b"], paths["c"], paths["d"]) == ["b", "c", "d"]
    assert trial.ran("tests/helper.js") == trial.ran() == []
    assert trial.ran(None) == trial.ran_in_shards(2, None) == list("abcd")


def go_tests(package, *names):
    log = 'f, _ := os.OpenFile(os.Getenv("RAN"), os.O_APPEND|os.O_WRONLY, 0); f.WriteString("%s ")'
    tests = (f"func Test{name}(t *testing.T) {{ {log % name} }}" for name in names)
    return "\n".join([f"package {package}", 'import ("os"; "testing")', *tests])


def test_go(tmp_path):
    files = {
        "go.mod": "module shop\ngo 1.21",
        "shop_test.go": go_tests("shop", "Root"),
        "cart/cart_test.go": go_tests("cart", "Add", "AddMore"),
        "cart/till_test.go": go_tests("cart", "Till"),
        "cart/testdata/sample_test.go": "not Go at all",
        "tools/go.mod": "module tools\ngo 1.21",
        "tools/tool_test.go": go_tests("tools", "Tool"),
    }
    variables = {name: value for name, value in os.environ.items() if name != "GOROOT"} | {
        "GOCACHE": str(CACHE / "go-build"),
        "GOTOOLCHAIN": "local",
        "GOPROXY": "off",
        "CGO_ENABLED": "0",
    }
    command = [conda("go-nocgo") / "go", "test", "-count=1", "-vet=off"]
    trial = Trial(tmp_path, "go", command, files, variables)

    some = ["cart/cart_test.go::TestAdd/one case", "shop_test.go::TestRoot", "tools/tool_test.go"]
    assert trial.ran(*some) == ["Add", "Root"]
    assert trial.ran("cart/till_test.go") == trial.ran("cart") == ["Add", "AddMore", "Till"]
    assert trial.ran() == []
    assert trial.ran(None) == trial.ran_in_shards(2, None) == ["Add", "AddMore", "Root", "Till"]


def java_tests(name, *words, parameters=False):
    log = 'try (var f = new java.io.FileWriter(System.getenv("RAN"), true)) { f.write("%s "); }'
    body = [f"@Test public void {word}() throws Exception {{ {log % word} }}" for word in words]
    if parameters:
        body.append("@Parameterized.Parameter public int size;")
        body.append("@Parameterized.Parameters static public Object[] sizes() {")
        body.append("return new Object[] {1}; }")
    imports = "import org.junit.*; import org.junit.runner.*; import org.junit.runners.*;"
    runner = "@RunWith(Parameterized.class)" * parameters
    return f"package shop; {imports} {runner} public class {name} {{ {' '.join(body)} }}"


def pom(name, body):
    return (
        "<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId>"
        f"<artifactId>{name}</artifactId><version>1</version>{body}</project>"
    )


def debian_plugin(name):
    folder = DEBIAN_MAVEN / "org/apache/maven/plugins" / f"maven-{name}-plugin"
    assert folder.exists(), f"the Maven test needs Debian's package of {folder.name}"
    version = max(each.name for each in folder.iterdir() if each.name[0].isdigit())
    return f"<plugin><artifactId>{folder.name}</artifactId><version>{version}</version></plugin>"


def test_maven(tmp_path):
    plugins = "".join(map(debian_plugin, ("resources", "compiler", "surefire")))
    module = (
        "<properties><maven.compiler.source>11</maven.compiler.source>"
        "<maven.compiler.target>11</maven.compiler.target></properties>"
        "<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId>"
        f"<version>4.x</version></dependency></dependencies><build><plugins>{plugins}</plugins></build>"
    )
    cart, till, van = (
        f"{folder}/src/test/java/shop/{name}Test.java"
        for folder, name in (("store", "Cart"), ("store", "Till"), ("post", "Van"))
    )
    modules = (
        "<packaging>pom</packaging><modules><module>store</module><module>post</module></modules>"
    )
    files = {
        "pom.xml": pom("all", modules),
        "store/pom.xml": pom("store", module),
        "post/pom.xml": pom("post", module),
        cart: java_tests("CartTest", "a", "b", "c"),
        till: java_tests("TillTest", "d", "e", parameters=True),
        van: java_tests("VanTest", "f"),
    }
    # Maven writes into its repository. Debian's is made of links, relative to their own place.
    repository = cached(
        "maven", lambda folder: shutil.copytree(DEBIAN_MAVEN, folder, copy_function=_link)
    )
    command = ["mvn", "--offline", "--quiet", f"-Dmaven.repo.local={repository}", "-DforkCount=0"]
    variables = os.environ | {"MAVEN_OPTS": "-XX:TieredStopAtLevel=1"}
    trial = Trial(tmp_path, "maven", [*command, "test"], files, variables)

    methods = [f"{cart}::CartTest::a", f"{cart}::CartTest::c", f"{till}::TillTest::e[0]"]
    assert trial.ran(*methods) == ["a", "c", "e"]
    assert trial.ran(f"{cart}::CartTest::b", van) == ["b", "f"]
    assert trial.ran() == []
    assert trial.ran(None) == trial.ran_in_shards(2, None) == list("abcdef")


def _link(source, target):
    Path(target).symlink_to(source)
