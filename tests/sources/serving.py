"""What the stand-ins share: a certificate authority, and an HTTP server on loopback that speaks TLS."""

import json
import ssl
import sys
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
import trustme

authority = cache(trustme.CA)


@cache
def tls_context(name="127.0.0.1"):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority().issue_cert(name).configure_cert(context)
    return context


@pytest.fixture
def trusted(monkeypatch, tmp_path_factory):
    """The stand-ins' authority, named as a user would name their own."""
    path = tmp_path_factory.getbasetemp() / "authority.pem"
    authority().cert_pem.write_to_path(path)
    monkeypatch.setenv("SSL_CERT_FILE", str(path))
    monkeypatch.delenv("REQUESTS_CA_BUNDLE", raising=False)


class Server(ThreadingHTTPServer):
    def __init__(self, handler, certified="127.0.0.1"):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"{'https' if certified else 'http'}://127.0.0.1:{self.server_port}"
        if certified:
            context = tls_context(certified)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)

    def __enter__(self):
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # a client may hang up, or refuse the certificate
            super().handle_error(request, client_address)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.route()

    def do_POST(self):
        self.route()

    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", headers=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        usual = {"content_length": len(data), "content_type": "application/json", "connection": "close"}
        for name, value in (usual | (headers or {})).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(data)

    def send_chunk(self, data):
        self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
