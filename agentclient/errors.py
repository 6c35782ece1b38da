"""The root of the client's exception tree."""


class ClientError(Exception):
    """A failure to show the user: its text says what was wrong, where, and what to do next."""


class LimitError(ClientError):
    """Input passed a documented limit, which the text names."""
