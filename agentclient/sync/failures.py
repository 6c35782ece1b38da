"""How a round can fail. Each has a stable code, for `status`, `doctor` and the fleet."""

from agentclient.errors import ClientError


class Failure(ClientError):
    failing = True  # whether it makes the device's health `failing`

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code = code


class Waiting(Failure):
    """Nothing is wrong with this device, and a later round may succeed."""

    failing = False


class Unreachable(Waiting):
    """No answer came that is surely the server's."""

    def __init__(self, code: str, detail: str, *, status: int = 0, retry_after: float = 0) -> None:
        super().__init__(code, detail)
        self.status = status
        self.retry_after = retry_after


class Rejected(Failure):
    """The server itself said no."""

    def __init__(self, code: str, detail: str, status: int) -> None:
        super().__init__(code, detail)
        self.status = status
