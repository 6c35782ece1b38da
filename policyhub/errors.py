"""The server's exception tree. Needs no Django."""

from typing import Any


class Refused(Exception):
    """A request that is turned down: the text says what was wrong and what to do next.

    Pages, the API and the command all show it. `field` names the form or JSON field at fault, and
    `extra` joins the API's answer.
    """

    status = 400
    code = "refused"

    def __init__(
        self,
        detail: str,
        *,
        code: str | None = None,
        status: int | None = None,
        field: str | None = None,
        extra: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code or self.code
        self.status = status or self.status
        self.field = field
        self.extra = extra or {}


class Forbidden(Refused):
    status = 403
    code = "forbidden"


class Conflict(Refused):
    status = 409
    code = "conflict"


class TooLarge(Refused):
    status = 413
    code = "too-large"
