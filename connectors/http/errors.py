"""How a request fails. No message holds a token or a signed address."""

from warehouse.errors import LorehouseError


class ServiceError(LorehouseError):
    """The service gave no usable answer."""


class UnavailableError(ServiceError):
    """Trouble that may pass, such as a broken connection or HTTP 502."""

    def __init__(self, message: str, *, may_have_acted: bool = True) -> None:
        super().__init__(message)
        self.may_have_acted = may_have_acted


class RateLimitedError(ServiceError):
    """The wait is longer than the client's patience."""


class TooLargeError(ServiceError):
    """The answer is larger than the caller will take."""


class RefusedError(ServiceError):
    """Asking again would get the same answer."""

    def __init__(self, message: str, status: int, body: bytes, *, by_storage: bool) -> None:
        super().__init__(message)
        self.status = status
        self.body = body
        self.by_storage = by_storage  # By the host that the service redirected us to.

    @property
    def is_gone(self) -> bool:
        """Whether only this one thing is out of reach, while the token is good."""
        return self.by_storage or self.status in (404, 410)
