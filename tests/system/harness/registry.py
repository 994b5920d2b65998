"""A stand-in for a Confluent Schema Registry: the routes that serializers and loopseal use, on loopback."""

import http.server
import json
import re
import threading
import urllib.parse
import uuid


def error(code, message):
    return code // 100, {"error_code": code, "message": message}


class Registry:
    def __init__(self, tls=None):
        self.schemas = []  # The id of each is its index plus 1.
        self.subjects = {}  # The ids of each one's versions.
        self.requests = []  # (method, path without its query, headers)
        self.connection = None  # That of the latest request.
        # A function of those three that may give (status, body) or (status, body, headers) in its place.
        self.intercept = None
        self.contexts = {}  # Another Registry for each schema context, by a name such as ".team".
        registry = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def answer(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                request = self.command, self.path.partition("?")[0], self.headers
                registry.connection = self.connection
                registry.requests.append(request)
                instead = registry.intercept and registry.intercept(*request)
                status, value, *more = instead or registry.route(self.command, self.path, body)
                data = value if isinstance(value, bytes) else json.dumps(value).encode()
                self.send_response(status)
                self.send_header("Content-Length", len(data))
                for header in dict(*more).items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(data)

            do_GET = do_POST = answer

            def log_message(self, *_):
                pass

        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def add(self, subject, schema, **fields):
        """Registers a schema, as text or as a JSON value, and returns its id."""
        text = schema if isinstance(schema, str) else json.dumps(schema)
        entry = {"schema": text, "guid": str(uuid.uuid5(uuid.NAMESPACE_OID, text)), **fields}
        if entry.get("schemaType") == "AVRO":
            del entry["schemaType"]  # The default, which a registry leaves out.
        if entry not in self.schemas:
            self.schemas.append(entry)
        number = self.schemas.index(entry) + 1
        if number not in self.subjects.setdefault(subject, []):
            self.subjects[subject].append(number)
        return number

    def version(self, subject, version):
        number = self.subjects[subject][version - 1]
        return 200, self.schemas[number - 1] | {"subject": subject, "version": version, "id": number}

    def route(self, method, path, body):
        path, _, query = path.partition("?")
        wanted = urllib.parse.parse_qs(query).get("subject", [None])[0]
        for name, context in self.contexts.items():
            if wanted in context.subjects:
                status, entry = context.route(method, path, body)
                return status, entry | {"subject": f":{name}:{wanted}"}
            if f"/:{name}:" in urllib.parse.unquote(path):
                return context.route(method, urllib.parse.unquote(path).replace(f":{name}:", ""), body)
        if match := re.fullmatch(r"/schemas/(?:ids/(\d+)|guids/([\w-]+))", path):
            if match[1] and int(match[1]) >= 2**31:
                return 404, {"error_code": 404, "message": "HTTP 404 Not Found"}
            for number, entry in enumerate(self.schemas, 1):
                if match[1] == str(number) or match[2] == entry["guid"]:
                    return 200, entry
            return error(40403, "Schema not found")
        match = re.fullmatch(r"/subjects/([^/]+)(/versions)?(?:/(\d+))?", path)
        if not match:
            return 404, {"error_code": 404, "message": "HTTP 404 Not Found"}
        subject = urllib.parse.unquote(match[1])
        if method == "POST" and match[2]:
            number = self.add(subject, **json.loads(body))
            return self.version(subject, self.subjects[subject].index(number) + 1)
        if subject not in self.subjects:
            return error(40401, "Subject not found")
        for version, number in enumerate(self.subjects[subject], 1):
            if match[3] == str(version) or (
                body and json.loads(body)["schema"] == self.schemas[number - 1]["schema"]
            ):
                return self.version(subject, version)
        return error(40403, "Schema not found") if body else error(40402, "Version not found")

    def asked(self, path):
        return sum(request[1] == path for request in self.requests)
