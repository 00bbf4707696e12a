"""A stand-in for Langfuse on loopback. As its documentation says of the real one, it keeps a span
that arrives twice as two, replaces a score of the same id and timestamp, and may give empty pages.
"""

import json
import threading
from base64 import b64encode
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

from langfuse import LangfuseOtelSpanAttributes as Names

PUBLIC, SECRET = "pk-lf-test", "sk-lf-test-secret"
_FILTERS = {"sessionId": "sessionId", "name": "name", "isRootObservation": "isRootObservation"}


class Langfuse:
    def __init__(self):
        self.observations, self.scores, self.requests = [], {}, []
        # `fails` takes a request's path, and gives the status and body to answer it with, if any.
        self.fails, self.is_lagging = lambda path: None, False
        self._server = HTTPServer(("127.0.0.1", 0), _Handler)
        self._server.langfuse, self.url = self, f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def add(self, input, output, **more):
        number = len(self.observations)
        texts = [v if isinstance(v, str | None) else json.dumps(v) for v in (input, output)]
        self.observations.append(
            {"id": f"o{number:03}", "traceId": f"t{number}", "projectId": "p", "type": "SPAN"}
            | {"startTime": "2026-01-01T00:00:00Z", "isRootObservation": True}
            | dict(zip(("input", "output"), texts, strict=True))
            | more
        )

    def answer(self, path, query, body):
        if path == "/api/public/otel/v1/traces":
            for span in body["resourceSpans"][0]["scopeSpans"][0]["spans"]:
                self._add_span(span)
            return 200, {}
        if path == "/api/public/scores":
            self.scores |= {(score["id"], score["timestamp"]): score for score in body}
            return 202, {"message": "Accepted"}
        assert path == "/api/public/v2/observations"
        return 200, self._page(query)

    def _add_span(self, span):
        named = {a["key"]: a["value"]["stringValue"] for a in span["attributes"]}
        assert (len(bytes.fromhex(span["traceId"])), len(bytes.fromhex(span["spanId"]))) == (16, 8)
        prefix, start = f"{Names.OBSERVATION_METADATA}.", int(span["startTimeUnixNano"]) / 1e9
        self.add(
            named[Names.OBSERVATION_INPUT],
            named[Names.OBSERVATION_OUTPUT],
            id=span["spanId"],
            traceId=span["traceId"],
            name=span["name"],
            type=named[Names.OBSERVATION_TYPE].upper(),
            startTime=datetime.fromtimestamp(start, UTC).isoformat(),
            parentObservationId=span.get("parentSpanId"),
            isRootObservation="parentSpanId" not in span,
            sessionId=named[Names.TRACE_SESSION_ID],
            traceName=named[Names.TRACE_NAME],
            model=named[Names.OBSERVATION_MODEL],
            usageDetails=json.loads(named[Names.OBSERVATION_USAGE_DETAILS]),
            metadata={k.removeprefix(prefix): v for k, v in named.items() if k.startswith(prefix)},
        )

    def _page(self, query):
        wanted = {key: query[name] for name, key in _FILTERS.items() if name in query}
        wanted |= {f["column"]: f["value"] for f in json.loads(query.get("filter", "[]"))}
        found = [
            observation
            for observation in reversed([] if self.is_lagging else self.observations)
            if all(str(observation.get(k)).lower() == v.lower() for k, v in wanted.items())
        ]
        page, whole = int(query.get("cursor", 0)), query.get("expandMetadata", "").split(",")
        data = [
            o | {"metadata": {k: v if k in whole else v[:200] for k, v in about.items()}}
            for o in (found[2 * page - 2 : 2 * page] if page else [])
            for about in [o.get("metadata", {})]
        ]
        return {"data": data, "meta": {"cursor": str(page + 1)} if 2 * page < len(found) else {}}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        langfuse, url = self.server.langfuse, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        langfuse.requests.append(self.path)
        keys = b64encode(f"{PUBLIC}:{SECRET}".encode()).decode()
        assert self.headers["Authorization"] == f"Basic {keys}"
        status, reply = langfuse.fails(url.path) or langfuse.answer(
            url.path, dict(parse_qsl(url.query)), body and json.loads(body)
        )
        self.send_response(status)
        self.end_headers()
        self.wfile.write((reply if isinstance(reply, str) else json.dumps(reply)).encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass
