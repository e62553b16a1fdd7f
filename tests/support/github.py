"""GitHub's REST API for the repository acme/shop, on loopback under Enterprise Server's path."""

import io
import json
import zipfile
from contextlib import contextmanager
from itertools import count

from tests.support.loopback import TOKEN, Answer, Loopback, Storage, Time

_REPO = "/api/v3/repos/acme/shop"
_SITE = "https://github.example/acme/shop"
_CAPPING = ("created", "branch", "event", "status", "head_sha", "actor")
_ids = count(9_000_000_000)  # Too large for 32 bits, as real ones are.


def job(name="tests", conclusion="success", log=b""):
    """A `log` of None has expired."""
    return {"id": next(_ids), "name": name, "conclusion": conclusion, "_log": log}


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return packed.getvalue()


def _public(items):
    return [{key: value for key, value in each.items() if key[0] != "_"} for each in items]


def _invalid(reason):
    return Answer(422, {"message": "Unprocessable Entity", "errors": [reason]})


def _not_accessible():
    return Answer(403, {"message": "Resource not accessible by integration"})


class FakeGitHub(Loopback):
    def __init__(self, storage):
        super().__init__(storage.time)
        usual = self.RequestHandlerClass
        methods = {"do_PATCH": usual.do_GET, "do_DELETE": usual.do_GET}
        self.RequestHandlerClass = type("Handler", (usual,), methods)
        self.url, self.storage, self.runs, self.pulls = f"{self.origin}/api/v3", storage, [], []
        self.limit, self.refused, self._reset, self._used = 5000, 0, 0, 0
        self.drafts = "allowed"  # Or "refused", as on some plans, or "ignored", as by Gitea.
        self.has_branch = lambda name: True
        self.login = "review-bot"  # One that ends in [bot] has an installation's token.
        self.is_read_only = False
        self.permissions = {}  # By login.
        self.in_diff = lambda path, line: True
        self.routes = {
            "/api/v3/user": self._user,
            f"{_REPO}/collaborators/([^/]+)/permission": self._permission,
            f"{_REPO}/(issues|pulls)/comments": self._all_comments,
            rf"{_REPO}/(issues|pulls)/comments/(\d+)": self._comment,
            rf"{_REPO}/pulls/(\d+)/comments/(\d+)/replies": self._reply,
            _REPO: lambda request: Answer(200, {"full_name": "acme/shop", "html_url": _SITE}),
            f"{_REPO}/actions/runs": self._runs,
            rf"{_REPO}/actions/runs/(\d+)": self._run,
            rf"{_REPO}/actions/runs/(\d+)/(jobs|artifacts)": self._of_run,
            rf"{_REPO}/actions/jobs/(\d+)/logs": self._log,
            rf"{_REPO}/actions/artifacts/(\d+)/zip": self._zip,
            f"{_REPO}/pulls": self._pulls,
            rf"{_REPO}/pulls/(\d+)": self._pull,
            rf"{_REPO}/((?:pulls|issues))/(\d+)/(files|reviews|comments)": self._of_pull,
        }

    def add_run(self, *jobs, artifacts=None, **fields):
        """`artifacts` maps names to zip files."""
        key, number = next(_ids), len(self.runs) + 1
        run = {"id": key, "name": "CI", "run_number": number, "run_attempt": 0, "event": "push"}
        run |= {"head_sha": f"{number:040x}", "head_branch": "main", "pull_requests": []}
        run |= {"display_title": f"Change {number}", "html_url": f"{_SITE}/actions/runs/{key}"}
        run |= {name: {"full_name": "acme/shop"} for name in ("repository", "head_repository")}
        run |= {"path": ".github/workflows/ci.yml"}
        run |= {"created_at": self.time.tick(), "_jobs": [], "_artifacts": []}
        self.runs.append(run)
        self.attempt(run, *(jobs or [job()]), artifacts=artifacts)
        run |= fields
        return run

    def attempt(self, run, *jobs, artifacts=None):
        run |= {"run_attempt": run["run_attempt"] + 1, "run_started_at": self.time.tick(1)}
        shared = {"run_attempt": run["run_attempt"], "started_at": self.time.tick(1)}
        for name, content in (artifacts or {}).items():
            key = next(_ids)
            artifact = {"id": key, "name": name, "size_in_bytes": len(content), "expired": False}
            artifact["archive_download_url"] = f"{self.origin}{_REPO}/actions/artifacts/{key}/zip"
            run["_artifacts"].append(artifact | {"created_at": self.time.tick(1), "_zip": content})
        shared |= {"status": "completed", "completed_at": self.time.tick(1)}
        run["_jobs"] += [shared | {"html_url": f"{_SITE}/job/{x['id']}"} | x for x in jobs]
        failed = any(each["conclusion"] == "failure" for each in jobs)
        run |= {"status": "completed", "conclusion": "failure" if failed else "success"}
        run |= {"updated_at": self.time.tick(1)}

    def add_pull(self, title="A change", body=None, files=("shop/cart.py",), **fields):
        number, now = len(self.pulls) + 1, self.time.tick()
        repo = {"full_name": "acme/shop"}
        pull = {"number": number, "title": title, "body": body, "state": "open", "draft": False}
        pull |= {"user": {"login": "dev"}, "labels": [], "html_url": f"{_SITE}/pull/{number}"}
        pull |= {"head": {"ref": f"topic-{number}", "sha": f"{number:040x}", "repo": repo}}
        pull |= {"base": {"ref": "main", "sha": "b" * 40, "repo": repo}}
        pull |= {"created_at": now, "updated_at": now, "closed_at": None, "merged_at": None}
        pull |= {"merge_commit_sha": "e" * 40, "_pulls/reviews": [], "_pulls/comments": []}
        usual = {"status": "modified", "additions": 2, "deletions": 1}
        listed = [usual | ({"filename": x} if isinstance(x, str) else x) for x in files]
        self.pulls.append(pull | {"_issues/comments": [], "_pulls/files": listed} | fields)
        return self.pulls[-1]

    def remark(self, pull, body, **fields):
        """A review if it has a `state`, and a comment on the diff if it has a `path`."""
        pull["updated_at"] = now = self.time.tick()
        made = {"id": next(_ids), "body": body, "user": {"login": "reviewer"}}
        made |= {"author_association": "MEMBER", "html_url": f"{pull['html_url']}#{made['id']}"}
        if fields.get("state") != "PENDING":
            made["submitted_at" if "state" in fields else "created_at"] = now
        made |= {"updated_at": now} | fields
        on_diff = "_pulls/comments" if "path" in fields else "_issues/comments"
        pull["_pulls/reviews" if "state" in fields else on_diff].append(made)
        return made

    def answer(self, request):
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return Answer(401, {"message": "Bad credentials"})
        if self.time.now >= self._reset:
            self._reset, self._used = int(self.time.now) + 3600, 0
        self._used += 1
        if self._used > self.limit:
            self.refused += 1
            answer = Answer(403, {"message": "API rate limit exceeded"})
        elif self.is_read_only and request.method != "GET":
            answer = _not_accessible()
        else:
            answer = super().answer(request)
        left = max(self.limit - self._used, 0)
        answer.headers |= {"x-ratelimit-remaining": left, "x-ratelimit-reset": self._reset}
        return answer

    def _counted(self, request, name, items):
        return self.paged(request, items, lambda x: {"total_count": len(items), name: _public(x)})

    def _runs(self, request):
        is_capped = any(name in request.query for name in _CAPPING)
        return self._counted(
            request, "workflow_runs", self.runs[::-1][: 1000 if is_capped else None]
        )

    def _run(self, request, key):
        found = _public(each for each in self.runs if each["id"] == int(key))
        return Answer(200, found[0]) if found else Answer(404, {"message": "Not Found"})

    def _of_run(self, request, key, name):
        [run] = [each for each in self.runs if each["id"] == int(key)]
        items = run[f"_{name}"]
        if name == "jobs" and request.get("filter") != "all":
            items = [each for each in items if each["run_attempt"] == run["run_attempt"]]
        return self._counted(request, name, items)

    def _log(self, request, key):
        [log] = [x["_log"] for run in self.runs for x in run["_jobs"] if x["id"] == int(key)]
        return Answer(410, {"message": "Gone"}) if log is None else self.storage.redirect(log)

    def _zip(self, request, key):
        [found] = [x for run in self.runs for x in run["_artifacts"] if x["id"] == int(key)]
        if found["expired"] or found["_zip"] is None:
            return Answer(410, {"message": "Artifact has expired"})
        return self.storage.redirect(found["_zip"])

    def _open(self, asked):
        def invalid(**error):
            return Answer(422, {"message": "Validation Failed", "errors": [error]})

        branch = asked["head"].removeprefix("acme:")
        for name, value in (("head", branch), ("base", asked["base"])):
            if not self.has_branch(value):
                return invalid(resource="PullRequest", field=name, code="invalid")
        if any(each["state"] == "open" for each in self._from(f"acme:{branch}")):
            return invalid(message=f"A pull request already exists for acme:{branch}.")
        if asked.get("draft") and self.drafts == "refused":
            return invalid(message="Draft pull requests are not supported in this repository.")
        if len(asked.get("body") or "") > 65_536:
            return invalid(message="body is too long (maximum is 65536 characters)")
        is_draft = bool(asked.get("draft")) and self.drafts == "allowed"
        pull = self.add_pull(asked["title"], asked.get("body"), draft=is_draft)
        pull["head"]["ref"], pull["base"]["ref"] = branch, asked["base"]
        return Answer(201, _public([pull])[0])

    def _from(self, head):
        """Without an owner, the filter is ignored."""
        owner, _, branch = head.rpartition(":")
        wanted = (branch, f"{owner}/shop")
        heads = ((x, (x["head"]["ref"], x["head"]["repo"]["full_name"])) for x in self.pulls)
        return [pull for pull, place in heads if place == wanted] if owner else self.pulls

    def _pull(self, request, number):
        if int(number) > len(self.pulls):
            return Answer(404, {"message": "Not Found"})
        pull = self.pulls[int(number) - 1]
        if request.method == "PATCH":
            pull |= json.loads(request.body) | {"updated_at": self.time.tick()}
        return Answer(200, _public([pull])[0])

    def _pulls(self, request):
        if request.method == "POST":
            return self._open(json.loads(request.body))
        state, sort = request.get("state", "open"), request.get("sort", "created")
        direction = request.get("direction", "desc" if sort == "created" else "asc")
        pulls = [x for x in self._from(request.get("head", "")) if state in ("all", x["state"])]
        pulls.sort(key=lambda each: each[f"{sort}_at"], reverse=direction == "desc")
        return self.paged(request, pulls, _public)

    def _of_pull(self, request, area, number, name):
        pull = self.pulls[int(number) - 1]
        if request.method == "GET":
            return self.paged(request, pull[f"_{area}/{name}"][:3000])
        asked = json.loads(request.body)
        if len(asked["body"]) > 65_536:
            return _invalid("body is too long (maximum is 65536 characters)")
        if area == "issues":
            return Answer(201, self._write(pull, asked["body"]))
        placed = asked["comments"] if name == "reviews" else [asked]
        if not all(x["side"] == "RIGHT" and self.in_diff(x["path"], x["line"]) for x in placed):
            return _invalid("Line could not be resolved")
        made = [self._write(pull, **x | {"commit_id": asked["commit_id"]}) for x in placed]
        if name == "comments":
            return Answer(201, made[0])
        state = "COMMENTED" if asked.get("event") == "COMMENT" else "PENDING"
        return Answer(200, self._write(pull, asked["body"], state=state))

    def _write(self, pull, body, **fields):
        kind = "Bot" if self.login.endswith("[bot]") else "User"
        return self.remark(pull, body, user={"login": self.login, "type": kind}, **fields)

    def _reply(self, request, number, key):
        pull = self.pulls[int(number) - 1]
        [first] = [each for each in pull["_pulls/comments"] if each["id"] == int(key)]
        if "in_reply_to_id" in first:
            return _invalid("Replies to replies are not supported")
        body = json.loads(request.body)["body"]
        return Answer(201, self._write(pull, body, path=first["path"], in_reply_to_id=first["id"]))

    def _comment(self, request, area, key):
        for pull in self.pulls:
            for each in (x for x in pull[f"_{area}/comments"] if x["id"] == int(key)):
                if request.method == "DELETE":
                    pull[f"_{area}/comments"].remove(each)
                    return Answer(204)
                if len(body := json.loads(request.body)["body"]) > 65_536:
                    return _invalid("body is too long (maximum is 65536 characters)")
                each |= {"body": body, "updated_at": self.time.tick()}
                return Answer(200, each)
        return Answer(404, {"message": "Not Found"})

    def _all_comments(self, request, area):
        every = (each for pull in self.pulls for each in pull[f"_{area}/comments"])
        found = [each for each in every if each["updated_at"] >= request.get("since", "")]
        found.sort(key=lambda x: x["updated_at"], reverse=request.get("direction") == "desc")
        return self.paged(request, found)

    def _user(self, request):
        is_app = self.login.endswith("[bot]")
        return _not_accessible() if is_app else Answer(200, {"login": self.login, "type": "User"})

    def _permission(self, request, login):
        return Answer(200, {"permission": self.permissions.get(login, "read")})


@contextmanager
def fake_github():
    with Storage(Time()) as storage, FakeGitHub(storage) as server:
        yield server
