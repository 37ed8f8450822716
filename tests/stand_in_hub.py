"""As much of the Hugging Face Hub as publishing and fetching use, in memory and on the loopback."""

import json
from base64 import b64decode
from contextlib import contextmanager
from hashlib import sha1
from threading import Thread

import pytest
from flask import Flask, Response, request
from huggingface_hub import constants
from werkzeug.serving import WSGIRequestHandler, make_server

TOKEN = "hf_stand_in"


class Hub:
    def __init__(self):
        self.commits, self.private, self.requests = {}, {}, []
        self.app = app = Flask("hub")
        app.before_request(self._admit)
        app.post("/api/validate-yaml", endpoint="yaml")(lambda: {"errors": [], "warnings": []})
        app.post("/api/repos/create")(self._create)
        app.get("/api/models/<owner>/<name>")(self._info)
        app.put("/api/models/<owner>/<name>/settings")(self._settings)
        app.post("/api/models/<owner>/<name>/preupload/main")(self._preupload)
        app.post("/api/models/<owner>/<name>/commit/main")(self._commit)
        app.get("/<owner>/<name>/resolve/<revision>/<path:file>")(self._resolve)

    def files(self, repository):
        return [{}, *self.commits[repository].values()][-1]

    def put(self, repository, files, private=False):
        self.private.setdefault(repository, private)
        commits = self.commits.setdefault(repository, {})
        commit = sha1(repr((repository, len(commits))).encode()).hexdigest()
        commits[commit] = self.files(repository) | files
        return commit

    def _admit(self):
        self.requests.append(request.path)
        known = request.headers.get("Authorization") == f"Bearer {TOKEN}"
        if request.method not in ("GET", "HEAD") and not known:
            return {"error": "Invalid credentials"}, 401
        if "owner" in (request.view_args or ()):
            self.asked = "{owner}/{name}".format(**request.view_args)
            if self.asked not in self.commits or (self.private[self.asked] and not known):
                return {"error": "Repository not found"}, 404, {"X-Error-Code": "RepoNotFound"}

    def _create(self):
        asked = request.json
        repository = f"{asked['organization']}/{asked['name']}"
        self.put(repository, {}, asked.get("private") or asked.get("visibility") == "private")
        return {"url": f"{request.host_url}{repository}"}

    def _info(self, **_):
        siblings = [{"rfilename": file} for file in self.files(self.asked)]
        return {"id": self.asked, "private": self.private[self.asked], "siblings": siblings}

    def _settings(self, **_):
        asked = request.json
        self.private[self.asked] = asked.get("private") or asked.get("visibility") == "private"
        return {}

    def _preupload(self, **_):
        plain = {"uploadMode": "regular", "shouldIgnore": False}
        return {"files": [{"path": each["path"], **plain} for each in request.json["files"]]}

    def _commit(self, **_):
        lines = [json.loads(line) for line in request.data.splitlines()]
        added = [line["value"] for line in lines if line["key"] == "file"]
        commit = self.put(self.asked, {each["path"]: b64decode(each["content"]) for each in added})
        return {"commitOid": commit, "commitUrl": f"{request.host_url}{self.asked}/commit/{commit}"}

    def _resolve(self, revision, file, **_):
        commits = self.commits[self.asked]
        commit = list(commits)[-1] if revision == "main" else revision
        if commit not in commits:
            return "", 404, {"X-Error-Code": "RevisionNotFound"}
        if file not in commits[commit]:
            return "", 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}
        content = commits[commit][file]
        headers = {"X-Repo-Commit": commit, "ETag": f'"{sha1(content).hexdigest()}"'}
        return Response(content, headers=headers)


class _Quiet(WSGIRequestHandler):
    def log(self, *_):
        pass


@contextmanager
def serving(folder):
    """This process and its children know no other hub, and have their cache under `folder`."""
    hub = Hub()
    server = make_server("127.0.0.1", 0, hub.app, request_handler=_Quiet)
    Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    address, cache = f"http://127.0.0.1:{server.port}", str(folder / "hub")
    variables = {"HF_ENDPOINT": address, "HF_HOME": str(folder), "HF_HUB_CACHE": cache}
    variables |= {"HF_TOKEN": TOKEN, "HF_HUB_OFFLINE": "0", "HF_HUB_DISABLE_TELEMETRY": "1"}
    variables |= {"HF_HUB_DISABLE_XET": "1", "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
    read_at_import = {"ENDPOINT": address, "HUGGINGFACE_CO_URL_TEMPLATE": template}
    read_at_import |= {"HF_HUB_CACHE": cache, "HF_HUB_OFFLINE": False, "HF_HUB_DISABLE_XET": True}
    read_at_import |= {"HF_HUB_DISABLE_TELEMETRY": True, "HF_TOKEN_PATH": str(folder / "token")}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        for name, value in read_at_import.items():
            patch.setattr(constants, name, value)
        try:
            yield hub
        finally:
            server.shutdown()
            server.server_close()
