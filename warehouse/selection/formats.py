"""Writes tests as the arguments that each runner takes.

No word needs quoting, so `$(...)`, `xargs`, YAML and an environment variable all carry it intact.
An id that cannot be spelled that way is widened, and never dropped.
"""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from posixpath import dirname, relpath

from warehouse.selection.nesting import lineage, names_of, path_of

_PLAIN = r"\w./+=,@%-"
_ODD = re.compile(f"[^{_PLAIN}]")
_PLAIN_ID = re.compile(rf"[{_PLAIN}]+((::[\w.-]+)+(\[[{_PLAIN}]+\])?)?")
_SCRIPT = r"\.([cm]?[jt]sx?|vue|svelte)$"
_SCRIPT_TEST = r"((^|/)(__tests__|tests?|specs?)/.*|(^|[/._-])(tests?|spec))\.[cm]?[jt]sx?$"
_UNITTEST_MODULE = r"(^|/)(test[^/]*|tests?/__init__)\.py$"
_NO_SUCH_TEST = "LorehouseSelectedNoTests"
_DJANGO_SCRIPTS = ("manage.py", "runtests.py")


@dataclass(frozen=True, slots=True)
class Project:
    """Where a runner is started."""

    files: Collection[str]  # Every path in the repository, after the change.
    folder: str = "."

    def local(self, test_id: str) -> str:
        """The id as seen from `folder`, in a form that no runner takes for an option."""
        path, joint, names = test_id.partition("::")
        path = relpath(f"/{path}", f"/{self.folder}")
        return f"{'./' * path.startswith(('-', '@', '+'))}{path}{joint}{names}"

    def nearest(self, path: str, names: Sequence[str]) -> str | None:
        """The closest folder above `path` that has a file of one of these names."""
        for folder in lineage(path):
            if any(f"{folder}/{name}".removeprefix("./") in self.files for name in names):
                return folder
        return None


@dataclass(frozen=True, slots=True)
class Runner:
    name: str
    owns: re.Pattern[str]  # The files whose tests are its to run.
    discovers: re.Pattern[str]  # Those that it finds in a folder, by convention.
    # The narrowest id that it can be given for a test; None if it cannot run that test from here.
    fit: Callable[[str, Project], str | None]
    words: Callable[[Sequence[str], Project], list[str]]
    nothing: tuple[str, ...]  # Runs no test and succeeds, where no arguments would run them all.
    everything: tuple[str, ...] = ()
    # Whether its own discovery gets as far as a file.
    reaches: Callable[[str, Project], bool] = lambda path, project: True
    takes_folders: bool = False
    unit: Callable[[str], str] = str  # Ids with the same unit must share a shard.
    skip_option: str | None = None  # Leaves a file out of the runner's own discovery.
    no_tests_status: int | None = None


def _pytest_fit(test_id: str, project: Project) -> str:
    return next(each for each in lineage(test_id) if _PLAIN_ID.fullmatch(project.local(each)))


def _pytest_words(ids: Sequence[str], project: Project) -> list[str]:
    return [project.local(each) for each in ids]


def _label(test_id: str, root: str) -> str:
    module = relpath(f"/{path_of(test_id)}", f"/{root}").removesuffix(".py")
    return ".".join([*module.removesuffix("/__init__").split("/"), *names_of(test_id)])


def _label_fit(test_id: str, root: str) -> str:
    """A class and its method at most: a bare function is not a label. "." is everything."""
    path, names = path_of(test_id), names_of(test_id)
    if not re.fullmatch(r"\w[\w-]*(/[\w-]+)*\.py", relpath(f"/{path}", f"/{root}")):
        return "."
    is_class = bool(names) and (len(names) > 1 or not names[0].startswith("test"))
    return "::".join([path, *names]) if is_class and all(map(str.isidentifier, names)) else path


def _django_root(test_id: str, project: Project) -> str:
    """Python imports from the folder of the script that starts the runner."""
    return project.nearest(path_of(test_id), _DJANGO_SCRIPTS) or project.folder


def _django_reaches(path: str, project: Project) -> bool:
    """Projects keep samples that must not run in folders that are not packages."""
    above = set(lineage(_django_root(path, project)))
    folders = (each for each in lineage(dirname(path)) if each not in above)
    return all(f"{each}/__init__.py" in project.files for each in folders)


def _django_label(test_id: str, project: Project) -> str:
    """Django takes a package's own name to mean every module in it."""
    label = _label(test_id, _django_root(test_id, project))
    return f"{label}.__init__" if test_id.endswith("/__init__.py") else label


def _file_fit(test_id: str, project: Project) -> str:
    return path_of(test_id)


def _jest_words(ids: Sequence[str], project: Project) -> list[str]:
    paths = [project.local(each) for each in ids]
    if not any(map(_ODD.search, paths)):
        return ["--passWithNoTests", "--runTestsByPath", *paths]
    # As patterns. Jest counts UTF-16 units, so a wider character needs two dots.
    dotted = (
        re.sub(r"[^\w/-]", lambda odd: "." * (1 + (ord(odd[0]) > 0xFFFF)), path.removeprefix("./"))
        for path in paths
    )
    return ["--passWithNoTests", *(f"/{each}$" for each in dotted)]


def _vitest_words(ids: Sequence[str], project: Project) -> list[str]:
    """Vitest runs the files whose paths contain a word, so any piece of a path will find it."""
    pieces = (max(_ODD.split(project.local(each)), key=len) for each in ids)
    whole = (re.sub(r"^(\./)?[/@+-]*", "", piece) or "." for piece in pieces)
    return ["--passWithNoTests", *dict.fromkeys(whole)]


