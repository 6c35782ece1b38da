"""How a round can fail. Each has a stable code, for `status`, `doctor` and the fleet."""

import os
import traceback

from agentclient.errors import ClientError
from agentclient.policy.messages import Problem


class Failure(ClientError):
    failing = True  # whether it makes the device's health `failing`

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code = code

    def problem(self) -> Problem:
        return Problem(code=self.code, detail=str(self), failing=self.failing)


class LocalFailure(Failure):
    """This device's own files or code failed."""

    def __init__(self, stage: str, error: Exception) -> None:
        if isinstance(error, OSError):
            # Without the file's name, which may be a scratch name that differs each round.
            super().__init__("disk", f"Cannot use the client's files: {error.strerror or error}.")
        elif isinstance(error, ClientError):
            super().__init__(f"{stage}-failed", str(error))
        else:
            # Without the error's text, which could quote a command.
            frames = traceback.extract_tb(error.__traceback__)
            frame = next(
                (it for it in reversed(frames) if "agentclient" in it.filename), frames[-1]
            )
            place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
            detail = f"A sync met an internal error ({type(error).__name__} at {place})."
            super().__init__("internal-error", f"{detail} Upgrade the client, or report it.")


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
