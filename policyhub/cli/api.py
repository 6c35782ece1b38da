"""The REST client of the commands that take $POLICYHUB_URL and $POLICYHUB_TOKEN."""

import os
import ssl
import urllib.request
from collections.abc import Iterator, Mapping
from typing import IO, Any
from urllib.parse import urlencode, urlsplit

import truststore
import urllib3

from policyhub.errors import Refused

DEFAULT_URL = "http://127.0.0.1:8000"


class Api:
    """A client of /api/v1/. A refusal raises `Refused`, with its JSON as `extra`."""

    def __init__(self, url: str, token: str) -> None:
        self.url = url.rstrip("/")
        parts = urlsplit(self.url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise Refused("POLICYHUB_URL must be an address such as https://policyhub.example.com.")
        local = parts.hostname in ("localhost", "127.0.0.1", "::1")
        if parts.scheme == "http" and not local:
            raise Refused("POLICYHUB_URL must start with https://, or the token would be exposed.")
        if not (token.isascii() and token.isprintable()):
            raise Refused("POLICYHUB_TOKEN holds characters that no token has. Copy it again.")
        self._headers = {"Authorization": f"Bearer {token}"}
        options: dict[str, Any] = {
            "ssl_context": truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            "timeout": urllib3.Timeout(connect=10, read=300),
            "retries": False,
        }
        proxy = urllib.request.getproxies().get(parts.scheme)
        direct = not proxy or local or urllib.request.proxy_bypass(parts.hostname)
        self._pool = (
            urllib3.PoolManager(**options)
            if direct
            else urllib3.ProxyManager(str(proxy), **options)
        )

    @classmethod
    def from_environment(cls) -> "Api":
        token = os.environ.get("POLICYHUB_TOKEN", "").strip()
        if not token:
            raise Refused(
                "Set POLICYHUB_TOKEN to an API token. Make one in the console, or with "
                "`policyhub token create --role admin` on the server's machine."
            )
        return cls(os.environ.get("POLICYHUB_URL", "").strip() or DEFAULT_URL, token)

    def get(self, path: str, **query: object) -> Any:
        return self.request("GET", _with_query(path, query))

    def post(self, path: str, body: object = None) -> Any:
        return self.request("POST", path, json={} if body is None else body)

    def put(self, path: str, body: object) -> Any:
        return self.request("PUT", path, json=body)

    def upload(self, path: str, fields: Mapping[str, str | tuple[str, bytes]]) -> Any:
        """A multipart POST; a file is a (name, content) pair."""
        return self.request("POST", path, fields=fields)

    def each(self, path: str, **query: object) -> Iterator[Any]:
        """Every row of a paged list."""
        page = self.get(path, **query)
        yield from page["results"]
        while page["next"]:
            page = self.request("GET", f"{path}?{urlsplit(page['next']).query}")
            yield from page["results"]

    def download(self, path: str, into: IO[bytes], **query: object) -> None:
        response = self._send("GET", _with_query(path, query), preload_content=False)
        try:
            into.writelines(response.stream())
        except urllib3.exceptions.HTTPError as error:
            raise Refused(f"The download from {self.url} was cut off. Try again.") from error

    def request(self, method: str, path: str, **options: Any) -> Any:
        response = self._send(method, path, **options)
        return self._json(response) if response.data else None

    def _send(self, method: str, path: str, **options: Any) -> urllib3.BaseHTTPResponse:
        address = f"{self.url}/api/v1/{path.lstrip('/')}"
        try:
            response = self._pool.request(method, address, headers=self._headers, **options)
        except urllib3.exceptions.HTTPError as error:
            raise Refused(
                f"Cannot reach {self.url}: {error.__cause__ or error}. Check POLICYHUB_URL.",
                code="unreachable",
            ) from error
        if response.status < 300:
            return response
        body = self._json(response)
        if not isinstance(body, dict) or "detail" not in body:
            raise self._not_our_api(response)
        raise Refused(body["detail"], code=body.get("code"), status=response.status, extra=body)

    def _json(self, response: urllib3.BaseHTTPResponse) -> Any:
        try:
            return response.json()
        except ValueError as error:
            raise self._not_our_api(response) from error

    def _not_our_api(self, response: urllib3.BaseHTTPResponse) -> Refused:
        return Refused(
            f"{self.url} answered {response.status}, and not as policyhub's API does. "
            "Check POLICYHUB_URL and any proxy in between.",
            status=response.status,
        )


def _with_query(path: str, query: Mapping[str, object]) -> str:
    given = {name: value for name, value in query.items() if value is not None}
    return f"{path}?{urlencode(given, doseq=True)}" if given else path
