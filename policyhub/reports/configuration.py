"""What a client needs in order to enroll."""

from policyhub.policies import delivery


def for_token(server: str, secret: str) -> dict[str, str]:
    """It names no groups: the token gives them, so that the server can also take them away."""
    return {"server": server, "token": secret, "root_sha256": delivery.current().root_sha256}
