"""Which account of this machine is at the other end of a connection. Only Linux tells."""

import socket
import struct
import sys
from contextlib import suppress
from ipaddress import ip_address

# From sock_diag(7): a header and an inet_diag_req_v2 go in, and an inet_diag_msg comes back.
_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _REQUEST = 4, 20, 1
_QUESTION = struct.Struct("=IHH8x BB2xI 4s16s16s4x8s")
_ANSWER = struct.Struct("=4xH10x 64xI")
_ANY_STATE, _ANY_SOCKET = 2**32 - 1, b"\xff" * 8

_End = tuple[str, int | None]


def account_of(client: _End | None, server: _End | None) -> int | None:
    """The user id that owns the client's socket; None if it is elsewhere, or cannot be known."""
    if sys.platform != "linux" or not client or not server:
        return None
    with (
        suppress(OSError, ValueError, struct.error),
        socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel,
    ):
        source, target = ip_address(client[0]), ip_address(server[0])
        family = socket.AF_INET if source.version == 4 else socket.AF_INET6
        header = _QUESTION.size, _SOCK_DIAG_BY_FAMILY, _REQUEST
        ends = struct.pack("!HH", client[1], server[1]), source.packed, target.packed
        kernel.send(
            _QUESTION.pack(*header, family, socket.IPPROTO_TCP, _ANY_STATE, *ends, _ANY_SOCKET)
        )
        kind, account = _ANSWER.unpack_from(kernel.recv(1024, socket.MSG_DONTWAIT))
        return int(account) if kind == _SOCK_DIAG_BY_FAMILY else None
    return None
