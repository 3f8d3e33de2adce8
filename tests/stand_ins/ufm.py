"""UFM's partition API over HTTPS on loopback, after NVIDIA's REST guide and what its public clients work around."""

import base64
import json
import re
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

TOKEN = "Zq7stand1nT0ken"
USERNAME, PASSWORD = "admin", "pä55 word"
RATES = (2.5, 5, 10, 14, 20, 25, 30, 40, 56, 60, 80, 100, 112, 120, 168, 200, 300)


class Refused(Exception):
    pass


def require(condition, status=400):
    if not condition:
        raise Refused(status)


def key_of(text):
    require(re.fullmatch(r"0x[0-9a-fA-F]{1,4}", text) and 1 <= int(text, 16) <= 0x7FFE)
    return int(text, 16)


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        length = int(self.headers.get("Content-Length", 0))
        body = json.loads(self.rfile.read(length)) if length else None
        try:
            status, text = 200, json.dumps(self.server.serve(self.command, self.path, self.headers, body))
        except Refused as refusal:  # An error's body need not be JSON, or discreet.
            status, text = refusal.args[0], f"<html>refused: {self.headers['Authorization']}</html>"
        self.send_response(status)
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *_arguments):
        pass


class Ufm(ThreadingHTTPServer):
    def __init__(self, folder, on_change=lambda ufm: None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.ca_file = f"https://127.0.0.1:{self.server_port}", str(folder / "ufm.pem")
        self.partitions, self.writes, self.on_change = {}, [], on_change
        self.ignores_writes = False
        key = str(folder / "ufm.key")
        making = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=ufm"
        files = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", self.ca_file]
        subprocess.run([*making.split(), *files], check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.ca_file, key)
        self.socket = context.wrap_socket(self.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_error):
        self.shutdown()
        self.server_close()

    def serve(self, method, target, headers, body):
        url = urlsplit(target)
        _root, prefix, path = url.path.split("/", 2)
        basic = base64.b64encode(f"{USERNAME}:{PASSWORD}".encode()).decode()
        require(headers["Authorization"] == f"Basic {({'ufmRestV3': TOKEN, 'ufmRest': basic}).get(prefix)}", 401)
        if path == "app/ufm_version":
            return {"ufm_release_version": "6.18.0-5"}
        require(path.startswith("resources/pkeys"), 404)
        rest = path.removeprefix("resources/pkeys").strip("/")
        if method == "GET":
            partition, parts = self.partitions.get(key_of(rest)), parse_qs(url.query)
            hidden = [key for key, flag in (("guids", "guids_data"), ("qos_conf", "qos_conf")) if flag not in parts]
            return {key: value for key, value in (partition or {}).items() if key not in hidden}
        self.writes.append((method, rest))
        if not self.ignores_writes:
            self.change(method, rest, body)
            self.on_change(self)
        return {}

    def change(self, method, rest, body):
        if method == "DELETE":
            require(self.partitions.pop(key_of(rest), None), 404)
            return
        pkey = key_of(body["pkey"])
        require(method == "POST" or pkey in self.partitions, 404)
        if rest == "qos_conf":
            require(body["mtu_limit"] in (2, 4) and body["rate_limit"] in RATES and 0 <= body["service_level"] <= 15)
            self.partitions[pkey]["qos_conf"] = {key: body[key] for key in ("mtu_limit", "rate_limit", "service_level")}
            return
        require(all(re.fullmatch(r"(0x)?[0-9a-fA-F]{16}", guid) for guid in body["guids"]))
        levels = [body.get("membership", "full")] * len(body["guids"])
        if method == "PUT":  # POST passes over `memberships`.
            levels = body.get("memberships", levels)
        qos = {"mtu_limit": 2, "rate_limit": 2.5, "service_level": 0}
        new = {"partition": f"api_pkey_{pkey:#x}", "guids": [], "qos_conf": qos}
        partition = self.partitions.setdefault(pkey, new)
        members = {entry["guid"]: entry for entry in partition["guids"]} if method == "POST" else {}
        for guid, level in zip(body["guids"], levels, strict=True):
            members[guid[-16:]] = {"guid": guid[-16:], "membership": level, "index0": body.get("index0", False)}
        partition.update(guids=list(members.values()), ip_over_ib=body.get("ip_over_ib", True))
        if not members:
            del self.partitions[pkey]

    def add(self, pkey, *guids, **flags):
        """As another tool would."""
        self.change("POST", "", {"pkey": hex(pkey), "guids": guids, **flags})

    def members(self, pkey):
        return {f"0x{entry['guid']}": entry["membership"] for entry in self.partitions[pkey]["guids"]}

    def partitions_conf(self, default_membership):
        """What UFM hands to its opensm."""
        rules = [f"management=0x7fff, ipoib : ALL={default_membership}, SELF=full;"]
        for pkey, partition in self.partitions.items():
            first = ", indx0" * any(entry["index0"] for entry in partition["guids"])
            head = (
                f"{partition['partition']}={pkey:#x}, ipoib{first}, mtu={3 + partition['qos_conf']['mtu_limit'] // 2}"
            )
            rules.append(f"{head} : {', '.join(f'{guid}={level}' for guid, level in self.members(pkey).items())};")
        return "\n".join(rules) + "\n"
