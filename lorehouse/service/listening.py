"""Takes the service's ports before anything else starts, so that a busy one is a clear error."""

import errno
import ipaddress
import socket

from warehouse.errors import InputError, LorehouseError


def listen(host: str, port: int, option: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, TypeError) as error:  # The second, for a name that cannot be encoded.
        code = getattr(error, "errno", None)
        if code == errno.EADDRINUSE:
            raise LorehouseError(f"port {port} is in use: choose another with {option}") from None
        reason = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise InputError(f"cannot listen on {host}:{port}: {reason}") from None


def is_on_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
