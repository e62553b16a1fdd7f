"""Buildkite's REST API for the pipeline acme/shop, on loopback."""

import hashlib
import re
import uuid
from contextlib import contextmanager
from fnmatch import fnmatch
from itertools import count

from tests.support.loopback import TOKEN, Answer, Loopback, Storage, Time

_BUILDS = "/v2/organizations/acme/pipelines/shop/builds"
_FINISHED = ("passed", "failed", "blocked", "canceled")
_ids = (str(uuid.UUID(int=number)) for number in count(1))


def job(name="tests", state="passed", log=b"", artifacts=None, **fields):
    """`artifacts` maps paths to contents; None is one in a bucket that refuses us."""
    usual = {"id": next(_ids), "type": "script", "name": name, "step_key": None, "state": state}
    usual |= {"exit_status": {"passed": 0, "failed": 1}.get(state), "soft_failed": False}
    usual |= {"retried": False, "retried_in_job_id": None, "retries_count": None}
    usual |= {"parallel_group_index": None, "parallel_group_total": None}
    files = {next(_ids): each for each in (artifacts or {}).items()}
    return usual | {"_log": log, "_artifacts": files, "_artifact_state": "finished"} | fields


class FakeBuildkite(Loopback):
    def __init__(self, storage):
        super().__init__(storage.time)
        self.url, self.storage, self.builds = f"{self.origin}/v2", storage, []
        self.scopes = {"read_builds", "read_build_logs", "read_artifacts"}
        self.limit, self.refused, self._window, self._used = 50, 0, 0, 0
        self.routes = {
            _BUILDS: self._list,
            rf"{_BUILDS}/(\d+)/jobs/([\w-]+)/log(\.txt)?": self._log,
            rf"{_BUILDS}/(\d+)/artifacts": self._artifacts,
            rf"{_BUILDS}/(\d+)/jobs/([\w-]+)/artifacts/([\w-]+)/download": self._download,
        }

    def add_build(self, *jobs, state="passed", **fields):
        number = 2 * len(self.builds) + 1  # Numbers have gaps.
        build = {"id": next(_ids), "number": number, "state": state, "blocked": False}
        build |= {"commit": f"{number:040x}", "branch": "main", "message": f"Change {number}"}
        build |= {"web_url": f"https://buildkite.example/acme/shop/builds/{number}"}
        build |= {"pull_request": None, "source": "webhook", "jobs": list(jobs or [job()])}
        build |= {"created_at": self.time.tick(), "started_at": self.time.tick(1)}
        build |= {"finished_at": self.time.tick(1) if state in _FINISHED else None}
        self.builds.append(build | fields)
        return self.builds[-1]

    def retry(self, build, old, new):
        old |= {"retried": True, "retried_in_job_id": new["id"]}
        new |= {"retries_count": (old["retries_count"] or 0) + 1}
        build["jobs"].append(new)
        build["state"] = new["state"]

    def answer(self, request):
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return Answer(401, {"message": "Authentication required"})
        if self.time.now >= self._window + 60:
            self._window, self._used = self.time.now, 0
        self._used += 1
        reset = int(self._window + 60 - self.time.now)
        if self._used > self.limit:
            self.refused += 1
            said = {"message": "Too many", "scope": "rest_user", "limit": self.limit}
            answer = Answer(429, said | {"current": self._used, "reset": reset})
        else:
            answer = super().answer(request)
        for prefix, limit in (("RateLimit", 4 * self.limit), ("RateLimit-User", self.limit)):
            stated = {"Limit": limit, "Remaining": max(limit - self._used, 0), "Reset": reset}
            answer.headers |= {f"{prefix}-{name}": value for name, value in stated.items()}
        return answer

    def _list(self, request):
        builds = self.builds[::-1]
        if since := request.get("finished_from"):
            builds = [each for each in builds if (each["finished_at"] or "") >= since]
        if states := request.query.get("state[]") or request.query.get("state"):
            states = [*states, *(_FINISHED if "finished" in states else ())]
            builds = [each for each in builds if each["state"] in states]
        return self.paged(request, builds, lambda page: [self._shown(request, x) for x in page])

    def _shown(self, request, build):
        times = {"started_at": build["started_at"], "finished_at": build["finished_at"]}
        jobs = [
            {key: value for key, value in (times | each).items() if key[0] != "_"}
            for each in build["jobs"]
            if not each.get("retried") or request.get("include_retried_jobs") == "true"
        ]
        pipeline = {"slug": "shop", "repository": "git@github.example:acme/store.git"}
        shown = build | {"jobs": jobs, "pipeline": pipeline}
        return {key: value for key, value in shown.items() if not request.get(f"exclude_{key}")}

    def _jobs(self, number):
        [build] = [each for each in self.builds if each["number"] == int(number)]
        return {each["id"]: each for each in build["jobs"] if each["type"] == "script"}

    def _log(self, request, number, job_id, raw):
        if "read_build_logs" not in self.scopes:
            return Answer(403, {"message": "Your token doesn't have the read_build_logs scope"})
        if (log := self._jobs(number).get(job_id, {}).get("_log")) is None:
            return Answer(404, {"message": "Not Found"})
        if not raw and request.headers["Accept"] != "text/plain":
            return Answer(200, {"content": log.decode(), "size": len(log), "header_times": []})
        if not request.headers["Range"]:
            return Answer(200, log)
        if not (suffix := re.fullmatch(r"bytes=-(\d+)", request.headers["Range"])):
            return Answer(400, {"message": "Unsupported range"})
        start = max(len(log) - int(suffix[1]), 0)
        stated = {"Content-Range": f"bytes {start}-{len(log) - 1}/{len(log)}"}
        return Answer(206, log[start:], stated) if log else Answer(416)

    def _artifacts(self, request, number):
        base = f"{self.origin}{_BUILDS}/{number}/jobs"
        listed = [
            {"id": key, "job_id": each["id"], "path": path, "state": each["_artifact_state"]}
            | {
                "file_size": len(content or b"?"),
                "sha1sum": hashlib.sha1(content or b"").hexdigest(),
            }
            | {"download_url": f"{base}/{each['id']}/artifacts/{key}/download"}
            for each in self._jobs(number).values()
            for key, (path, content) in each["_artifacts"].items()
            if request.get("state") in (None, each["_artifact_state"])
            and fnmatch(path, request.get("path", "*"))
        ]
        return self.paged(request, listed)

    def _download(self, request, number, job_id, key):
        return self.storage.redirect(self._jobs(number)[job_id]["_artifacts"][key][1])


@contextmanager
def fake_buildkite():
    with Storage(Time()) as storage, FakeBuildkite(storage) as server:
        yield server
