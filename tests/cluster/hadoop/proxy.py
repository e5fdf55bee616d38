"""A proxy in front of MinIO that behaves as an S3 server that ignores `If-None-Match`."""

from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock, Thread
from urllib.parse import unquote, urlsplit

from tests.cluster.hadoop.servers import HOST, reserve_address


@contextmanager
def start_unconditional_proxy(delete_object):
    """Yield the proxy's URL and the list of the paths that are PUT through it.

    The header is signed and cannot be dropped. A refused request is therefore sent again after `delete_object(path)`.
    """
    put_paths = []
    lock = Lock()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def forward(self):
            body = self.read_body()
            path = unquote(urlsplit(self.path).path)
            with lock:
                put_paths.extend([path] * (self.command == "PUT"))
                response, content = self.request_upstream(body)
                if response.status == 412 and "If-None-Match" in self.headers:
                    delete_object(path)
                    response, content = self.request_upstream(body)
            self.send_response_only(response.status)
            for name, value in response.getheaders():
                if name.lower() != "transfer-encoding":
                    self.send_header(name, value)
            if response.getheader("Content-Length") is None:
                self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def read_body(self):
            """Return the body as it was sent, with the framing of a chunked transfer."""
            if self.headers.get("Transfer-Encoding") != "chunked":
                return self.rfile.read(int(self.headers.get("Content-Length", 0)))
            body, size = b"", None
            while size != 0:
                size = int(line := self.rfile.readline(), 16)
                body += line + self.rfile.read(size + 2)
            return body

        def request_upstream(self, body):
            with closing(HTTPConnection(reserve_address("minio"), timeout=60)) as connection:
                connection.request(self.command, self.path, body, dict(self.headers))
                response = connection.getresponse()
                return response, response.read()

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward

    with ThreadingHTTPServer((HOST, 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{HOST}:{server.server_port}", put_paths
        finally:
            server.shutdown()
