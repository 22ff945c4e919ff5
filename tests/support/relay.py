"""A TCP relay on loopback, with which a test breaks connections that it does not hold."""

import socket
import threading
from contextlib import suppress
from typing import Self

from support.cluster import free_port


class Relay:
    def __init__(self, target: int) -> None:
        self.port = free_port()
        self._target = target
        self._listener = socket.create_server(("127.0.0.1", self.port))
        self._sockets: list[socket.socket] = []
        self._doom = b""
        self.answers_lost = 0
        threading.Thread(target=self._accept, daemon=True).start()

    def lose_answer_to(self, text: bytes) -> None:
        """The next request with this in it arrives, and its connection ends before the answer."""
        self._doom = text

    def close(self) -> None:
        """Ends its connections, and refuses new ones."""
        for one in [self._listener, *self._sockets]:
            self._end(one)
            one.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                caller = self._listener.accept()[0]
                server = socket.create_connection(("127.0.0.1", self._target))
                self._sockets += [caller, server]
                for ends in ((caller, server), (server, caller)):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            while data := source.recv(1 << 20):
                if self._doom and self._doom in data:
                    self._doom = b""
                    self.answers_lost += 1
                    self._end(source)
                    sink.sendall(data)
                    return
                sink.sendall(data)
        self._end(sink)

    @staticmethod
    def _end(one: socket.socket) -> None:
        with suppress(OSError):
            one.shutdown(socket.SHUT_RDWR)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
