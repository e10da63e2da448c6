"""A SOCKS5 proxy that leads every connection to one loopback port, whatever name is asked for."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager

_CONNECT_BY_NAME = b"\x05\x01\x00\x03"


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\x05\x00")
        assert self.rfile.read(4) == _CONNECT_BY_NAME
        self.rfile.read(self.rfile.read(1)[0] + 2)
        with socket.create_connection(("127.0.0.1", self.server.target)) as target:
            self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
            other = {self.request: target, target: self.request}
            while data := (source := select.select(other, [], [])[0][0]).recv(65536):
                other[source].sendall(data)


@contextmanager
def socks_proxy(port):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Handler) as server:
        server.target = port
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"socks5://127.0.0.1:{server.server_address[1]}"
        server.shutdown()
