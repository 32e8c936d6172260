import socket

from indexer.search.web.server import Listener


def test_a_connection_sends_a_body_without_waiting_for_an_acknowledgement():
    with (
        Listener("127.0.0.1", 0) as listener,
        socket.create_connection(("127.0.0.1", listener.port)),
        listener._socket.accept()[0] as accepted,
    ):
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
