"""As much of AWX's API as the modules of awx.awx need to create objects. It checks no object's fields."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

API = "/api/v2/"
JOB_DONE = {"status": "successful", "failed": False, "finished": "now", "event_processing_finished": True}
KINDS_OF = {"unified_job_templates": ("job_templates", "workflow_approval_templates")}


class Awx:
    def __init__(self):
        self.objects, self.linked, self.surveys = {}, {}, {}
        self.create("organizations", {"name": "Default"})
        self.create("credential_types", {"name": "Machine", "kind": "ssh"})

    def create(self, kind, fields):
        number = len(self.objects) + 1
        url = f"{API}{kind}/{number}/"
        related = {name: f"{url}{name}/" for name in ("survey_spec", "update")}
        own = {"id": number, "kind_": kind, "type": kind[:-1], "url": url, "related": related}
        self.objects[number] = {"summary_fields": {}, "scm_revision": "", **fields, **own}
        return self.objects[number]

    def find(self, kind, **wanted):
        found = [entry for entry in self.objects.values() if entry["kind_"] in KINDS_OF.get(kind, [kind])]
        for key, value in wanted.items():
            found = [entry for entry in found if str(entry.get(key)) == str(value)]
        return found

    def linked_to(self, entry, relation):
        return [self.objects[number] for number in self.linked.get((entry["id"], relation), [])]

    def get(self, kind, number, relation, query):
        if not number:
            found = self.find(kind, **query)
        elif relation == "survey_spec":
            return self.surveys.get(number, {})
        elif relation:
            found = self.linked_to(self.objects[number], relation)
        else:
            return self.objects[number]
        return {"count": len(found), "next": None, "results": found}

    def post(self, kind, number, relation, body):
        if not number:
            return 201, self.create(kind, body)
        if relation == "survey_spec":
            self.surveys[number] = body
            return 200, {}
        if relation == "update":
            return 202, self.create("updates", {**JOB_DONE, "started": "now", "elapsed": 0})
        if relation == "create_approval_template":
            approval = self.create("workflow_approval_templates", body)
            self.objects[number]["unified_job_template"] = approval["id"]
            self.objects[number]["related"]["unified_job_template"] = approval["url"]
            return 201, approval
        self.linked.setdefault((number, relation), []).append(body["id"])
        return 204, None

    def answer(self, method, url, body):
        parts = urlsplit(url)
        kind, number, relation = [*parts.path.removeprefix(API).strip("/").split("/"), "", ""][:3]
        place = (kind, int(number or 0), relation)
        if method == "GET":
            return 200, self.get(*place, dict(parse_qsl(parts.query)))
        if method == "PATCH":
            self.objects[int(number)].update(body)
            return 200, self.objects[int(number)]
        return self.post(*place, body)


@contextlib.contextmanager
def serving(awx):
    """Give its URL, on loopback."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            code, content = awx.answer(self.command, self.path, json.loads(body or "{}"))
            self.send_response(code)
            self.send_header("X-API-Product-Name", "AWX")
            self.send_header("X-API-Product-Version", "24.6.1")
            self.end_headers()
            self.wfile.write(b"" if content is None else json.dumps(content).encode())

        do_GET = do_POST = do_PATCH = answer

        def log_message(self, *_arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
