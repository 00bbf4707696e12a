"""An OpenID Connect provider on loopback. Whoever comes to it is the person in `claims`."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt

CLIENT, SECRET = "studio", "the-client-secret-of-32-characters"


class Identity(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.asked = f"http://127.0.0.1:{self.server_port}", {}
        self.claims, self.in_token_only = {}, {}
        self.environment = {
            "STUDIO_OIDC_ISSUER": self.url,
            "STUDIO_OIDC_CLIENT_ID": CLIENT,
            "STUDIO_OIDC_CLIENT_SECRET": SECRET,
            "STUDIO_OIDC_NAME": "Campus ID",
        }
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def knows(self, name, **more):
        self.claims = {"sub": name, "name": name.title(), "email": f"{name}@example.com"}
        self.claims |= {"email_verified": True} | more

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, provider = urlsplit(self.path), self.server
        if url.path == "/authorization":
            code, query = secrets.token_hex(8), dict(parse_qsl(url.query))
            provider.asked[code] = query
            back = urlencode({"code": code, "state": query["state"]})
            self.reply({}, 302, Location=f"{query['redirect_uri']}?{back}")
        elif url.path == "/userinfo":
            self.reply(provider.claims)
        else:
            ends = {
                f"{n}_endpoint": f"{provider.url}/{n}"
                for n in ("authorization", "token", "userinfo")
            }
            self.reply(ends | {"issuer": provider.url, "jwks_uri": f"{provider.url}/keys"})

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        provider = self.server
        asked = provider.asked.pop(form["code"], {})
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        if (asked.get("code_challenge"), form["client_secret"]) != (proof.decode()[:43], SECRET):
            return self.reply({"error": "invalid_grant"}, 400)
        token = provider.claims | {"iss": provider.url, "aud": CLIENT, "exp": time.time() + 60}
        signed = jwt.encode(token | provider.in_token_only, jwt.Key.load(SECRET, "HS256"))
        return self.reply({"access_token": "granted", "token_type": "Bearer", "id_token": signed})

    def reply(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Type": "application/json"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