def _go_fit(test_id: str, project: Project) -> str | None:
    path = path_of(test_id)
    local = project.local(path).removeprefix("./")
    is_hidden = re.search(r"(^|/)(testdata|vendor|[_.][^/]*)/", local)
    module = project.nearest(path, ["go.mod"])
    is_other_module = module is not None and module not in lineage(project.folder)
    if is_hidden or (is_other_module and not project.nearest(project.folder, ["go.work"])):
        return None  # `./...` leaves these out too.
    if _ODD.search(local):
        return "."
    name = "".join(names_of(test_id)[:1]).partition("/")[0]
    return f"{path}::{name}" if re.fullmatch(r"(Test|Example|Fuzz)\w*", name) else path


def _go_package(test_id: str) -> str:
    return dirname(path_of(test_id)) or "."


def _go_words(ids: Sequence[str], project: Project) -> list[str]:
    folders = dict.fromkeys(project.local(_go_package(each)) for each in ids)
    packages = [each if each == "." else f"./{each.removeprefix('./')}" for each in folders]
    if not all(map(names_of, ids)):  # One `-run` serves every package, so a whole file undoes it.
        return packages
    names = dict.fromkeys(names_of(each)[0] for each in ids)
    return [f"-run=^({'|'.join(names)})$", *packages]


def _maven_fit(test_id: str, project: Project) -> str:
    path, names = path_of(test_id), names_of(test_id)
    is_own_method = len(names) == 2 and names[0] == _java_class(path).rpartition("/")[2]
    method = re.match(r"\w+(?=$|[({])", names[1]) if is_own_method else None
    return f"{path}::{names[0]}::{method[0]}" if method else path


def _java_class(path: str) -> str:
    """Surefire matches the end of a class's path, so the bare name does outside the usual roots."""
    rooted = re.search(r"(?:^|/)src/[^/]+/(?:java|kotlin|groovy|scala)/(.+)", path)
    name = (rooted[1] if rooted else path.rpartition("/")[2]).rpartition(".")[0]
    return re.sub(r"[^\w/]", "*", name)


def _maven_words(ids: Sequence[str], project: Project) -> list[str]:
    methods: dict[str, list[str]] = {}
    for each in ids:
        name = _java_class(path_of(each))
        # Naming an integration test would hand it to Surefire. Failsafe runs them all.
        if not re.search(r"(^|/)IT[A-Z]\w*$|IT(Case)?$", name):
            methods.setdefault(name, []).extend(names_of(each)[1:])
    # The stars take in parameters, and nested classes.
    patterns = [
        f"{name}#{'+'.join(f'{each}*' for each in own)}" if own else f"{name}*"
        for name, own in methods.items()
    ]
    return [
        f"-Dtest={','.join(patterns) or _NO_SUCH_TEST}",
        "-Dsurefire.failIfNoSpecifiedTests=false",  # Other modules have none of these.
        "-DfailIfNoTests=false",
    ]


_RUNNERS = (
    Runner(
        "pytest",
        owns=re.compile(r"(?<!/conftest)(?<!^conftest)\.(py|rst|txt|md|ipynb)$"),
        discovers=re.compile(r"(^|/)(test_[^/]*|[^/]*_test)\.py$"),
        fit=_pytest_fit,
        words=_pytest_words,
        nothing=("--version",),  # Collecting no test exits with 5.
        takes_folders=True,
        skip_option="--ignore=",
        no_tests_status=5,
    ),
    Runner(
        "unittest",
        owns=re.compile(r"\.py$"),
        discovers=re.compile(_UNITTEST_MODULE),
        fit=lambda test_id, project: _label_fit(test_id, project.folder),
        words=lambda ids, project: [_label(each, project.folder) for each in ids],
        nothing=("--help",),
        no_tests_status=5,
    ),
    Runner(
        "django",
        owns=re.compile(r"\.py$"),
        discovers=re.compile(_UNITTEST_MODULE),
        fit=lambda test_id, project: _label_fit(test_id, _django_root(test_id, project)),
        words=lambda ids, project: [_django_label(each, project) for each in ids],
        nothing=("--help",),
        reaches=_django_reaches,
    ),
    Runner(
        "jest",
        owns=re.compile(_SCRIPT),
        discovers=re.compile(_SCRIPT_TEST),
        fit=_file_fit,
        words=_jest_words,
        nothing=("--passWithNoTests", _NO_SUCH_TEST),
    ),
    Runner(
        "vitest",
        owns=re.compile(_SCRIPT),
        discovers=re.compile(_SCRIPT_TEST),
        fit=_file_fit,
        words=_vitest_words,
        nothing=("--passWithNoTests", _NO_SUCH_TEST),
    ),
    Runner(
        "go",
        owns=re.compile(r"\.go$"),
        discovers=re.compile(r"_test\.go$"),
        fit=_go_fit,
        words=_go_words,
        nothing=("-run=^$", "./..."),
        everything=("./...",),
        unit=_go_package,
    ),
    Runner(
        "maven",
        owns=re.compile(r"\.(java|kt|groovy|scala)$"),
        discovers=re.compile(r"(^|/)(Test\w*|\w*(Tests?|TestCase|IT))\.(java|kt|groovy|scala)$"),
        fit=_maven_fit,
        words=_maven_words,
        nothing=("-DskipTests",),
        unit=path_of,
    ),
)
RUNNERS = {runner.name: runner for runner in _RUNNERS}
